package scheduler

import (
	"context"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/workflow"
	"github.com/belfry/belfry/scheduler/schedule"
)

// WorkflowStep is one job of a workflow, or of one of its runs.
type WorkflowStep struct {
	JobID       ID
	Group, Name string
	After       []int // The places of its upstream steps, which all come before it.
	When        schedule.Condition
	Disabled    bool // Only Scheduler.Workflow fills this in.

	// The rest is of a run.
	ExecutionID ID
	// Status is empty while the step waits for its upstream steps, even if it had an outcome before a resume.
	Status Status
	Reason Reason
	// Cause is the place of the step that it was skipped because of, or -1.
	Cause int
	// AwaitsNode is set while it is ready, and no node can run it.
	AwaitsNode bool
	// Execution has no result. It is nil in a list of runs, and if the step has none or that was deleted.
	Execution *Execution
}

// WorkflowRun is one run of a workflow, with the graph that it began with.
type WorkflowRun struct {
	RootID, JobID ID
	Group         string // The one that the root is in now.
	// Status is RUNNING until every step has ended. Then it is FAILED if any step failed or was missed,
	// CANCELLED, SUCCESS, or the root's own SKIPPED or MISSED.
	Status                                             Status
	ListedAt, ScheduledAt, LastScheduledAt, FinishedAt time.Time
	Steps                                              []WorkflowStep // The root is first.
	Resumes                                            []Resumed
}

// Resumed is one time that a run was resumed.
type Resumed struct {
	Actor string
	At    time.Time
}

// Resumable reports whether the run has ended with something left to do.
func (r WorkflowRun) Resumable() bool { return r.Status == Failed || r.Status == Cancelled }

// Workflow returns the steps of the workflow that a job is in, the root first. It is empty for a job that is in none.
func (s *Scheduler) Workflow(ctx context.Context, j Job) ([]WorkflowStep, error) {
	session := s.store.Session(ctx)
	links, err := session.LinksOfWorkflows(j.RootID)
	jobs, disabled := workflow.Jobs{}, map[ID]bool{}
	for _, link := range links {
		jobs.Add(link)
		disabled[link.ID] = !link.Enabled
	}
	if err != nil {
		return nil, err
	}
	steps := stepsOf(&store.Run{Steps: workflow.Steps(jobs.Check().Workflows[j.RootID])})
	steps, _, err = keepStepsIn(session, session.Authority().Visible(), steps)
	for i := range steps {
		steps[i].Disabled = disabled[steps[i].JobID]
	}
	return steps, err
}

func stepsOf(run *store.Run) []WorkflowStep {
	steps := make([]WorkflowStep, len(run.Steps))
	for i, step := range run.Steps {
		steps[i] = WorkflowStep{
			JobID: step.JobID, Group: step.Group, Name: step.Name, After: step.After, When: step.When,
			ExecutionID: step.ExecutionID, Cause: -1, AwaitsNode: step.Undecided() && step.ReadyAt != 0,
		}
		if step.Undecided() {
			continue
		}
		steps[i].Status, steps[i].Reason = step.Status, step.Reason
		if step.Cause != 0 {
			steps[i].Cause = slices.IndexFunc(run.Steps, func(other store.Step) bool { return other.ExecutionID == step.Cause })
		}
	}
	return steps
}

func runOf(row *store.Run) WorkflowRun {
	run := WorkflowRun{
		RootID: row.RootID, JobID: row.JobID, Status: row.Status, Steps: stepsOf(row), ListedAt: instant(row.ListedAt),
		ScheduledAt: instant(row.ScheduledAt), LastScheduledAt: instant(row.LastScheduledAt), FinishedAt: instant(row.FinishedAt),
	}
	for _, resume := range row.Resumes {
		run.Resumes = append(run.Resumes, Resumed{Actor: resume.Actor, At: instant(resume.At)})
	}
	return run
}

