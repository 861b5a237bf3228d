package scheduler

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/definition"
	"github.com/belfry/belfry/scheduler/internal/queue"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// TaskKey names the task that has a key. An empty group is the default one.
type TaskKey struct{ Group, Handler, Key string }

// TaskWithKey returns the task that has a key, as long as the key holds and history has the task.
func (s *Scheduler) TaskWithKey(ctx context.Context, name TaskKey) (Execution, error) {
	return s.withKeyedTask(ctx, name, func(*store.Session, *store.Execution) error { return nil })
}

// CancelTask is Cancel for the task that has a key. Cancelling it again does nothing.
func (s *Scheduler) CancelTask(ctx context.Context, name TaskKey) (Execution, error) {
	task, err := s.withKeyedTask(ctx, name, func(session *store.Session, task *store.Execution) error {
		queued, err := session.LockQueueRows([]store.QueueKey{store.QueueKeyOfTask(task.JobID, task.ID)})
		switch {
		case err != nil || task.Status == Cancelled:
			return err
		case len(queued) == 0:
			return problem.New(problem.Conflict, "that execution has already finished")
		}
		if err := session.Audit(ctx, executionEntry("execution.cancel", task)); err != nil {
			return err
		}
		return s.node.Queue.Cancel(session, queued)
	})
	if err == nil && task.Status == Running {
		s.node.Cluster.Notices.Holds.Send(ctx)
	}
	return task, err
}

// RescheduleTask gives the task that has a key another time, unless it has started. The zero time is now.
func (s *Scheduler) RescheduleTask(ctx context.Context, name TaskKey, at time.Time) (Execution, error) {
	var wrong problem.Fields
	newTime := checkTaskTime(&wrong, at, instant(s.taskTime()))
	if err := wrong.Err(); err != nil {
		return Execution{}, err
	}
	return s.withKeyedTask(ctx, name, func(session *store.Session, task *store.Execution) error {
		queued, err := session.LockQueueRows([]store.QueueKey{store.QueueKeyOfTask(task.JobID, task.ID)})
		if err != nil {
			return err
		}
		works, err := session.WithExecutions(queued)
		switch {
		case err != nil:
			return err
		case len(works) == 0:
			return problem.New(problem.Conflict, "that execution has already finished")
		case works[0].Execution.Attempt > 0:
			return problem.New(problem.Conflict, "that task has already started")
		}
		if err := session.Audit(ctx, executionEntry("task.reschedule", task)); err != nil {
			return err
		}
		session.AfterCommit(s.node.Queue.WakeTakers)
		now := s.taskTime()
		return session.MoveTask(works[0].QueueKey, cmp.Or(newTime, now), max(newTime, now))
	})
}

// withKeyedTask acts on a task while its key is locked, and returns the task as that leaves it. A task
// whose transaction has only just committed is found too.
func (s *Scheduler) withKeyedTask(ctx context.Context, name TaskKey, act func(*store.Session, *store.Execution) error) (Execution, error) {
	if err := s.writable(); err != nil {
		return Execution{}, err
	}
	var wrong problem.Fields
	group, key := cmp.Or(strings.TrimSpace(name.Group), definition.DefaultGroup), tidyTaskKey(&wrong, name.Key)
	handler := strings.TrimSpace(name.Handler)
	if handler == "" {
		wrong.Add("handler", "is required")
	}
	if err := cmp.Or(wrong.Err(), requireTarget(s.store.Session(ctx), group)); err != nil {
		return Execution{}, err
	}
	handlers, err := s.taskHandlers(ctx, handler)
	if err != nil {
		return Execution{}, err
	}
	var task *store.Execution
	err = s.store.Transact(ctx, func(session *store.Session) error {
		now := s.taskTime()
		if _, err := s.node.Queue.AdmitTasks(session, queue.Admission{Keys: []string{key}, Now: now}); err != nil {
			return err
		}
		task, err = lockKeyedTask(session, kindsOf(group, handler, handlers), key, now)
		if err != nil || task == nil {
			return err
		}
		return act(session, task)
	})
	s.announceTasks(ctx)
	if err != nil {
		return Execution{}, err
	}
	if task == nil {
		return Execution{}, problem.New(problem.NotFound, "no task of %.128q in the group %.128q has the key %q", handler, group, key)
	}
	return s.Execution(ctx, task.ID)
}

// lockKeyedTask returns the task of the first of the kinds in which a key holds, or nil.
func lockKeyedTask(session *store.Session, kinds []ID, key string, now int64) (*store.Execution, error) {
	for _, kindID := range kinds {
		rows, err := session.LockTaskKeys(store.KeyName{KindID: kindID, Key: key})
		if err != nil {
			return nil, err
		}
		holders, err := session.HoldersOf(rows)
		if err != nil {
			return nil, err
		}
		for _, task := range holders {
			if rows[0].HoldsUntil(task) > now {
				return task, nil
			}
		}
	}
	return nil, nil
}

// forgetTaskKeys deletes the keys that no longer hold.
func (s *Scheduler) forgetTaskKeys(ctx context.Context) error {
	now := s.clock.Millis()
	for more := true; more; {
		err := s.store.Transact(ctx, func(session *store.Session) (err error) {
			more, err = session.ForgetTaskKeys(now)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
