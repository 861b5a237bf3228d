package belfry

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
)

// Wait looks soon at first, since most executions are short, and then less and less often.
const (
	shortestPoll = 5 * time.Millisecond
	longestPoll  = 500 * time.Millisecond
)

// Execution returns a task or a run of a job.
func (c *Client) Execution(ctx context.Context, id string) (job.Execution, error) {
	return c.byID(ctx, id, c.scheduler.Execution)
}

// Cancel cancels an execution that waits, and asks one that runs to stop. If it is a step of a
// workflow, that whole run stops. For one that has ended, the error is [job.ErrConflict].
func (c *Client) Cancel(ctx context.Context, id string) (job.Execution, error) {
	return c.byID(ctx, id, c.scheduler.Cancel)
}

// Wait returns an execution once it has ended, retries and all. Unless it succeeded, it comes with
// an error that matches [job.ErrUnsuccessful]. If ctx ends first, the execution goes on.
func (c *Client) Wait(ctx context.Context, id string) (job.Execution, error) {
	for pause := shortestPoll; ; pause = min(pause*3/2, longestPoll) {
		execution, err := c.Execution(ctx, id)
		switch {
		case err != nil || execution.Status == job.StatusSuccess:
			return execution, err
		case execution.Status.Finished():
			return execution, unsuccessful(execution)
		}
		select {
		case <-ctx.Done():
			return job.Execution{}, ctx.Err()
		case <-time.After(pause):
		}
	}
}

func unsuccessful(execution job.Execution) error {
	err := fmt.Errorf("%w: %s is %s", job.ErrUnsuccessful, execution.ID, execution.Status)
	if why := cmp.Or(execution.Error, execution.Reason); why != "" {
		return fmt.Errorf("%w: %s", err, why)
	}
	return err
}

func (c *Client) byID(ctx context.Context, id string, act func(context.Context, scheduler.ID) (scheduler.Execution, error)) (job.Execution, error) {
	return c.onExecution(ctx, func(ctx context.Context) (scheduler.Execution, error) {
		parsed, err := scheduler.ParseID(id)
		if err != nil {
			return scheduler.Execution{}, err
		}
		return act(ctx, parsed)
	})
}

func (c *Client) onExecution(ctx context.Context, work func(context.Context) (scheduler.Execution, error)) (job.Execution, error) {
	execution, err := call(ctx, c, work)
	return publicExecution(execution), err
}

func publicExecution(e scheduler.Execution) job.Execution {
	public := job.Execution{
		ID: idText(e.ID), JobID: idText(e.JobID), Group: e.Group, Handler: e.Handler,
		Trigger: e.Trigger, Status: job.Status(e.Status), Reason: e.ReasonText(),
		ScheduledAt: e.ScheduledAt, StartedAt: e.StartedAt, FinishedAt: e.FinishedAt,
		Attempt: e.Attempt, Error: e.Error, Result: e.Result,
	}
	if e.JobID != 0 {
		public.JobName = e.JobName
	}
	if e.Task != nil {
		public.Key = e.Task.Key
	}
	return public
}

func idText(id scheduler.ID) string {
	if id == 0 {
		return ""
	}
	return id.String()
}