// runRow finds the run that an execution is a step of.
func runRow(session *store.Session, executionID ID) (*store.Run, error) {
	x, err := executionRow(session, executionID)
	if err != nil {
		return nil, err
	}
	if x.RootID == 0 {
		return nil, notInARun()
	}
	run, err := session.Run(x.RootID)
	if run == nil && err == nil {
		return nil, runIsGone()
	}
	return run, err
}

func runIsGone() error {
	return problem.New(problem.NotFound, "that run has expired or been deleted, with the execution that began it")
}

// WorkflowRun returns the run that an execution began or is a step of.
func (s *Scheduler) WorkflowRun(ctx context.Context, executionID ID) (WorkflowRun, error) {
	session := s.store.Session(ctx)
	row, err := runRow(session, executionID)
	if err != nil {
		return WorkflowRun{}, err
	}
	run, _, err := runFor(session, row)
	if err != nil {
		return WorkflowRun{}, err
	}
	rows, err := session.StepStates(store.IDsOf(run.Steps, func(step WorkflowStep) ID { return step.ExecutionID }))
	if err != nil {
		return run, err
	}
	executions, err := s.readerFor(ctx).executions(rows)
	executionOf := byJob(executions, func(e Execution) ID { return e.ID })
	for i := range run.Steps {
		step := &run.Steps[i]
		for _, e := range executionOf[step.ExecutionID] {
			step.Execution = &e
			if step.Status == Queued {
				step.Status, step.Reason = e.Status, e.Reason
			}
		}
	}
	return run, err
}

// WorkflowRuns returns the latest runs of a root, newest first. A step that is unfinished is QUEUED, RUNNING or RETRYING.
func (s *Scheduler) WorkflowRuns(ctx context.Context, rootJobID ID, limit int) ([]WorkflowRun, error) {
	limit, err := pageSize(limit)
	if err != nil {
		return nil, err
	}
	session := s.store.Session(ctx)
	if seen, err := keepJobsIn(session, session.Authority().ListHistory, []ID{rootJobID}, itself); err != nil || len(seen) == 0 {
		return nil, err
	}
	rows, err := session.LatestRuns(rootJobID, limit)
	if err != nil {
		return nil, err
	}
	runs, unfinished := make([]WorkflowRun, len(rows)), map[ID]*WorkflowStep{}
	var ids []ID
	for i, row := range rows {
		runs[i] = runOf(row)
		if runs[i].Steps, _, err = keepStepsIn(session, session.Authority().ListHistory, runs[i].Steps); err != nil {
			return nil, err
		}
		for place, step := range runs[i].Steps {
			if step.Status == Queued {
				unfinished[step.ExecutionID], ids = &runs[i].Steps[place], append(ids, step.ExecutionID)
			}
		}
	}
	states, err := session.StepStates(ids)
	for _, x := range states {
		unfinished[x.ID].Status = x.Status
	}
	return runs, err
}

// describeSteps has the Times of jobs that follow others name those in their words.
func (s *Scheduler) describeSteps(ctx context.Context, jobs []Job) error {
	var steps []*Job
	var specs []*schedule.Spec
	for i := range jobs {
		if spec := jobs[i].Times.Spec(); spec.Kind == schedule.After {
			steps, specs = append(steps, &jobs[i]), append(specs, &spec)
		}
	}
	err := s.NameUpstream(ctx, specs...)
	for i := 0; i < len(steps) && err == nil; i++ {
		steps[i].Times, err = schedule.Parse(*specs[i])
	}
	return err
}

// UpstreamOf names those of a schedule's upstream jobs that exist, and that the caller may see.
func (s *Scheduler) UpstreamOf(ctx context.Context, spec schedule.Spec) ([]WorkflowStep, error) {
	links, err := visibleLinks(s.store.Session(ctx), workflow.UpstreamIDs(spec)...)
	upstream := make([]WorkflowStep, len(links))
	for i, link := range links {
		upstream[i] = WorkflowStep{JobID: link.ID, Group: link.Group, Name: link.Name}
	}
	return upstream, err
}
