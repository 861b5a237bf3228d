//go:build integration

package scheduler_test

import (
	"context"
	"testing"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
)

func TestAnOutcomeDoesNotWaitForALockedLogTable(t *testing.T) {
	c := newCluster(t)
	n := c.start(defaults, handler("logs", func(ctx context.Context) error {
		job.From(ctx).Log.Info("hello")
		return nil
	}))
	pool, err := c.stores.DB.DB()
	c.ok(err)
	locker, err := pool.Conn(c.ctx)
	c.ok(err)
	defer locker.Close()
	_, err = locker.ExecContext(c.ctx, "LOCK TABLES belfry_log_lines WRITE")
	c.ok(err)

	e := n.runNow(n.create(define("job", "logs", manual)).ID)
	n.await(e.ID, "it has succeeded with its log incomplete", func(e scheduler.Execution) bool {
		c.ok(locker.PingContext(c.ctx)) // The server drops a silent connection, and its lock with it.
		incomplete, err := n.LogIncomplete(c.ctx, e.ID, 1)
		c.ok(err)
		return e.Status == scheduler.Success && incomplete
	})
	_, err = locker.ExecContext(c.ctx, "UNLOCK TABLES")
	c.ok(err)

	n.awaitWholeLog(e.ID)
	lines, err := n.Logs(c.ctx, scheduler.LogQuery{ExecutionID: e.ID, Attempt: 1})
	c.ok(err)
	same(c, "lines", len(lines), 1)
}
