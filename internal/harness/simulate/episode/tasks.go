package episode

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/belfry/belfry/scheduler"
)

// task is one that an application asked for, and what the application was told.
type task struct {
	spec scheduler.TaskSpec
	// accepted is set if a call for it succeeded, and rolledBack if its transaction was given up.
	accepted, rolledBack bool
}

func (w *world) enqueueUntilCalm() {
	longestCalm := pick(w, 2*time.Second, 6*time.Second, time.Hour)
	for sleep(w.storm, w.between(longestCalm/20, longestCalm)) {
		serial := len(w.tasks)
		t := &task{spec: scheduler.TaskSpec{
			Handler: w.drawHandler(), Params: w.drawParams(serial), Pool: pick(w, "", "", checkedPool),
			At: pick(w, time.Time{}, w.redis.now().Add(2*time.Second)), MaxRetries: pick(w, 0, mostRetries), RetryInterval: time.Second,
		}}
		w.tasks = append(w.tasks, t)
		enqueue := pick(w, w.enqueueOnce, w.enqueueWithKey, w.enqueueInTransaction)
		w.requests.Go(func() { enqueue(t, fmt.Sprint("task-", serial)) })
	}
}

func (w *world) enqueueOnce(t *task, name string) {
	if w.throughNode("enqueues "+name, func(ctx context.Context, n *node) error { return errorOf(n.Enqueue(ctx, t.spec)) }) {
		t.accepted = true
	}
}

// enqueueWithKey asks several times, as an application does that is unsure of the answer, and may then move or cancel the task.
func (w *world) enqueueWithKey(t *task, name string) {
	t.spec.Key, t.spec.KeyHold, t.spec.OnConflict = name, time.Hour, pick(w, scheduler.KeepTask, scheduler.ReplaceTask)
	for range 3 {
		w.enqueueOnce(t, name)
		time.Sleep(w.between(time.Millisecond, 2*time.Second))
	}
	key := scheduler.TaskKey{Handler: t.spec.Handler, Key: name}
	switch pick(w, "cancel", "reschedule", "leave", "leave") {
	case "cancel":
		w.throughNode("cancels "+name, func(ctx context.Context, n *node) error { return errorOf(n.CancelTask(ctx, key)) })
	case "reschedule":
		w.throughNode("reschedules "+name, func(ctx context.Context, n *node) error {
			return errorOf(n.RescheduleTask(ctx, key, n.Now().Add(time.Second)))
		})
	}
}

var errChangedMind = errors.New("the application rolled back")

func (w *world) enqueueInTransaction(t *task, name string) {
	t.rolledBack = w.chance(0.2)
	t.accepted = w.throughNode("enqueues "+name+" in a transaction", func(ctx context.Context, n *node) error {
		return errorOf(n.EnqueueIn(ctx, application{n.pool, t.rolledBack}, t.spec))
	})
}

// application opens its transaction only for the task's statement. The simulated database has one lock,
// so a transaction that was open before would hold up the writes with which the node checks the task.
type application struct {
	pool      *sql.DB
	rollsBack bool
}

func (a application) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	tx, err := a.pool.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer tx.Rollback()
	result, err := tx.ExecContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	if a.rollsBack {
		return nil, errChangedMind
	}
	return result, tx.Commit()
}
