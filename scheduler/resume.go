package scheduler

import (
	"context"
	"slices"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/workflow"
)

// ResumePlan is what resuming a run would do.
type ResumePlan struct {
	Run WorkflowRun
	// Again has the places of the steps that are decided again. Each runs if its condition is then met.
	Again []int
	// Parts is set in place of those for a fan-out that belongs to no workflow's run.
	Parts *PartCounts
	// PartsOfSteps has the parts of those of the steps that have some, by their places.
	PartsOfSteps map[int]*PartCounts
}

// PlanResume says what Resume would run again, or why it would refuse.
func (s *Scheduler) PlanResume(ctx context.Context, id ID) (ResumePlan, error) {
	session := s.store.Session(ctx)
	lone, err := loneFanOut(session, id)
	if err != nil {
		return ResumePlan{}, err
	}
	if lone != nil {
		counts, _, err := checkFanOutResume(session, lone)
		return ResumePlan{Parts: counts}, err
	}
	run, err := runToResume(session, id)
	if err != nil {
		return ResumePlan{}, err
	}
	shown, places, err := runFor(session, run)
	if err != nil {
		return ResumePlan{}, err
	}
	again, err := markForResume(session, run)
	if err != nil {
		return ResumePlan{}, err
	}
	plan := ResumePlan{Run: shown, PartsOfSteps: map[int]*PartCounts{}}
	for _, place := range again {
		shownAt := places[place]
		if shownAt < 0 {
			continue
		}
		plan.Again = append(plan.Again, shownAt)
		counts, err := partCounts(session, &store.Execution{ID: run.Steps[place].ExecutionID})
		if err != nil {
			return ResumePlan{}, err
		}
		if counts != nil {
			plan.PartsOfSteps[shownAt] = counts
		}
	}
	return plan, nil
}

// Resume runs again what failed or was cancelled in the run that an execution belongs to, and what was
// skipped because of that. The steps keep their ids and get more attempts, with their jobs' present definitions.
// Of a fan-out, only the parts that failed or were cancelled run again. A task is retried.
// Unless it is nil, seen is how many times the caller knows the run to have been resumed. Any more refuses this one.
func (s *Scheduler) Resume(ctx context.Context, id ID, seen *int) (Execution, error) {
	if err := s.writable(); err != nil {
		return Execution{}, err
	}
	row, err := executionOrPart(s.store.Session(ctx), id)
	if err != nil {
		return Execution{}, err
	}
	if row.IsTask() {
		return s.retryTask(ctx, row)
	}
	if !s.Health().Redis || s.node.Cluster.Coord.SetClock(ctx) != nil {
		return Execution{}, problem.New(problem.Unavailable, "Redis is unavailable, and nothing starts until it is back")
	}
	err = s.store.Transact(ctx, func(session *store.Session) error {
		lone, err := loneFanOut(session, id)
		if err != nil {
			return err
		}
		if lone != nil {
			return s.resumeFanOut(ctx, session, lone, seen)
		}
		unlocked, err := runToResume(session, id)
		if err != nil {
			return err
		}
		runs, err := session.LockRuns(unlocked.RootID)
		if err != nil {
			return err
		}
		if len(runs) == 0 {
			return runIsGone()
		}
		return s.resumeRun(ctx, session, runs[0], seen)
	})
	if err != nil {
		return Execution{}, err
	}
	s.node.Cluster.Notices.Queue.Send(ctx)
	return s.Execution(ctx, id)
}

func (s *Scheduler) resumeRun(ctx context.Context, session *store.Session, run *store.Run, seen *int) error {
	if seen != nil && *seen < len(run.Resumes) {
		return problem.New(problem.Conflict, "%s has resumed this run meanwhile, so it was not resumed again", run.Resumes[len(run.Resumes)-1].Actor)
	}
	if _, err := markForResume(session, run); err != nil {
		return err
	}
	root := &store.Execution{ID: run.RootID, JobID: run.JobID, JobGroup: run.Steps[0].Group, JobName: run.Steps[0].Name}
	if err := session.Audit(ctx, executionEntry("execution.resume", root)); err != nil {
		return err
	}
	return s.node.Queue.Resume(session, run, audit.ActorOf(ctx).Name)
}

func runToResume(session *store.Session, id ID) (*store.Run, error) {
	x, err := executionRow(session, id)
	if err != nil {
		return nil, err
	}
	if x.RootID == 0 {
		return nil, problem.New(problem.Conflict, "that execution is neither part of a workflow's run nor a fan-out, so run it again instead")
	}
	return runRow(session, id)
}

// markForResume makes undecided the steps that a resume is for, and returns their places.
func markForResume(session *store.Session, run *store.Run) ([]int, error) {
	if err := requireResumable(session, run); err != nil {
		return nil, err
	}
	switch {
	case run.Status == Running:
		return nil, problem.New(problem.Conflict, "this run is still under way: it can be resumed once it has ended")
	case run.Status == Success:
		return nil, problem.New(problem.Conflict, "no step of this run has failed, so there is nothing to resume")
	case !run.Resumable():
		return nil, problem.New(problem.Conflict, "this run never began, so there is nothing to resume: run its first job instead")
	}
	links, err := session.Links(store.IDsOf(run.Steps, func(step store.Step) ID { return step.JobID })...)
	if err != nil {
		return nil, err
	}
	linkOf := byJob(links, func(link store.Link) ID { return link.ID })
	for place := range run.Steps { // The jobs' present params give upstream jobs by their present names.
		step := &run.Steps[place]
		step.Group, step.Name = linkOf[step.JobID][0].Group, linkOf[step.JobID][0].Name
	}
	again := workflow.Resume(run, func(jobID ID) bool { return linkOf[jobID][0].DeletedIn != 0 })
	if len(again) == 0 {
		return nil, problem.New(problem.Conflict, "the jobs that did not succeed in this run are deleted, so there is nothing to resume")
	}
	return again, refuseLostInputs(session, run, again)
}

// refuseLostInputs keeps a step from running again with less than it would have been given the first time.
func refuseLostInputs(session *store.Session, run *store.Run, again []int) error {
	var needed []ID
	for _, place := range again {
		for _, before := range run.Steps[place].After {
			if run.Steps[before].Status == Success {
				needed = append(needed, run.Steps[before].ExecutionID)
			}
		}
	}
	kept, err := session.ExistingExecutions(needed)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(needed, func(id ID) bool { return !slices.Contains(kept, id) }); i >= 0 {
		if reach := session.Authority().Reach; !reach.Has(run.StepOf(needed[i]).Group) {
			return runCrossesGroups()
		}
		return problem.New(problem.Conflict, "the execution of %s was deleted from this run, and its result with it: run the workflow again instead", run.StepOf(needed[i]).Name)
	}
	if again[0] != 0 {
		return nil
	}
	root, err := executionRow(session, run.RootID)
	if err == nil && root.OneOff != "" {
		return problem.New(problem.Conflict, "this run's first step had one-off params, which a resume cannot give it: run it again instead")
	}
	return err
}
