package queue

import (
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/workflow"
)

// A finished execution is reopened by storing it anew under its id, in one transaction. Its attempts
// and its log stay, and the next attempt has the next number and a full set of retries.

// Resume goes on with a locked run in which workflow.Resume has made steps undecided.
func (q *Queue) Resume(session *store.Session, run *store.Run, actor string) error {
	run.Resumes = append(run.Resumes, store.Resume{Actor: actor, At: q.clock.Millis()})
	run.Status, run.FinishedAt = workflow.StatusOf(run), 0
	outcomes, err := q.advance(session, []*store.Run{run})
	if err != nil {
		return err
	}
	return storeOutcomes(session, outcomes)
}

// takeBack removes the row of a resumed step, so that it can be stored anew, and returns it. That is nil
// for a step that is decided for the first time, or whose execution has been deleted.
func (s *stepper) takeBack(step *store.Step) (*store.Execution, error) {
	if step.ExecutionID == 0 {
		return nil, nil
	}
	rows, err := s.session.LockExecutions(step.ExecutionID)
	if len(rows) == 0 {
		return nil, err
	}
	earlier := &rows[0]
	s.forgone = append(s.forgone, store.Outcome{Status: earlier.Status, Count: 1, ListedAt: earlier.ListedAt})
	return earlier, s.session.WithdrawExecution(earlier.ID)
}

// carryOver gives an execution that is stored anew what it must keep of its earlier row.
func (q *Queue) carryOver(x, earlier *store.Execution) {
	x.RootID, x.ManualID, x.Trigger, x.Actor = earlier.RootID, earlier.ManualID, earlier.Trigger, earlier.Actor
	x.ListedAt, x.ScheduledAt, x.LastScheduledAt = earlier.ListedAt, earlier.ScheduledAt, earlier.LastScheduledAt
	x.StartedAt, x.Node, x.Attempt, x.AttemptStartedAt = earlier.StartedAt, earlier.Node, earlier.Attempt, earlier.AttemptStartedAt
	x.Inherited = earlier.Inherited
	// The job may have been put right meanwhile, and the earlier attempts wrote their logs with the old params.
	if earlier.StartedAt != 0 && (x.Handler != earlier.Handler || x.Params != earlier.Params) {
		x.Inherited = x.Inherited.With(q.catalog.WithoutCredentials(earlier.AllSources())...)
	}
}
