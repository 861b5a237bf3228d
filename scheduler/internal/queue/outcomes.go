package queue

import (
	"maps"
	"slices"

	"github.com/belfry/belfry/scheduler/internal/ledger"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// storeOutcomes is the one place through which every outcome passes, in the transaction that stores it.
func storeOutcomes(session *store.Session, outcomes []store.Outcome) error {
	return session.Tally(outcomes)
}

// dequeue takes finished executions out of the queue, which frees their jobs' locks or passes them on.
func (q *Queue) dequeue(session *store.Session, finished []*store.Work) error {
	keys, outcomes := make([]store.QueueKey, len(finished)), make([]store.Outcome, len(finished))
	var checked []store.ID
	for i, work := range finished {
		x := &work.Execution
		keys[i] = work.QueueKey
		outcomes[i] = store.Outcome{
			JobID: x.JobID, ExecutionID: x.ID, Status: x.Status, Count: 1, ListedAt: x.ListedAt, At: x.FinishedAt,
			Reason: x.Reason, BlockerID: x.BlockerID, BlockedSince: work.BlockedSince, InBackfill: x.InBackfill(),
		}
		if work.HasSlowCheck {
			checked = append(checked, x.ID)
		}
	}
	if err := session.DeleteQueueRows(keys); err != nil {
		return err
	}
	if err := session.DeleteSlowChecks(checked); err != nil {
		return err
	}
	// A catch-up's next time is older than the due times that wait, so it joins them before the lock is passed.
	if err := q.feedBacklogs(session, finished); err != nil {
		return err
	}
	if err := q.passLocks(session, finished); err != nil {
		return err
	}
	unrun, err := q.follow(session, finished)
	if err != nil {
		return err
	}
	return storeOutcomes(session, append(outcomes, unrun...))
}

// Gaps are SKIPPED and MISSED rows to be stored. They never enter the queue.
type Gaps struct {
	Added, Extended []store.Execution
	Outcomes        []store.Outcome
}

// StoreGaps also skips the steps of workflows whose roots the gaps are of. It ends the caller's writes,
// since it takes locks that the process's other writers want too.
func (q *Queue) StoreGaps(session *store.Session, g Gaps) error {
	steps, err := q.passDown(session, g)
	if err != nil {
		return err
	}
	if err := session.AddExecutions(append(g.Added, steps.Added...)); err != nil {
		return err
	}
	if err := session.ExtendGaps(append(g.Extended, steps.Extended...)); err != nil {
		return err
	}
	return storeOutcomes(session, append(g.Outcomes, steps.Outcomes...))
}

// setNextDues moves the marks of the fixed delays whose executions have finished.
func (q *Queue) setNextDues(session *store.Session, finished []*store.Work) ([]store.Mark, error) {
	finishedAt := map[store.ID]int64{}
	for _, work := range finished {
		if work.SetsNextDue {
			finishedAt[work.JobID] = work.Execution.FinishedAt
		}
	}
	marks, err := session.LockMarks(slices.Collect(maps.Keys(finishedAt))...)
	if err != nil {
		return nil, err
	}
	jobs, err := q.catalog.JobsAt(session, marks)
	if err != nil {
		return nil, err
	}
	var moved []store.Mark
	for _, mark := range marks {
		finish := max(finishedAt[mark.JobID], mark.LastDueAt)
		switch j := jobs[mark.JobID]; {
		case j == nil && mark.NextDueAt == store.Never:
			// A newer version has stored the job, so its delay is unknown here. Running it at once is
			// better than never again.
			mark.NextDueAt = finish + 1
		case j == nil || !j.Enabled || !j.IsDelay():
			continue
		case mark.NextDueAt == store.Never:
			mark.NextDueAt = ledger.AfterDelay(j.Schedule, finish)
		default: // A manual run does not cut an initial delay short.
			mark.NextDueAt = max(mark.NextDueAt, ledger.AfterDelay(j.Schedule, finish))
		}
		moved = append(moved, mark)
	}
	return moved, session.MoveMarks(moved)
}
