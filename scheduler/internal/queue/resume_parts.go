package queue

import (
	"github.com/belfry/belfry/scheduler/internal/catalog"
	"github.com/belfry/belfry/scheduler/internal/definition"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// ResumeFanOut reopens a locked execution that has parts and belongs to no workflow's run. It waits
// for its job's lock, and the node that takes it reopens its parts. The caller holds the job's mark.
func (q *Queue) ResumeFanOut(session *store.Session, j *catalog.Job, earlier *store.Execution) error {
	work := NewWork(j, earlier.ID, q.clock.Millis())
	q.carryOver(&work.Execution, earlier)
	work.Reopened = true
	if err := q.keepParts(session, work); err != nil {
		return err
	}
	if err := session.WithdrawExecution(earlier.ID); err != nil {
		return err
	}
	if err := q.EnqueueInTurn(session, j, work); err != nil {
		return err
	}
	return session.Untally([]store.Outcome{{Status: earlier.Status, Count: 1, ListedAt: earlier.ListedAt}})
}

// keepParts has a reopened execution go on with the parts that it has, however its job fans out now.
func (q *Queue) keepParts(session *store.Session, work *store.Work) error {
	fanOuts, err := session.FanOuts(work.ExecutionID)
	if len(fanOuts) == 0 {
		return err
	}
	rules, err := q.catalog.Rules(work.Policy)
	if err != nil {
		return err
	}
	had, parallel := fanOuts[0], rules.FanOut.Parallel
	if rules.FanOut.IsZero() {
		parallel = had.Parallel
	}
	rules.FanOut = definition.FanOut{Shards: max(had.Total, 1), Parallel: parallel} // Any kind that needs no items would do.
	work.Policy = rules.Policy()
	work.Execution.ProgressDone, work.Execution.ProgressTotal = int64(had.Ended), int64(had.Total)
	had.Resumes++
	return session.SaveFanOuts([]store.FanOut{had})
}
