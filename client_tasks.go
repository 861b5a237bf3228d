package belfry

import (
	"context"
	"database/sql"
	"reflect"
	"time"

	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/clienterr"
	"github.com/belfry/belfry/scheduler/job"
)

// Enqueue checks a task and stores it. It needs neither Redis nor a running node.
func (c *Client) Enqueue(ctx context.Context, task job.Task) (job.Enqueued, error) {
	enqueued, err := c.EnqueueMany(ctx, []job.Task{task})
	if err != nil {
		return job.Enqueued{}, err
	}
	return enqueued[0], nil
}

// EnqueueMany stores up to 10,000 tasks, all or none, and answers in their order.
func (c *Client) EnqueueMany(ctx context.Context, tasks []job.Task) ([]job.Enqueued, error) {
	return call(ctx, c, func(ctx context.Context) ([]job.Enqueued, error) {
		specs, err := specsOf(tasks)
		if err != nil || len(specs) == 0 {
			return nil, err
		}
		stored, err := c.scheduler.Enqueue(ctx, specs...)
		enqueued := make([]job.Enqueued, len(stored))
		for i, task := range stored {
			enqueued[i] = job.Enqueued{Execution: publicExecution(task.Execution), Existed: task.Existed}
		}
		return enqueued, err
	})
}

// EnqueueTx stores tasks in the caller's transaction, so that they run if and only if it commits.
// After an error, roll it back.
//
// Tx is a [*sql.Tx], a type that embeds one, or GORM's *gorm.DB within a transaction. It must be on
// Belfry's MySQL server, in any database, with the right to insert into belfry_task_arrivals.
//
// It returns the ids that the executions will have. That of a task with a key is empty, because only
// the commit decides whether another task holds the key: find it with [Client.Task].
func (c *Client) EnqueueTx(ctx context.Context, tx any, tasks ...job.Task) (ids []string, err error) {
	return call(ctx, c, func(ctx context.Context) ([]string, error) {
		inner, err := transactionIn(tx)
		if err != nil {
			return nil, err
		}
		specs, err := specsOf(tasks)
		if err != nil || len(specs) == 0 {
			return nil, err
		}
		stored, err := c.scheduler.EnqueueIn(ctx, inner, specs...)
		ids := make([]string, len(stored))
		for i, id := range stored {
			ids[i] = idText(id)
		}
		return ids, err
	})
}

// Task returns the task that holds a key.
func (c *Client) Task(ctx context.Context, key job.TaskKey) (job.Execution, error) {
	return c.onExecution(ctx, func(ctx context.Context) (scheduler.Execution, error) {
		return c.scheduler.TaskWithKey(ctx, scheduler.TaskKey(key))
	})
}

// CancelTask is [Client.Cancel] for the task that holds a key.
func (c *Client) CancelTask(ctx context.Context, key job.TaskKey) (job.Execution, error) {
	return c.onExecution(ctx, func(ctx context.Context) (scheduler.Execution, error) {
		return c.scheduler.CancelTask(ctx, scheduler.TaskKey(key))
	})
}

// RescheduleTask gives another time to the task that holds a key. If that has started, the error is [job.ErrConflict].
func (c *Client) RescheduleTask(ctx context.Context, key job.TaskKey, at time.Time) (job.Execution, error) {
	return c.onExecution(ctx, func(ctx context.Context) (scheduler.Execution, error) {
		return c.scheduler.RescheduleTask(ctx, scheduler.TaskKey(key), at)
	})
}

func specsOf(tasks []job.Task) ([]scheduler.TaskSpec, error) {
	var wrong problem.Fields
	specs := make([]scheduler.TaskSpec, len(tasks))
	for i, task := range tasks {
		values, err := task.Values()
		wrong.Nest(clienterr.TaskField(i, len(tasks), "params"), err)
		specs[i] = scheduler.TaskSpec{
			Handler: task.Handler, Params: values, Group: task.Group, At: task.At, Key: task.Key, KeyHold: task.KeyHold,
			MaxRetries: task.MaxRetries, RetryInterval: task.RetryInterval, Timeout: task.Timeout, Pool: task.Pool, Literal: !task.Placeholders,
		}
		if task.Replace {
			specs[i].OnConflict = scheduler.ReplaceTask
		}
		if task.ExponentialBackoff {
			specs[i].Backoff = scheduler.Exponential
		}
	}
	return specs, wrong.Err()
}

// transaction is what a *sql.Tx has, and a pool or a connection lacks.
type transaction interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	Commit() error
	Rollback() error
}

// transactionIn refuses anything else, since its statement would commit at once and the task
// would outlive the caller's rollback.
func transactionIn(tx any) (transaction, error) {
	if given := reflect.ValueOf(tx); !given.IsValid() || given.Kind() == reflect.Pointer && given.IsNil() {
		return nil, problem.InField(problem.Invalid, "tx", "is nil: pass a transaction, or use Enqueue")
	}
	switch tx := tx.(type) {
	case *gorm.DB:
		if tx.Statement != nil {
			if _, begun := tx.Statement.ConnPool.(gorm.TxCommitter); begun {
				return transactionIn(tx.Statement.ConnPool)
			}
		}
	case *gorm.PreparedStmtTX: // It would keep a prepared statement for each size of batch.
		return transactionIn(tx.Tx)
	case transaction:
		return tx, nil
	}
	return nil, problem.InField(problem.Invalid, "tx", "is a %s that is not a transaction: pass what Begin or Transaction gave you, or use Enqueue", reflect.TypeOf(tx).String())
}
