package scheduler

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/duration"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/internal/definition"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/templated"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/schedule"
)

// furthestTask bounds a task's time and its key's hold. A time beyond it is a slip, such as milliseconds taken for seconds.
const furthestTask = 10 * 365 * 24 * time.Hour

// taskChecker holds the tasks of one request to the rules of a dynamic job.
type taskChecker struct {
	*Scheduler
	guards   guards
	handlers handlerSet
	actor    string
	now      time.Time
	poolIDs  map[string]ID
}

func (s *Scheduler) newTaskChecker(ctx context.Context, session *store.Session, handlers handlerSet) *taskChecker {
	return &taskChecker{
		Scheduler: s, guards: s.guardsIn(ctx, session), handlers: handlers, actor: audit.ActorOf(ctx).Name,
		now: instant(s.taskTime()), poolIDs: map[string]ID{},
	}
}

// checkTasks reports all that is wrong with the first task that is faulty.
func (c *taskChecker) checkTasks(ctx context.Context, batch taskBatch) ([]*store.NewTask, error) {
	tasks := make([]*store.NewTask, len(batch.specs))
	traceparent := c.tracer.RequestIn(ctx)
	for i, spec := range batch.specs {
		task, err := c.checkTask(spec)
		if refusal, ok := errors.AsType[*problem.Error](err); ok && len(tasks) > 1 && len(refusal.Fields) > 0 {
			var wrong problem.Fields
			wrong.Nest(fmt.Sprintf("tasks[%d]", i), refusal)
			return nil, &problem.Error{Kind: refusal.Kind, Fields: wrong, Cause: refusal.Cause}
		}
		if err != nil {
			return nil, err
		}
		task.ExecutionID, task.Traceparent = batch.firstID+ID(i), traceparent
		tasks[i] = task
	}
	return tasks, nil
}

// ErrUnknownHandler is the cause of the refusal of a task whose handler no node or worker has announced.
var ErrUnknownHandler = job.ErrUnknownHandler

func (c *taskChecker) checkTask(spec TaskSpec) (*store.NewTask, error) {
	var wrong problem.Fields
	d := asDefinition(spec)
	d.Validate(&wrong)
	// This comes first, since any other fault could tell of the group's limits.
	if err := requireTarget(c.guards.session, d.Group); err != nil {
		return nil, err
	}
	if typed.Fold(d.Group) == SystemGroup {
		wrong.Add("group", "%q is kept for jobs that are declared in code", SystemGroup)
	}
	task := &store.NewTask{Group: d.Group, Actor: c.actor, At: checkTaskTime(&wrong, spec.At, c.now)}
	checkTaskKey(&wrong, spec, task)
	if err := checkPool(&wrong, &d, c.guards); err != nil {
		return nil, err
	}
	handler, known := c.handlers.find(d.Handler)
	if d.Handler == "" {
		wrong.Add("handler", "is required")
		return nil, wrong.Err()
	}
	if !known {
		wrong.Nest("handler", c.handlers.unknown(d.Handler))
		return nil, &problem.Error{Kind: problem.Invalid, Fields: wrong, Cause: ErrUnknownHandler}
	}
	if spec.Literal {
		d.Params = templated.Quote(handler.Key, handler.Params, d.Params)
	}
	result, err := c.checkParams(&wrong, &d, handler, nil, c.guards)
	if err != nil {
		return nil, err
	}
	if err := c.checkLimit(&wrong, d, result, nil, c.handlers, c.guards); err != nil {
		return nil, err
	}
	if err := wrong.Err(); err != nil {
		return nil, err
	}
	if err := c.refuseUnsealed(handler.Params, d.Params); err != nil {
		return nil, err
	}
	if task.Secrets, err = c.seal(result.secrets); err != nil {
		return nil, err
	}
	if task.PoolID, err = c.poolID(d.Pool); err != nil {
		return nil, err
	}
	public, err := json.Marshal(d.Params)
	task.Handler, task.Formerly, task.KindID = handler.Key, handler.Formerly, store.TaskKindID(d.Group, handler.Key)
	task.Params, task.Policy = string(public), taskRules(d).Policy()
	if d.Params == nil {
		task.Params = "{}"
	}
	if templated.HasSyntax(handler.Key, d.Params) || templated.HasSyntax(handler.Key, result.secrets) {
		task.Params, task.Policy = asTemplates(task.Params, task.Policy)
	}
	return task, err
}

