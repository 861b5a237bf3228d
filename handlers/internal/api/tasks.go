package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/duration"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/params"
)

func (s *server) taskOperations() {
	enqueue := s.describe(operation{"enqueueTask", "POST /tasks", "Enqueue a task", rbac.TaskAdd, http.StatusAccepted})
	huma.Register(s.api, enqueue, s.enqueueTask)
	responses := s.api.OpenAPI().Paths["/tasks"].Post.Responses
	responses["200"] = &huma.Response{Description: "A task had the key, and was kept or replaced", Content: responses["202"].Content}
	serve(s, operation{"enqueueTasks", "POST /tasks/batch", "Enqueue several tasks, all or none", rbac.TaskAdd, http.StatusAccepted}, s.enqueueTasks)
	serve(s, operation{"cancelTask", "POST /tasks/cancel", "Cancel the task that has a key", rbac.TaskAdd, http.StatusOK}, s.cancelTask)
	serve(s, operation{"rescheduleTask", "POST /tasks/reschedule", "Give the task that has a key another time", rbac.TaskAdd, http.StatusOK}, s.rescheduleTask)
}

// NewTask is a call of a handler, to be made once.
type NewTask struct {
	Handler       string        `json:"handler"`
	Params        params.Values `json:"params,omitempty"`
	Placeholders  bool          `json:"placeholders,omitempty" doc:"Fill in those in the params, such as ${secret:NAME}. Leave it off for params that hold what your users typed."`
	Group         string        `json:"group,omitempty" doc:"The group default, if it is left out."`
	At            time.Time     `json:"at" required:"false" doc:"When it is due. Now by default."`
	Key           string        `json:"key,omitempty" doc:"Only one task of a group and handler holds a key."`
	OnConflict    string        `json:"on_conflict,omitempty" doc:"If a task holds the key: keep (the default), or replace it unless it has started."`
	KeyHold       string        `json:"key_hold,omitempty" doc:"How long the key holds after the task ends." example:"24h"`
	MaxRetries    int           `json:"max_retries,omitempty"`
	RetryInterval string        `json:"retry_interval,omitempty" example:"10s"`
	Backoff       string        `json:"backoff,omitempty" doc:"fixed (the default) or exponential."`
	Timeout       string        `json:"timeout,omitempty" example:"90s"`
	Pool          string        `json:"pool,omitempty"`
}

// parse puts prefix before the name of each field that it cannot read.
func (t NewTask) parse(wrong *problem.Fields, prefix string) scheduler.TaskSpec {
	span := func(name, text string) time.Duration {
		if text == "" {
			return 0
		}
		d, err := duration.Parse(text)
		wrong.Nest(prefix+name, err)
		return d
	}
	// To the scheduler a zero means the default, so one that is written out becomes the shortest time that it has.
	spanWithDefault := func(name, text string) time.Duration {
		if text == "" {
			return 0
		}
		return cmp.Or(span(name, text), time.Millisecond)
	}
	return scheduler.TaskSpec{
		Handler: t.Handler, Params: t.Params, Literal: !t.Placeholders, Group: t.Group, At: t.At, Pool: t.Pool,
		Key: t.Key, OnConflict: scheduler.OnConflict(t.OnConflict), KeyHold: spanWithDefault("key_hold", t.KeyHold),
		MaxRetries: t.MaxRetries, RetryInterval: spanWithDefault("retry_interval", t.RetryInterval), Backoff: scheduler.Backoff(t.Backoff),
		Timeout: span("timeout", t.Timeout),
	}
}

// TaskSettings are what an execution has if it is a task.
type TaskSettings struct {
	Key           string `json:"key,omitempty" doc:"Of a task that has one."`
	MaxRetries    *int   `json:"max_retries,omitempty" doc:"Of a task."`
	RetryInterval string `json:"retry_interval,omitempty" doc:"Of a task."`
	Backoff       string `json:"backoff,omitempty" doc:"Of a task."`
	Timeout       string `json:"timeout,omitempty" doc:"Of a task."`
	Pool          string `json:"pool,omitempty" doc:"Of a task that has one."`
}

func presentTaskSettings(t *scheduler.TaskDetails) TaskSettings {
	if t == nil {
		return TaskSettings{}
	}
	return TaskSettings{
		Key: t.Key, MaxRetries: &t.MaxRetries, RetryInterval: duration.Format(t.RetryInterval), Backoff: string(t.Backoff),
		Timeout: duration.Format(t.Timeout), Pool: t.Pool,
	}
}

