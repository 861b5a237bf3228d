package jobtest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/suggest"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/clienterr"
	"github.com/belfry/belfry/scheduler/internal/definition"
	"github.com/belfry/belfry/scheduler/internal/registry"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
)

// These are the scheduler's limits. That package is not imported, since it would bring the database
// drivers into every test. A test of the root package holds both clients to the same answers.
const (
	batchLimit = 10_000
	keyLimit   = 255
)

// checkAll reports all that is wrong with the first task that is faulty.
func (c *Client) checkAll(tasks []job.Task) ([]*storedTask, error) {
	if len(tasks) > batchLimit {
		return nil, problem.New(problem.TooLarge, "at most %d tasks can be enqueued at once, and these are %d", batchLimit, len(tasks))
	}
	checked := make([]*storedTask, len(tasks))
	for i, task := range tasks {
		refusal := &problem.Error{Kind: problem.Invalid}
		checked[i] = c.check(refusal, task)
		for n, field := range refusal.Fields {
			refusal.Fields[n].Name = clienterr.TaskField(i, len(tasks), field.Name)
		}
		if len(refusal.Fields) > 0 {
			return nil, refusal
		}
	}
	return checked, nil
}

func (c *Client) check(refusal *problem.Error, task job.Task) *storedTask {
	wrong := &refusal.Fields
	stored := &storedTask{Task: task, execution: job.Execution{
		Group: checkSettings(wrong, task.TaskOptions), Key: checkKey(wrong, task.TaskOptions), Handler: strings.TrimSpace(task.Handler),
		Trigger: job.TriggerTask, Status: job.StatusQueued, ScheduledAt: dueTime(task.At),
	}}
	values, err := task.Values()
	switch handler, local := c.registry.Handler(stored.execution.Handler); {
	case err != nil:
	case local:
		stored.execution.Handler = handler.Key
		stored.decoded, err = decode(handler, values)
	case stored.execution.Handler == "":
		wrong.Add("handler", "is required")
	case !slices.Contains(c.announced, stored.execution.Handler):
		wrong.Nest("handler", c.unknown(task.Handler))
		refusal.Cause = job.ErrUnknownHandler
	}
	wrong.Nest("params", err)
	return stored
}

func decode(handler *registry.Handler, values params.Values) (any, error) {
	resolved, err := handler.Params.Resolve(values, nil)
	if err != nil {
		return nil, err
	}
	return handler.Params.Decode(resolved)
}

func (c *Client) unknown(key string) error {
	known := slices.Clone(c.announced)
	for _, handler := range c.registry.Handlers() {
		known = append(known, handler.Key)
	}
	if meant, ok := suggest.Closest(key, known); ok {
		return problem.New(problem.NotFound, "no live node has a handler %.128q; did you mean %s?", key, meant)
	}
	return problem.New(problem.NotFound, "no live node has a handler %.128q", key)
}

// checkSettings holds the options to the rules of a job, and returns the group.
func checkSettings(wrong *problem.Fields, options job.TaskOptions) string {
	d := definition.New()
	d.Name, d.Schedule = "task", schedule.Spec{Kind: schedule.Manual}
	d.Group, d.Timeout, d.Pool = options.Group, options.Timeout, options.Pool
	d.MaxRetries, d.RetryInterval = options.MaxRetries, cmp.Or(options.RetryInterval, d.RetryInterval)
	d.Validate(wrong)
	if typed.Fold(d.Group) == definition.SystemGroup {
		wrong.Add("group", "%q is kept for jobs that are declared in code", definition.SystemGroup)
	}
	return d.Group
}

func checkKey(wrong *problem.Fields, options job.TaskOptions) string {
	key := strings.TrimSpace(options.Key)
	switch {
	case options.Key == "" && options.Replace:
		wrong.Add("key", "is required in order to replace a task")
	case options.Key != "" && key == "":
		wrong.Add("key", "is required")
	case len(key) > keyLimit:
		wrong.Add("key", "must be at most %d bytes", keyLimit)
	default:
		typed.Line(wrong, "key", key, keyLimit)
	}
	return key
}
