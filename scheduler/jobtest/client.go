package jobtest

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/clienterr"
	"github.com/belfry/belfry/scheduler/internal/definition"
	"github.com/belfry/belfry/scheduler/internal/registry"
	"github.com/belfry/belfry/scheduler/job"
)

// Client stands in for belfry.Client where code takes a [job.Enqueuer]. It checks params and obeys
// keys as the real one does, and keeps its tasks in memory, where they wait and never run. It knows
// nothing of pools or a group's limits. It is safe for concurrent use.
type Client struct {
	registry *registry.Registry

	mu        sync.Mutex
	announced []string
	tasks     []*storedTask
	holders   map[job.TaskKey]*storedTask
}

var _ job.Enqueuer = (*Client)(nil)

type storedTask struct {
	job.Task
	execution job.Execution
	decoded   any // The params as the handler would get them.
}

// NewClient returns a client that knows the given handlers. It fails the test if a node would refuse them.
func NewClient(t testing.TB, definitions ...job.Definition) *Client {
	t.Helper()
	return &Client{registry: new(attempt).register(t, definitions...), holders: map[job.TaskKey]*storedTask{}}
}

// Announce makes handlers known as if a worker had them. They take any params.
func (c *Client) Announce(keys ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.announced = append(c.announced, keys...)
}

// Tasks returns the tasks that wait, as they were given and in that order. Those that were cancelled,
// replaced or turned away by a key are left out, and one that was rescheduled has its new time.
func (c *Client) Tasks() []job.Task {
	var tasks []job.Task
	for _, task := range c.waiting() {
		tasks = append(tasks, task.Task)
	}
	return tasks
}

// Task is a task that waits in a [Client].
type Task[P any] struct {
	// Params are as the handler would get them, with their defaults filled in.
	Params P
	job.TaskOptions
}

// TasksOf is [Client.Tasks] for one handler.
func TasksOf[P any](c *Client, handler *job.Handler[P]) []Task[P] {
	var tasks []Task[P]
	for _, task := range c.waiting() {
		if params, fits := task.decoded.(P); fits && task.execution.Handler == handler.Key() {
			tasks = append(tasks, Task[P]{params, task.TaskOptions})
		}
	}
	return tasks
}

func (c *Client) waiting() (tasks []storedTask) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, task := range c.tasks {
		if task.execution.Status == job.StatusQueued {
			tasks = append(tasks, *task)
		}
	}
	return tasks
}

// Enqueue implements [job.Enqueuer].
func (c *Client) Enqueue(ctx context.Context, task job.Task) (job.Enqueued, error) {
	enqueued, err := c.EnqueueMany(ctx, []job.Task{task})
	if err != nil {
		return job.Enqueued{}, err
	}
	return enqueued[0], nil
}

// EnqueueMany implements [job.Enqueuer].
func (c *Client) EnqueueMany(ctx context.Context, tasks []job.Task) ([]job.Enqueued, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	checked, err := c.checkAll(tasks)
	if err != nil {
		return nil, clienterr.Of(err)
	}
	var enqueued []job.Enqueued
	for _, task := range checked {
		enqueued = append(enqueued, c.store(task))
	}
	return enqueued, nil
}

// EnqueueTx implements [job.Enqueuer]. It ignores tx, which may be nil, and so keeps the tasks even if that is rolled back.
func (c *Client) EnqueueTx(ctx context.Context, _ any, tasks ...job.Task) (ids []string, err error) {
	enqueued, err := c.EnqueueMany(ctx, tasks)
	for _, task := range enqueued {
		if task.Key != "" {
			task.ID = ""
		}
		ids = append(ids, task.ID)
	}
	return ids, err
}

func (c *Client) store(task *storedTask) job.Enqueued {
	key := c.tidy(job.TaskKey{Group: task.Group, Handler: task.Handler, Key: task.Key})
	if holder := c.holder(key); holder != nil {
		switch {
		case !task.Replace:
			return job.Enqueued{Execution: holder.execution, Existed: true}
		case holder.execution.Status == job.StatusQueued:
			task.execution.ID = holder.execution.ID
			*holder = *task
			return job.Enqueued{Execution: holder.execution, Existed: true}
		}
	}
	task.execution.ID = strconv.FormatInt(executions.Add(1), 10)
	c.tasks = append(c.tasks, task)
	if key.Key != "" {
		c.holders[key] = task
	}
	return job.Enqueued{Execution: task.execution}
}

// tidy gives the one form of the keys that name the same task.
func (c *Client) tidy(key job.TaskKey) job.TaskKey {
	key.Group = typed.Fold(cmp.Or(strings.TrimSpace(key.Group), definition.DefaultGroup))
	key.Handler, key.Key = strings.TrimSpace(key.Handler), strings.TrimSpace(key.Key)
	if handler, known := c.registry.Handler(key.Handler); known {
		key.Handler = handler.Key
	}
	return key
}

func (c *Client) holder(key job.TaskKey) *storedTask {
	task := c.holders[key]
	if task != nil && task.execution.Status.Finished() && time.Since(task.execution.FinishedAt) >= cmp.Or(task.KeyHold, 24*time.Hour) {
		return nil
	}
	return task
}

// Task implements [job.Enqueuer].
func (c *Client) Task(ctx context.Context, key job.TaskKey) (job.Execution, error) {
	return c.withTask(ctx, key, func(*storedTask) error { return nil })
}

// CancelTask implements [job.Enqueuer].
func (c *Client) CancelTask(ctx context.Context, key job.TaskKey) (job.Execution, error) {
	return c.withTask(ctx, key, func(task *storedTask) error {
		if task.execution.Status == job.StatusQueued {
			task.execution.Status, task.execution.FinishedAt = job.StatusCancelled, time.Now().UTC()
		}
		return nil
	})
}

// RescheduleTask implements [job.Enqueuer].
func (c *Client) RescheduleTask(ctx context.Context, key job.TaskKey, at time.Time) (job.Execution, error) {
	return c.withTask(ctx, key, func(task *storedTask) error {
		if task.execution.Status.Finished() {
			return problem.New(problem.Conflict, "that execution has already finished")
		}
		task.At, task.execution.ScheduledAt = at, dueTime(at)
		return nil
	})
}

func (c *Client) withTask(ctx context.Context, key job.TaskKey, act func(*storedTask) error) (job.Execution, error) {
	if err := ctx.Err(); err != nil {
		return job.Execution{}, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	key = c.tidy(key)
	task := c.holder(key)
	if task == nil {
		return job.Execution{}, clienterr.Of(problem.New(problem.NotFound, "no task of %.128q in the group %.128q has the key %q", key.Handler, key.Group, key.Key))
	}
	if err := act(task); err != nil {
		return job.Execution{}, clienterr.Of(err)
	}
	return task.execution, nil
}

func dueTime(at time.Time) time.Time {
	if at.IsZero() {
		return time.Now().UTC()
	}
	return at.UTC()
}
