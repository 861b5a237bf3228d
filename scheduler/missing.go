package scheduler

import (
	"context"
	"slices"
	"time"

	"github.com/belfry/belfry/scheduler/internal/store"
)

// restartTime is how long a handler may be missing, as while its only node restarts, without an incident.
const restartTime = 5 * time.Second

// handlerWatch is the leader's chore that opens incidents for enabled jobs that no node can run,
// without waiting for a due time to be missed.
type handlerWatch struct {
	*Scheduler
	lookedAt   time.Time
	unmetSince map[string]time.Time
	// With the same needs unmet and no job changed, there is nothing to add.
	settled  []string
	revision int64
}

func (w *handlerWatch) look(ctx context.Context) error {
	now := w.Now()
	if now.Sub(w.lookedAt).Abs() < time.Second {
		return nil
	}
	needs, err := w.store.Session(ctx).Needs()
	if err != nil {
		return err
	}
	unmet, err := w.unmet(ctx, needs)
	if err != nil {
		return err
	}
	since := map[string]time.Time{}
	var lasting []string
	for _, need := range slices.Sorted(slices.Values(unmet)) {
		first, known := w.unmetSince[need]
		if !known || now.Sub(w.lookedAt) > restartTime { // Another node led meanwhile.
			first = now
		}
		since[need] = first
		if now.Sub(first) >= restartTime {
			lasting = append(lasting, need)
		}
	}
	w.lookedAt, w.unmetSince = now, since
	if len(lasting) == 0 {
		w.settled = nil
		return nil
	}
	return w.open(w.store.Session(ctx), lasting, now)
}

func (w *handlerWatch) open(session *store.Session, needs []string, now time.Time) error {
	revision, err := session.Revision()
	if err != nil || revision == w.revision && slices.Equal(needs, w.settled) {
		return err
	}
	ids, err := session.EnabledJobsNeeding(needs)
	if err != nil {
		return err
	}
	incidents := make([]store.Incident, len(ids))
	for i, id := range ids {
		incidents[i] = store.Incident{JobID: id, Cause: store.CauseHandlerMissing, OpenedAt: now.UnixMilli(), PendingNews: store.Opened}
	}
	if err := session.AddIncidents(incidents); err != nil {
		return err
	}
	w.settled, w.revision = needs, revision
	return nil
}
