package scheduler

import (
	"context"
	"slices"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// Cancel asks an unfinished execution to stop, on whichever node it is. It becomes CANCELLED when
// its handler returns. If the execution is part of a workflow's run that is under way, finished or
// not, that whole run is stopped, unless that would stop steps outside the request's reach.
func (s *Scheduler) Cancel(ctx context.Context, id ID) (Execution, error) {
	if err := s.writable(); err != nil {
		return Execution{}, err
	}
	if err := s.admitIfArrived(ctx, id); err != nil {
		return Execution{}, err
	}
	err := s.store.Transact(ctx, func(session *store.Session) error {
		row, err := executionRow(session, id)
		if err != nil {
			return err
		}
		stopsRun, err := mayStopRun(session, row.RootID)
		if err != nil {
			return err
		}
		if !stopsRun && row.Status.Finished() {
			return runCrossesGroups()
		}
		if row.RootID != 0 && stopsRun {
			wasUnderWay, err := s.node.Queue.CancelRun(session, row.RootID)
			if err != nil {
				return err
			}
			if wasUnderWay {
				return session.Audit(ctx, executionEntry("execution.cancel", row))
			}
		}
		locked, err := session.LockQueueRows(row.QueueKeys())
		if err != nil {
			return err
		}
		locked = slices.DeleteFunc(locked, func(r store.QueueRow) bool { return r.ExecutionID != id })
		if len(locked) == 0 {
			return problem.New(problem.Conflict, "that execution has already finished")
		}
		if err := s.node.Queue.Cancel(session, locked); err != nil {
			return err
		}
		return session.Audit(ctx, executionEntry("execution.cancel", row))
	})
	if err != nil {
		return Execution{}, err
	}
	s.node.Cluster.Notices.Holds.Send(ctx)
	s.node.Cluster.Notices.Moved(id)
	return s.Execution(ctx, id)
}

// cancelAll cancels every unfinished execution of a job.
func (s *Scheduler) cancelAll(session *store.Session, jobID ID) error {
	rows, err := session.LockEveryRowOf(jobID)
	if err != nil {
		return err
	}
	return s.node.Queue.Cancel(session, rows)
}

func executionEntry(action string, row *store.Execution) audit.Entry {
	return audit.Entry{Action: action, SubjectKind: "execution", SubjectID: row.ID.String(), Subject: row.JobGroup + "/" + row.JobName, JobID: int64(row.JobID)}
}
