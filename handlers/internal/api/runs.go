package api

import (
	"context"
	"net/http"
	"time"

	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/params"
)

func (s *server) runOperations() {
	serveExecution(s, operation{"runJob", "POST /jobs/{id}/run", "Run a job now", rbac.JobRun, http.StatusAccepted}, mindingFreezes(s.runJob))
	serveExecution(s, operation{"runDueTime", "POST /jobs/{id}/run-due-time", "Run a due time that was missed or skipped", rbac.JobRun, http.StatusAccepted}, mindingFreezes(s.runDueTime))
	serveExecution(s, operation{"runAgain", "POST /executions/{id}/run-again", "Run an execution's job again, for the same due time", rbac.JobRun, http.StatusAccepted}, mindingFreezes(s.runAgain))
	serveExecution(s, operation{"cancelExecution", "POST /executions/{id}/cancel", "Ask an execution to stop, with the whole of its workflow run", rbac.JobRun, http.StatusOK}, idOnly(s.Scheduler.Cancel))
}

// OneOff is what differs in one run.
type OneOff struct {
	Params    params.Values `json:"params,omitempty" doc:"They override the stored params key by key, and need monitor:job:runWithParams as well."`
	Followers *bool         `json:"followers,omitempty" doc:"False leaves out the jobs that run after this one."`
}

// Idempotent is part of the input of a call that starts work. It is in the query, so that a node which
// does not know it refuses the call, where it would ignore a header.
type Idempotent struct {
	IdempotencyKey string `query:"idempotency_key" maxLength:"255" doc:"For a day, your calls about this job with this key start nothing more, and answer with what the first one started."`
}

type runRequest struct {
	ByID
	Idempotent
	InFreeze
	Body *OneOff
}

func (s *server) runJob(ctx context.Context, id scheduler.ID, in runRequest) (scheduler.Execution, error) {
	ctx = scheduler.WithIdempotencyKey(ctx, in.IdempotencyKey)
	run := s.Scheduler.RunNow
	if in.Body != nil && in.Body.Followers != nil && !*in.Body.Followers {
		run = s.Scheduler.RunAlone
	}
	if in.Body == nil || len(in.Body.Params) == 0 {
		return run(ctx, id, nil)
	}
	if err := require(ctx, rbac.JobRunWithParams); err != nil {
		return scheduler.Execution{}, err
	}
	return run(ctx, id, in.Body.Params)
}

// DueTime names one of a job's due times.
type DueTime struct {
	At time.Time `json:"at"`
}

type dueTimeRequest struct {
	ByID
	InFreeze
	Body DueTime
}

func (s *server) runDueTime(ctx context.Context, id scheduler.ID, in dueTimeRequest) (scheduler.Execution, error) {
	return s.Scheduler.RunDueTime(ctx, id, in.Body.At, nil)
}

type runAgainRequest struct {
	ByID
	InFreeze
}

func (s *server) runAgain(ctx context.Context, id scheduler.ID, _ runAgainRequest) (scheduler.Execution, error) {
	return s.Scheduler.RunAgain(ctx, id)
}
