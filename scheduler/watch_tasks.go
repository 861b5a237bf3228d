package scheduler

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/belfry/belfry/scheduler/internal/store"
)

// TaskQuietTime is how long no task of a handler must fail in a group for its incident to end.
const TaskQuietTime = 15 * time.Minute

// taskWatch is the leader's chore that opens an incident when ready tasks have no node or worker to
// run them, and ends the incidents of tasks.
type taskWatch struct {
	*Scheduler
	lookedAt   time.Time
	unmetSince map[string]time.Time
	refused    refusedTasks
}

func (w *taskWatch) look(ctx context.Context) error {
	now := w.Now()
	sinceLast := now.Sub(w.lookedAt).Abs()
	if sinceLast < time.Second {
		return nil
	}
	w.lookedAt = now
	if sinceLast > restartTime { // Another node led meanwhile.
		w.unmetSince = nil
	}
	session := w.store.Session(ctx)
	kinds, err := session.TaskKinds()
	if err != nil || len(kinds) == 0 {
		return err
	}
	lines, err := session.TaskLineFronts()
	if err != nil {
		return err
	}
	lacking, err := w.lackingHandler(ctx, kinds, lines, now)
	if err != nil {
		return err
	}
	refused, err := w.refusedKinds(session, lines, now)
	if err != nil {
		return err
	}
	stranded := map[ID]time.Time{}
	maps.Copy(stranded, refused)
	maps.Copy(stranded, lacking)
	open, err := session.OpenTaskIncidents()
	if err != nil {
		return err
	}
	if err := session.AddIncidents(incidentsOfStranded(stranded, open, now)); err != nil {
		return err
	}
	if err := w.closeIncidents(ctx, stranded, open, now); err != nil {
		return err
	}
	return rehomeTasks(session, lines)
}

// lackingHandler gives the kinds with unfinished tasks whose handler has ready ones, and no live node or worker.
// It gives since when that has been so for each.
func (w *taskWatch) lackingHandler(ctx context.Context, kinds []store.TaskKind, lines map[store.Line]int64, now time.Time) (map[ID]time.Time, error) {
	var needs []string
	for line, front := range lines {
		if front <= now.UnixMilli() {
			needs = append(needs, line.Need)
		}
	}
	if len(needs) == 0 {
		w.unmetSince = nil
		return nil, nil
	}
	unmet, err := w.unmet(ctx, needs)
	if err != nil {
		return nil, err
	}
	unmetSince := map[string]time.Time{}
	for _, need := range unmet {
		first, known := w.unmetSince[need]
		if !known {
			first = now
		}
		unmetSince[need] = first
	}
	w.unmetSince = unmetSince
	since := map[ID]time.Time{}
	for _, kind := range kinds {
		if first, lacks := unmetSince[kind.Handler]; lacks {
			since[kind.ID] = first
		}
	}
	waiting, err := w.store.Session(ctx).KindsWithUnfinishedTasks(slices.Collect(maps.Keys(since)))
	maps.DeleteFunc(since, func(id ID, _ time.Time) bool { return !slices.Contains(waiting, id) })
	return since, err
}

func incidentsOfStranded(stranded map[ID]time.Time, open []store.Incident, now time.Time) (incidents []store.Incident) {
	for id, since := range stranded {
		isOpen := slices.ContainsFunc(open, func(i store.Incident) bool { return i.JobID == id && i.Cause == store.CauseHandlerMissing })
		if !isOpen && now.Sub(since) >= restartTime {
			incidents = append(incidents, store.Incident{JobID: id, Cause: store.CauseHandlerMissing, OpenedAt: now.UnixMilli(), PendingNews: store.Opened})
		}
	}
	return incidents
}

func (w *taskWatch) closeIncidents(ctx context.Context, stranded map[ID]time.Time, open []store.Incident, now time.Time) error {
	isOver := func(incident store.Incident) bool {
		if incident.Cause == store.CauseHandlerMissing {
			_, still := stranded[incident.JobID]
			return !still
		}
		return now.Sub(instant(incident.SeenAt)) >= TaskQuietTime
	}
	var kindIDs []ID
	for _, incident := range open {
		if isOver(incident) {
			kindIDs = append(kindIDs, incident.JobID)
		}
	}
	if len(kindIDs) == 0 {
		return nil
	}
	return w.store.Transact(ctx, func(session *store.Session) error {
		return session.CloseTaskIncidents(kindIDs, isOver, now.UnixMilli())
	})
}
