package api

import (
	"context"
	"net/http"
	"time"

	"github.com/belfry/belfry/internal/base/page"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
)

func (s *server) taskListOperations() {
	serve(s, operation{"listTasks", "GET /tasks", "List tasks, newest first or by key", rbac.LogList, http.StatusOK}, s.listTasks)
	serve(s, operation{"countTasks", "GET /tasks/counts", "Count waiting, running and failed tasks, by handler and group", rbac.LogList, http.StatusOK}, s.countTasks)
	serve(s, operation{"retryTasks", "POST /tasks/retry-all", "Retry the failed tasks that match", rbac.JobRun, http.StatusOK}, s.retryTasks)
	serve(s, operation{"cancelTasks", "POST /tasks/cancel-all", "Cancel the waiting or running tasks that match", rbac.JobRun, http.StatusOK}, s.cancelTasks)
}

// TaskFilter picks tasks, in a query string or in a body.
type TaskFilter struct {
	Handler   string `query:"handler" json:"handler,omitempty" minLength:"1"`
	Group     string `query:"group" json:"group,omitempty" minLength:"1"`
	State     string `query:"state" json:"state,omitempty" minLength:"1" doc:"waiting, running or failed."`
	Key       string `query:"key" json:"key,omitempty" minLength:"1" doc:"A whole key."`
	KeyPrefix string `query:"key_prefix" json:"key_prefix,omitempty" minLength:"1" doc:"What keys begin with."`
}

func (f TaskFilter) parse() scheduler.TaskFilter {
	return scheduler.TaskFilter{Handler: f.Handler, Group: f.Group, State: scheduler.TaskState(f.State), Key: f.Key, KeyPrefix: f.KeyPrefix}
}

type taskQuery struct {
	Paging
	TaskFilter
}

func (s *server) listTasks(ctx context.Context, in taskQuery) (List[Execution], error) {
	filter := in.parse()
	return listInBatches(in.Paging, func(limit int, cursor string) (page.Of[scheduler.Execution], error) {
		filter.Limit, filter.Cursor = limit, cursor
		return s.Scheduler.Tasks(ctx, filter)
	})
}

// TaskCounts are of one group's tasks of one handler.
type TaskCounts struct {
	Handler string   `json:"handler"`
	Group   string   `json:"group"`
	Waiting int64    `json:"waiting"`
	Running int64    `json:"running"`
	Failed  int64    `json:"failed"`
	More    []string `json:"more" nullable:"false" doc:"The states in which counting stopped, so that there are more than it says."`
}

type taskCountQuery struct {
	Paging
	Handler string `query:"handler" minLength:"1"`
	Group   string `query:"group" minLength:"1"`
}

func (s *server) countTasks(ctx context.Context, in taskCountQuery) (List[TaskCounts], error) {
	tallies, err := s.Scheduler.TaskTallies(ctx, scheduler.TaskFilter{Handler: in.Handler, Group: in.Group})
	if err != nil {
		return List[TaskCounts]{}, err
	}
	found, err := pageOf(tallies, in.Paging)
	return listOf(found, presentTaskCounts), err
}

func presentTaskCounts(tally scheduler.TaskTally) TaskCounts {
	counts := TaskCounts{
		Handler: tally.Handler, Group: tally.Group, More: []string{},
		Waiting: tally.Counts[scheduler.TaskWaiting].Count, Running: tally.Counts[scheduler.TaskRunning].Count, Failed: tally.Counts[scheduler.TaskFailed].Count,
	}
	for _, state := range scheduler.TaskStates() {
		if tally.Counts[state].More {
			counts.More = append(counts.More, string(state))
		}
	}
	return counts
}

// TaskSelection says which tasks to act on.
type TaskSelection struct {
	TaskFilter
	All  bool      `json:"all,omitempty" doc:"Needed when there is no handler, group or key, so that a script's empty variable touches nothing."`
	AsOf time.Time `json:"as_of" required:"false" doc:"Tasks that came into the state later are spared, so a repeat with the same time does nothing. Now by default."`
}

func (in TaskSelection) check() error {
	if in.TaskFilter == (TaskFilter{State: in.State}) && !in.All {
		return problem.InField(problem.Invalid, "all", "must be true to act on tasks with no handler, group or key")
	}
	return nil
}

// RetriedTasks says how many tasks got more attempts.
type RetriedTasks struct {
	Retried int64  `json:"retried"`
	Refused int64  `json:"refused" doc:"Those that the caller could not enqueue now, as when their handler is gone. They stay failed."`
	Refusal string `json:"refusal,omitempty" doc:"Why the first of those was refused."`
}

func (s *server) retryTasks(ctx context.Context, in struct{ Body TaskSelection }) (RetriedTasks, error) {
	if err := require(ctx, rbac.TaskAdd); err != nil {
		return RetriedTasks{}, err
	}
	if err := in.Body.check(); err != nil {
		return RetriedTasks{}, err
	}
	swept, err := s.Scheduler.RetryTasks(ctx, in.Body.parse(), in.Body.AsOf)
	retried := RetriedTasks{Retried: swept.Done, Refused: swept.Refused}
	if swept.Refusal != nil {
		retried.Refusal = swept.Refusal.Error()
	}
	return retried, err
}

// CancelledTasks says how many tasks were cancelled, or told to stop.
type CancelledTasks struct {
	Cancelled int64 `json:"cancelled"`
}

func (s *server) cancelTasks(ctx context.Context, in struct{ Body TaskSelection }) (CancelledTasks, error) {
	if err := in.Body.check(); err != nil {
		return CancelledTasks{}, err
	}
	cancelled, err := s.Scheduler.CancelTasks(ctx, in.Body.parse(), in.Body.AsOf)
	return CancelledTasks{cancelled.Done}, err
}
