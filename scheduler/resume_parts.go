package scheduler

import (
	"context"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// loneFanOut returns an execution that has parts and belongs to no workflow's run, or nil for any other.
func loneFanOut(session *store.Session, id ID) (*store.Execution, error) {
	row, err := executionRow(session, id)
	if err != nil || row.RootID != 0 {
		return nil, err
	}
	fanOuts, err := session.FanOuts(id)
	if len(fanOuts) == 0 {
		return nil, err
	}
	return row, nil
}

// ToResume counts the parts that a resume would run again.
func (c PartCounts) ToResume() int { return c.ByStatus[Failed] + c.ByStatus[Cancelled] }

// checkFanOutResume returns the parts and the job of a fan-out that can be resumed, or says why it cannot.
func checkFanOutResume(session *store.Session, row *store.Execution) (*PartCounts, *store.Job, error) {
	counts, err := partCounts(session, row)
	if err != nil {
		return nil, nil, err
	}
	jobs, err := session.Jobs(row.JobID)
	switch {
	case err != nil:
	case !row.Status.Finished():
		err = problem.New(problem.Conflict, "this execution is still under way: it can be resumed once it has ended")
	case counts == nil || counts.ToResume() == 0:
		err = problem.New(problem.Conflict, "no part of this execution has failed, so there is nothing to resume")
	case jobs[0].DeletedIn != 0:
		err = problem.New(problem.Conflict, "this execution's job is deleted: undelete it first")
	case row.OneOff != "":
		err = problem.New(problem.Conflict, "this execution had one-off params, which a resume cannot give it: run it again instead")
	default:
		return counts, &jobs[0], nil
	}
	return nil, nil, err
}

// resumeFanOut is Resume for a lone fan-out.
func (s *Scheduler) resumeFanOut(ctx context.Context, session *store.Session, unlocked *store.Execution, seen *int) error {
	if _, err := session.LockMarks(unlocked.JobID); err != nil {
		return err
	}
	if _, err := session.LockExecutions(unlocked.ID); err != nil {
		return err
	}
	row, err := executionRow(session, unlocked.ID)
	if err != nil {
		return err
	}
	counts, stored, err := checkFanOutResume(session, row)
	if err != nil {
		return err
	}
	if seen != nil && *seen < counts.Resumes {
		return problem.New(problem.Conflict, "someone has resumed this execution meanwhile, so it was not resumed again")
	}
	j, err := s.node.Catalog.Read(stored)
	if err != nil {
		return err
	}
	if err := session.Audit(ctx, executionEntry("execution.resume", row)); err != nil {
		return err
	}
	return s.node.Queue.ResumeFanOut(session, j, row)
}
