package scheduler

import (
	"context"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/engine"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// Cancel asks an unfinished execution to stop, on whichever node it is. It becomes CANCELLED when
// its handler returns.
func (s *Scheduler) Cancel(ctx context.Context, id ID) (Execution, error) {
	if err := s.writable(); err != nil {
		return Execution{}, err
	}
	err := s.store.Transact(ctx, func(session *store.Session) error {
		row, err := executionRow(session, id)
		if err != nil {
			return err
		}
		found, err := s.cancel(session, row.JobID, func(a *store.Assignment) bool { return a.ExecutionID == id })
		if err != nil {
			return err
		}
		if !found {
			return problem.New(problem.Conflict, "that execution has already finished")
		}
		return session.Audit(ctx, executionEntry("execution.cancel", row))
	})
	if err != nil {
		return Execution{}, err
	}
	s.node.Notify(ctx, engine.TopicWork)
	return s.Execution(ctx, id)
}

// cancel flags a job's chosen executions for their owners, and ends those that have none.
func (s *Scheduler) cancel(session *store.Session, jobID ID, chosen func(*store.Assignment) bool) (found bool, err error) {
	steps, err := engine.LockSteps(session, []ID{jobID}, chosen)
	if err != nil {
		return false, err
	}
	for _, step := range steps {
		step.Assignment.Cancelled = true
	}
	_, err = s.node.Apply(session, steps)
	return len(steps) > 0, err
}

func executionEntry(action string, row *store.Execution) audit.Entry {
	return audit.Entry{Action: action, SubjectKind: "execution", SubjectID: row.ID.String(), Subject: row.JobGroup + "/" + row.JobName}
}
