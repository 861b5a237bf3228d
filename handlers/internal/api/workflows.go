package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
)

func (s *server) workflowOperations() {
	serve(s, operation{"getRun", "GET /executions/{id}/run", "Get the workflow run that an execution is part of", rbac.LogList, http.StatusOK}, withID(idOnly(s.getRun)))
	serveExecution(s, operation{"resumeExecution", "POST /executions/{id}/resume", "Run again what did not succeed", rbac.JobRun, http.StatusAccepted}, s.resume)
}

// Run is one run of a workflow.
type Run struct {
	RootID      string `json:"root_id"`
	JobID       string `json:"job_id" doc:"Of the root."`
	Status      string `json:"status" enum:"RUNNING,SUCCESS,FAILED,CANCELLED,SKIPPED,MISSED" doc:"RUNNING until every step has ended, and then FAILED if any step failed."`
	Resumes     int    `json:"resumes" doc:"How many times it has been resumed."`
	Steps       []Step `json:"steps" nullable:"false" doc:"The root first, and each step after its upstream steps."`
	ScheduledAt Time   `json:"scheduled_at"`
	FinishedAt  Time   `json:"finished_at"`
}

// Step is one job of a run.
type Step struct {
	JobID       string   `json:"job_id"`
	JobName     string   `json:"job_name"`
	JobGroup    string   `json:"job_group"`
	After       []string `json:"after" nullable:"false" doc:"The ids of its upstream jobs when the run began."`
	When        string   `json:"when" doc:"succeeded, failed or finished. Empty for the root."`
	ExecutionID string   `json:"execution_id" doc:"Empty until it is started or skipped."`
	Status      string   `json:"status" enum:"WAITING,QUEUED,RUNNING,RETRYING,SUCCESS,FAILED,CANCELLED,SKIPPED,MISSED"`
	Reason      string   `json:"reason"`
	Resumable   bool     `json:"resumable" doc:"A resume would run it again, if its condition is then met."`
}

func (s *server) getRun(ctx context.Context, id scheduler.ID) (Run, error) {
	run, err := s.Scheduler.WorkflowRun(ctx, id)
	if err != nil {
		return Run{}, err
	}
	var plan scheduler.ResumePlan
	if run.Resumable() {
		plan, _ = s.Scheduler.PlanResume(ctx, id) // If a resume would be refused, no step is resumable.
	}
	presented := Run{
		RootID: run.RootID.String(), JobID: run.JobID.String(), Status: string(run.Status), Resumes: len(run.Resumes),
		ScheduledAt: Time{run.ScheduledAt}, FinishedAt: Time{run.FinishedAt},
	}
	for place, step := range run.Steps {
		reason := string(step.Reason)
		if step.Execution != nil && step.Status != "" {
			reason = step.Execution.ReasonText()
		}
		presented.Steps = append(presented.Steps, Step{
			JobID: step.JobID.String(), JobName: step.Name, JobGroup: step.Group, When: string(step.When),
			After:       each(step.After, func(before int) string { return run.Steps[before].JobID.String() }),
			ExecutionID: idText(step.ExecutionID), Status: cmp.Or(string(step.Status), "WAITING"), Reason: reason,
			Resumable: slices.Contains(plan.Again, place),
		})
	}
	return presented, nil
}

func (s *server) resume(ctx context.Context, id scheduler.ID, _ ByID) (scheduler.Execution, error) {
	return s.Scheduler.Resume(ctx, id, nil)
}
