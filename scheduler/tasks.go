package scheduler

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/scheduler/internal/queue"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/params"
)

// TaskSpec asks for a task: one execution of a handler, with no job. A zero field takes its default.
type TaskSpec struct {
	Handler string
	Params  params.Values
	Literal bool // The params are sent as they are written, with no placeholder filled in.
	Group   string
	At      time.Time // It starts no sooner than this.

	Key        string // Of the tasks of one group and handler that have a key, only one runs while the key holds.
	OnConflict OnConflict
	KeyHold    time.Duration // How long the key holds after the task has ended.

	MaxRetries    int
	RetryInterval time.Duration
	Backoff       Backoff
	Timeout       time.Duration
	Pool          string
}

// OnConflict says what becomes of a waiting task when another is enqueued with its key.
type OnConflict string

// The choices. Neither touches a task that has started.
const (
	KeepTask    OnConflict = "keep"
	ReplaceTask OnConflict = "replace"
)

// The limits and defaults of tasks.
const (
	TaskBatchLimit = 10_000
	TaskKeyLimit   = 255 // In bytes.
	DefaultKeyHold = 24 * time.Hour
)

// TaskDetails is what a task has that other executions get from their job.
type TaskDetails struct {
	Key           string
	MaxRetries    int
	RetryInterval time.Duration
	Backoff       Backoff
	Timeout       time.Duration
	Pool          string
}

// Enqueued is the task that stands for a request.
type Enqueued struct {
	// Execution has no status if it is of a task whose key has outlasted its history.
	Execution
	// Existed is set if a task had the key already. That one was kept, or was replaced under its id.
	Existed bool
}

// Enqueue stores all of the tasks or none. It needs neither Redis nor a running node.
func (s *Scheduler) Enqueue(ctx context.Context, specs ...TaskSpec) ([]Enqueued, error) {
	return s.enqueueTasks(ctx, specs)
}

// enqueueTasks is Enqueue, with entries for the audit trail that are stored together with the tasks.
func (s *Scheduler) enqueueTasks(ctx context.Context, specs []TaskSpec, entries ...audit.Entry) ([]Enqueued, error) {
	batch, err := s.openTaskBatch(ctx, specs)
	if err != nil || len(specs) == 0 {
		return nil, err
	}
	// Checking long texts can take many seconds. In the transaction, that would stop all other writes to the
	// embedded store, and MySQL would drop the connection for its silence.
	tasks, err := s.newTaskChecker(ctx, s.store.Session(ctx), batch.handlers).checkTasks(ctx, batch)
	if err != nil {
		return nil, err
	}
	var rows []store.Execution
	var admitted []queue.Admitted
	var details map[ID]*TaskDetails
	err = s.store.Transact(ctx, func(session *store.Session) (err error) {
		if err := session.Audit(ctx, entries...); err != nil {
			return err
		}
		admitted, err = s.node.Queue.AdmitTasks(session, queue.Admission{Direct: tasks, Now: s.taskTime()})
		if err != nil {
			return err
		}
		rows = make([]store.Execution, len(admitted))
		for i := range admitted {
			rows[i] = *admitted[i].Execution
		}
		details, err = taskDetails(session, rows...)
		return err
	})
	if err != nil {
		return nil, err
	}
	s.announceTasks(ctx)
	// The tasks are stored, so a caller who has given up meanwhile must not be told that they are not.
	executions, err := s.readerFor(context.WithoutCancel(ctx)).executions(rows)
	enqueued := make([]Enqueued, len(executions))
	for i, e := range executions {
		e.Task = details[e.ID]
		enqueued[i] = Enqueued{Execution: e, Existed: admitted[i].Existed}
	}
	return enqueued, err
}

// Execer is an open transaction on the MySQL server that has Belfry's database.
type Execer interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

// EnqueueIn stores tasks in the caller's transaction, so that they run if and only if that commits. After an
// error the caller must roll back. The id of a task with a key is 0, since only the commit decides which task has the key.
func (s *Scheduler) EnqueueIn(ctx context.Context, tx Execer, specs ...TaskSpec) ([]ID, error) {
	if !s.store.SharesTransactions() {
		return nil, problem.New(problem.Invalid, "a task can share a transaction only on MySQL, and this installation uses the embedded stores")
	}
	batch, err := s.openTaskBatch(ctx, specs)
	if err != nil {
		return nil, err
	}
	tasks, err := s.checkWithRecentLimits(ctx, batch)
	if err != nil {
		return nil, err
	}
	if err := s.confirmKey(ctx, tasks); err != nil {
		return nil, err
	}
	inserts, err := store.ArrivalInserts(batch.database, tasks)
	if err != nil {
		return nil, err
	}
	for _, insert := range inserts {
		if _, err := tx.ExecContext(ctx, insert); err != nil {
			return nil, stores.ExplainInsertInto(batch.database, "belfry_task_arrivals", err)
		}
	}
	return store.IDsOf(tasks, func(task *store.NewTask) ID {
		if task.Key != "" {
			return 0
		}
		return task.ExecutionID
	}), nil
}

// admitIfArrived moves a task to the queue if its transaction has committed and no node has got to it
// yet. After that, it is in history or has not been committed.
func (s *Scheduler) admitIfArrived(ctx context.Context, id ID) error {
	if !id.MayBeTask() || s.config.ReadOnly {
		return nil
	}
	arrived, err := s.store.Session(ctx).HasArrived(id)
	if err != nil || !arrived {
		return err
	}
	defer s.announceTasks(ctx)
	return s.store.Transact(ctx, func(session *store.Session) error {
		tasks, err := session.TakeArrivals([]ID{id})
		if err != nil {
			return err
		}
		_, err = s.node.Queue.AdmitTasks(session, queue.Admission{Arrived: tasks, Now: s.taskTime()})
		return err
	})
}

// taskDetails describes those of the executions that are tasks, by their ids.
func taskDetails(session *store.Session, executions ...store.Execution) (map[ID]*TaskDetails, error) {
	tasks, err := session.TasksOf(executions...)
	if err != nil {
		return nil, err
	}
	var pools []store.Pool
	details := make(map[ID]*TaskDetails, len(tasks))
	for id, task := range tasks {
		rules, _ := task.Policy.Rules() // What can be read of a newer policy is good enough to show.
		details[id] = &TaskDetails{
			Key: task.Key, MaxRetries: rules.MaxRetries, RetryInterval: span(rules.RetryInterval), Backoff: backoff(rules.Exponential),
			Timeout: span(rules.Timeout),
		}
		if task.PoolID != 0 && pools == nil {
			if pools, err = session.Pools(); err != nil {
				return nil, err
			}
		}
		if at := slices.IndexFunc(pools, func(pool store.Pool) bool { return pool.ID == task.PoolID }); at >= 0 {
			details[id].Pool = pools[at].Name
		}
	}
	return details, nil
}
