package queue

import (
	"errors"
	"maps"
	"slices"

	"github.com/belfry/belfry/scheduler/internal/catalog"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// A backlog is due times that are yet to become executions: a backfill, or a catch-up under fire_all.
// Only its front is in the queue, and the transaction that ends one of its executions enqueues the
// next. So its length costs nothing, no node has to remember it, and it never needs the job's mark.

// feedBacklogs follows the deletion of finished executions' rows.
func (q *Queue) feedBacklogs(session *store.Session, finished []*store.Work) error {
	ended := map[store.ID][]*store.Work{}
	for _, work := range finished {
		if work.BacklogID != 0 {
			ended[work.BacklogID] = append(ended[work.BacklogID], work)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(ended)) {
		feed := q.backfillMoved
		if ended[id][0].CatchesUpAll() {
			feed = q.catchUpMoved
		}
		if err := feed(session, id, ended[id]); err != nil {
			return err
		}
	}
	return nil
}

// presentJob reads a job as it is stored now. It is nil if a newer version has stored it, and its
// backlogs then stall until a node of that version calls ResumeBacklogs.
func (q *Queue) presentJob(session *store.Session, id store.ID) (*catalog.Job, error) {
	rows, err := session.Jobs(id)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	j, err := q.catalog.Read(&rows[0])
	if errors.Is(err, store.ErrNewerFormat) {
		return nil, nil
	}
	return j, err
}

// ResumeBacklogs enqueues the fronts of a job's stalled backlogs. The caller holds the job's mark.
func (q *Queue) ResumeBacklogs(session *store.Session, jobID store.ID) error {
	if err := q.AddToCatchUp(session, jobID, nil); err != nil {
		return err
	}
	backfills, err := session.UnfinishedBackfills(jobID)
	if err != nil {
		return err
	}
	for _, b := range backfills {
		if err := q.countInBackfill(session, b.ID, nil, true); err != nil {
			return err
		}
	}
	return nil
}
