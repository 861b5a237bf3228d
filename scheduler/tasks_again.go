package scheduler

import (
	"context"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// runTaskAgain enqueues a new task with an earlier one's params and settings, and no key.
func (s *Scheduler) runTaskAgain(ctx context.Context, earlier *store.Execution) (Execution, error) {
	if err := requireAddTasks(ctx, earlier); err != nil {
		return Execution{}, err
	}
	specs, err := s.specsOf(s.store.Session(ctx), *earlier)
	if err != nil {
		return Execution{}, err
	}
	enqueued, err := s.enqueueTasks(ctx, specs, executionEntry("task.run_again", earlier))
	if err != nil {
		return Execution{}, err
	}
	return enqueued[0].Execution, nil
}

// specsOf gives requests for tasks like some stored ones, with their secrets, for at once and with no keys.
func (s *Scheduler) specsOf(session *store.Session, executions ...store.Execution) ([]TaskSpec, error) {
	tasks, err := session.TasksOf(executions...)
	if err != nil {
		return nil, err
	}
	details, err := taskDetails(session, executions...)
	if err != nil {
		return nil, err
	}
	specs := make([]TaskSpec, len(executions))
	for i, x := range executions {
		values, err := s.values(x.Handler, x.Params, tasks[x.ID].Secrets)
		if err != nil {
			return nil, err
		}
		d := details[x.ID]
		specs[i] = TaskSpec{
			Handler: x.Handler, Params: values, Group: x.JobGroup,
			MaxRetries: d.MaxRetries, RetryInterval: d.RetryInterval, Backoff: d.Backoff, Timeout: d.Timeout, Pool: d.Pool,
		}
	}
	return specs, nil
}

// retryTask gives a task that failed or was cancelled more attempts under its id.
func (s *Scheduler) retryTask(ctx context.Context, task *store.Execution) (Execution, error) {
	if err := requireAddTasks(ctx, task); err != nil {
		return Execution{}, err
	}
	handlers, err := s.taskHandlers(ctx, task.Handler)
	if err != nil {
		return Execution{}, err
	}
	err = s.store.Transact(ctx, func(session *store.Session) error {
		if err := session.Audit(ctx, executionEntry("task.retry", task)); err != nil {
			return err
		}
		retried, err := s.retryTasks(ctx, session, handlers, []store.Execution{*task})
		if err == nil && len(retried) == 0 {
			return problem.New(problem.Conflict, "only a task that failed or was cancelled can be retried")
		}
		return err
	})
	if err != nil {
		return Execution{}, err
	}
	s.announceTasks(ctx)
	return s.Execution(ctx, task.ID)
}

// retryTasks retries those of some tasks that failed or were cancelled, and returns their ids. It refuses all if the
// caller could not enqueue one of them now, as when its group's limit has been narrowed. It ends the caller's writes.
func (s *Scheduler) retryTasks(ctx context.Context, session *store.Session, handlers handlerSet, tasks []store.Execution) ([]ID, error) {
	specs, err := s.specsOf(session, tasks...)
	if err != nil {
		return nil, err
	}
	checker := s.newTaskChecker(ctx, session, handlers)
	for _, spec := range specs {
		if _, err := checker.checkTask(spec); err != nil {
			return nil, err
		}
	}
	return s.node.Queue.RetryTasks(session, store.IDsOf(tasks, func(x store.Execution) ID { return x.ID }))
}