// presentKeyedTask is for a task that the caller named by its key, and which may be someone else's. Without
// the permission to see executions, they learn only which task that is and how it stands.
func presentKeyedTask(ctx context.Context, e scheduler.Execution) Execution {
	if authority.Of(ctx).ListHistory.Has(e.Group) {
		return presentExecution(e)
	}
	bare := presentExecution(scheduler.Execution{
		ID: e.ID, JobName: e.JobName, JobGroup: e.JobGroup, Handler: e.Handler, Params: params.Values{}, Trigger: e.Trigger, Status: e.Status, Count: e.Count,
		ScheduledAt: e.ScheduledAt, LastScheduledAt: e.LastScheduledAt,
	})
	if e.Task != nil {
		bare.Key = e.Task.Key
	}
	return bare
}

func presentEnqueued(ctx context.Context, task scheduler.Enqueued) Execution {
	if task.Existed {
		return presentKeyedTask(ctx, task.Execution)
	}
	return presentExecution(task.Execution)
}

type enqueueAnswer struct {
	Status int
	Body   Execution
}

func (s *server) enqueueTask(ctx context.Context, in *struct{ Body NewTask }) (*enqueueAnswer, error) {
	var wrong problem.Fields
	spec := in.Body.parse(&wrong, "")
	if err := wrong.Err(); err != nil {
		return nil, s.explain(ctx, err)
	}
	tasks, err := s.Scheduler.Enqueue(ctx, spec)
	if err != nil {
		return nil, s.explain(ctx, err)
	}
	answer := &enqueueAnswer{Status: http.StatusAccepted, Body: presentEnqueued(ctx, tasks[0])}
	if tasks[0].Existed {
		answer.Status = http.StatusOK
	}
	return answer, nil
}

// TaskBatch is tasks to enqueue together.
type TaskBatch struct {
	Tasks []NewTask `json:"tasks" nullable:"false"`
}

// EnqueuedTask is what became of one task of a batch.
type EnqueuedTask struct {
	ID      string `json:"id" doc:"Of the execution."`
	Status  string `json:"status" doc:"Empty if the key has outlasted the task's history."`
	Existed bool   `json:"existed" doc:"A task had the key, and was kept or replaced."`
}

// EnqueuedTasks are in the order of the batch.
type EnqueuedTasks struct {
	Items []EnqueuedTask `json:"items" nullable:"false"`
}

func (s *server) enqueueTasks(ctx context.Context, in struct{ Body TaskBatch }) (EnqueuedTasks, error) {
	var wrong problem.Fields
	specs := make([]scheduler.TaskSpec, len(in.Body.Tasks))
	for i, task := range in.Body.Tasks {
		specs[i] = task.parse(&wrong, fmt.Sprintf("tasks[%d].", i))
	}
	wrong = wrong[:min(len(wrong), maxFieldsNamed)]
	if len(wrong) > 0 {
		return EnqueuedTasks{}, wrong.Err()
	}
	tasks, err := s.Scheduler.Enqueue(ctx, specs...)
	if refusal, ok := errors.AsType[*problem.Error](err); ok && len(specs) == 1 {
		for i := range refusal.Fields { // The scheduler numbers tasks only where there are several.
			refusal.Fields[i].Name = "tasks[0]." + refusal.Fields[i].Name
		}
	}
	return EnqueuedTasks{each(tasks, func(task scheduler.Enqueued) EnqueuedTask {
		return EnqueuedTask{ID: task.ID.String(), Status: string(task.Status), Existed: task.Existed}
	})}, err
}

// TaskKey names the task that holds a key.
type TaskKey struct {
	Handler string `json:"handler" minLength:"1"`
	Key     string `json:"key" minLength:"1"`
	Group   string `json:"group,omitempty" doc:"The group default, if it is left out."`
}

func (k TaskKey) parse() scheduler.TaskKey {
	return scheduler.TaskKey{Group: k.Group, Handler: k.Handler, Key: k.Key}
}

func (s *server) cancelTask(ctx context.Context, in struct{ Body TaskKey }) (Execution, error) {
	task, err := s.Scheduler.CancelTask(ctx, in.Body.parse())
	return presentKeyedTask(ctx, task), err
}

// Rescheduling is a task's new time.
type Rescheduling struct {
	TaskKey
	At time.Time `json:"at"`
}

func (s *server) rescheduleTask(ctx context.Context, in struct{ Body Rescheduling }) (Execution, error) {
	task, err := s.Scheduler.RescheduleTask(ctx, in.Body.parse(), in.Body.At)
	return presentKeyedTask(ctx, task), err
}
