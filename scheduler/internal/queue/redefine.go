package queue

import (
	"slices"

	"github.com/belfry/belfry/scheduler/internal/store"
)

// Redefine gives the present definitions of changed jobs to their executions that have not begun. One
// that has begun keeps what it began with through its retries, and so does a run with one-off params.
func (q *Queue) Redefine(session *store.Session, changed []store.Job) error {
	rows, err := q.rearrange(session, changed)
	if err != nil {
		return err
	}
	if err := q.moveToNewLines(session, changed, rows); err != nil {
		return err
	}
	rows, err = session.LockQueueRows(store.KeysOf(slices.DeleteFunc(rows, func(row store.QueueRow) bool { return row.StartedAt != 0 })))
	if err != nil || len(rows) == 0 {
		return err
	}
	works, err := session.WithExecutions(rows)
	if err != nil {
		return err
	}
	jobs := make(map[store.ID]*store.Job, len(changed))
	for i := range changed {
		jobs[changed[i].ID] = &changed[i]
	}
	for _, work := range works {
		x, j := &work.Execution, jobs[work.JobID]
		if x.Attempt > 0 || x.StartedAt != 0 || x.OneOff != "" {
			continue
		}
		suits, err := q.suitsItsRun(session, x, j)
		if err != nil {
			return err
		}
		if !suits {
			continue
		}
		work.Need, work.Policy, work.Secrets = j.Need(), j.Policy, j.Secrets
		x.JobName, x.JobGroup, x.Handler, x.Params = j.Name, j.Group, j.Handler, j.Params
		if err := session.SaveDefinition(work); err != nil {
			return err
		}
	}
	return nil
}
