package queue

import (
	"time"

	"github.com/belfry/belfry/scheduler/internal/store"
)

// GoFirst lets a manual run that was confirmed in a freeze have its job's lock, if the holder has not begun
// and is kept from doing so by that freeze. The holder then waits for the lock like any other. It reports
// whether the lock is now the run's. The caller holds the job's mark.
func GoFirst(session *store.Session, run *store.Work, holder *store.QueueRow, now int64) (bool, error) {
	if run.ConfirmedAt == 0 || holder.Slot != 0 {
		return false, nil
	}
	freezes, err := session.Freezes()
	if err != nil {
		return false, err
	}
	locked, err := session.LockQueueRows([]store.QueueKey{holder.QueueKey})
	if err != nil || len(locked) == 0 {
		return false, err
	}
	held := &locked[0]
	if held.Owner != "" || held.StartedAt != 0 || freezes.Holding(held, run.Execution.JobGroup, now) == nil {
		return false, nil
	}
	run.Awaited = true
	return true, session.StepAside(held)
}

// slowRecheck is the least time by which a freeze puts off the check of a slow execution.
const slowRecheck = 10 * time.Second

// putOffSlowChecks moves the checks of the executions that have outlasted their expected duration only
// by waiting through a freeze, and returns the others. The rows are locked.
func (q *Queue) putOffSlowChecks(session *store.Session, checks []store.SlowCheck, rows []store.QueueRow) (due []store.SlowCheck, err error) {
	freezes, err := session.Freezes()
	if err != nil || len(freezes) == 0 {
		return checks, err
	}
	works, err := session.WithExecutions(rows)
	if err != nil {
		return nil, err
	}
	now, slowAt := q.clock.Millis(), make(map[store.ID]int64, len(works))
	for _, work := range works {
		rules, _ := q.catalog.Rules(work.Policy) // Its check was made from this policy.
		slowAt[work.ExecutionID] = work.StartedAt + rules.ExpectedDuration + timeFrozen(freezes, work, now)
	}
	for _, check := range checks {
		if slowAt[check.ExecutionID] <= now {
			due = append(due, check)
		} else if err := session.PutOffSlowCheck(check.ExecutionID, max(slowAt[check.ExecutionID], now+slowRecheck.Milliseconds())); err != nil {
			return nil, err
		}
	}
	return due, nil
}

// timeFrozen is how long an execution's group has been frozen since it began, but for the attempt that is running now.
func timeFrozen(freezes store.Freezes, work *store.Work, now int64) (total int64) {
	end := now
	if work.Execution.Status == store.Running {
		end = work.Execution.AttemptStartedAt
	}
	for _, period := range freezes.For(work.Need).Periods(work.Execution.JobGroup, work.StartedAt, end) {
		total += max(min(period.Until, end)-max(period.From, work.StartedAt), 0)
	}
	return total
}