// asDefinition is a job that is only run by hand and has a task's settings, so that one set of rules serves both.
func asDefinition(spec TaskSpec) Definition {
	d := definition.New()
	d.Name, d.Schedule = "task", schedule.Spec{Kind: schedule.Manual}
	d.Group, d.Handler, d.Params = spec.Group, spec.Handler, spec.Params
	d.MaxRetries, d.RetryInterval, d.Backoff = spec.MaxRetries, cmp.Or(spec.RetryInterval, d.RetryInterval), spec.Backoff
	d.Timeout, d.Pool = spec.Timeout, spec.Pool
	return d
}

// taskRules leaves out the pool, which a task names by its id.
func taskRules(d Definition) store.Rules {
	rules := store.Rules{Timeout: d.Timeout.Milliseconds()}
	if d.MaxRetries > 0 {
		rules.MaxRetries, rules.RetryInterval, rules.Exponential = d.MaxRetries, d.RetryInterval.Milliseconds(), d.Backoff == Exponential
	}
	return rules
}

func (c *taskChecker) poolID(name string) (ID, error) {
	if name == "" || c.poolIDs[name] != 0 {
		return c.poolIDs[name], nil
	}
	pool, err := c.guards.session.PoolNamed(name)
	if pool == nil {
		return 0, err
	}
	c.poolIDs[name] = pool.ID
	return pool.ID, nil
}

// checkTaskTime rounds up to a millisecond, so that no task starts before its time. It gives 0 for the zero time.
func checkTaskTime(wrong *problem.Fields, at, now time.Time) int64 {
	if at.IsZero() {
		return 0
	}
	if at.Before(now.Add(-furthestTask)) || at.After(now.Add(furthestTask)) {
		wrong.Add("at", "must be within ten years of now")
	}
	return at.Add(time.Millisecond - 1).UnixMilli()
}

func checkTaskKey(wrong *problem.Fields, spec TaskSpec, task *store.NewTask) {
	task.Replaces = typed.Choice(wrong, "on_conflict", spec.OnConflict, KeepTask, KeepTask, ReplaceTask) == ReplaceTask
	if spec.Key == "" {
		if task.Replaces {
			wrong.Add("key", "is required in order to replace a task")
		}
		return
	}
	task.Key = tidyTaskKey(wrong, spec.Key)
	hold := cmp.Or(spec.KeyHold, DefaultKeyHold)
	if hold < time.Millisecond || hold > furthestTask {
		wrong.Add("key_hold", "must be from 1ms to %s", duration.Format(furthestTask))
	}
	task.KeyHold = hold.Milliseconds()
}

// tidyTaskKey keeps a key's letter case, since many ids differ in nothing else.
func tidyTaskKey(wrong *problem.Fields, key string) string {
	key = strings.TrimSpace(key)
	switch {
	case key == "":
		wrong.Add("key", "is required")
	case len(key) > TaskKeyLimit:
		wrong.Add("key", "must be at most %d bytes", TaskKeyLimit)
	default:
		typed.Line(wrong, "key", key, TaskKeyLimit)
	}
	return key
}

// kindsOf lists the kinds that a group's tasks of a handler may have, under its key and its former keys.
func kindsOf(group, key string, handlers handlerSet) []ID {
	handler, _ := handlers.find(key)
	kinds := store.IDsOf(append(handler.Keys(), key), func(key string) ID { return store.TaskKindID(group, key) })
	return slices.Compact(kinds)
}
