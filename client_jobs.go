package belfry

import (
	"context"
	"time"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
)

// Job is a job as it stood when a [Client] read it.
type Job struct {
	ID, Group, Name, Handler string
	Enabled                  bool
	// State is the word that the JSON API has for it, such as "enabled" or "failing".
	State string
	// DisabledReason is what whoever disabled it said.
	DisabledReason string
	// NextDueAt is zero if the job has no due time ahead.
	NextDueAt time.Time
	// Unfinished are the ids of its executions that are under way.
	Unfinished []string
}

// Job finds a job by its group and name, ignoring case. An empty group is "default". A system job is
// in "system" unless it says otherwise, and exists once a node that declares it has run.
func (c *Client) Job(ctx context.Context, group, name string) (Job, error) {
	found, err := onJob(ctx, c, group, name, c.scheduler.Job)
	return publicJob(found), err
}

// RunJob starts a manual run of a job, enabled or not, and does not wait for it. The run goes by the
// job's overlap policy, so it may be skipped at once. It needs a live node that can run the job.
// In a freeze the error is [job.ErrConflict].
func (c *Client) RunJob(ctx context.Context, group, name string) (job.Execution, error) {
	execution, err := onJob(ctx, c, group, name, func(ctx context.Context, id scheduler.ID) (scheduler.Execution, error) {
		return c.scheduler.RunNow(ctx, id, nil)
	})
	return publicExecution(execution), err
}

// EnableJob starts a job's schedule from now. It does nothing to a job that is enabled.
func (c *Client) EnableJob(ctx context.Context, group, name string) (Job, error) {
	enabled, err := onJob(ctx, c, group, name, c.scheduler.EnableJob)
	return publicJob(enabled), err
}

// DisableJob stops a job's due times, and lets what is running go on. The portal shows the reason, which may be empty.
func (c *Client) DisableJob(ctx context.Context, group, name, reason string) (Job, error) {
	disabled, err := onJob(ctx, c, group, name, func(ctx context.Context, id scheduler.ID) (scheduler.Job, error) {
		return c.scheduler.DisableJob(ctx, id, scheduler.Pause{Reason: reason})
	})
	return publicJob(disabled), err
}

func onJob[T any](ctx context.Context, c *Client, group, name string, act func(context.Context, scheduler.ID) (T, error)) (T, error) {
	return call(ctx, c, func(ctx context.Context) (T, error) {
		id, err := c.scheduler.JobIDByName(ctx, group, name)
		if err != nil {
			var none T
			return none, err
		}
		return act(ctx, id)
	})
}

func publicJob(j scheduler.Job) Job {
	public := Job{
		ID: idText(j.ID), Group: j.Group, Name: j.Name, Handler: j.Handler,
		Enabled: j.Enabled, State: string(j.State), DisabledReason: j.DisabledReason, NextDueAt: j.NextDueAt,
	}
	for _, id := range j.Unfinished {
		public.Unfinished = append(public.Unfinished, id.String())
	}
	return public
}
