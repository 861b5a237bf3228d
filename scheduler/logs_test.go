package scheduler_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
)

// awaitWholeLog waits for the lines that a first attempt's outcome did not wait for.
func (n node) awaitWholeLog(id scheduler.ID) {
	n.Helper()
	n.eventually("the log is complete", func() bool {
		incomplete, err := n.LogIncomplete(n.ctx, id, 1)
		n.ok(err)
		return !incomplete
	})
}

func TestAJobFinishesWhenTheLogTableTakesNothing(t *testing.T) {
	c := newCluster(t)
	n := c.start(defaults, handler("logs", func(ctx context.Context) error {
		job.From(ctx).Log.Info("hello")
		job.From(ctx).Progress(1, 1)
		return nil
	}))
	c.ok(c.stores.DB.Exec("DROP TABLE belfry_log_lines").Error)
	e := n.reaches(n.runNow(n.create(define("job", "logs", manual)).ID).ID, scheduler.Success)
	n.await(e.ID, "the progress shows, and the log is noted as incomplete", func(e scheduler.Execution) bool {
		incomplete, err := n.LogIncomplete(c.ctx, e.ID, 1)
		c.ok(err)
		return incomplete && e.ProgressDone == 1
	})
}

func TestATimeoutEndsHandlersThatLogFlatOut(t *testing.T) {
	c := newCluster(t)
	n := c.start(defaults, handler("floods", func(ctx context.Context) error {
		for line := strings.Repeat("x", 8<<10); ctx.Err() == nil; {
			job.From(ctx).Log.Info(line)
		}
		job.From(ctx).Log.Info("last words")
		return nil
	}))
	var started []scheduler.Execution
	for i := range 6 {
		flood := define(fmt.Sprint("flood ", i), "floods", manual, func(d *scheduler.Definition) { d.Timeout = time.Second })
		started = append(started, n.runNow(n.create(flood).ID))
	}
	for _, e := range started {
		same(c, "the error", n.reaches(e.ID, scheduler.Failed).Error, "timed out after 1s")
		n.eventually("the log's end has arrived", func() bool {
			last, err := n.Logs(c.ctx, scheduler.LogQuery{ExecutionID: e.ID, Attempt: 1, FromEnd: true, Limit: 1})
			c.ok(err)
			return len(last) == 1 && last[0].Text == "last words"
		})
	}
}

func TestTheTailOfALogGivesEachLineOnceEvenIfItCameLate(t *testing.T) {
	c := newCluster(t)
	begin := make(chan struct{})
	n := c.start(defaults, handler("logs", func(ctx context.Context) error {
		select {
		case <-begin:
		case <-ctx.Done():
		}
		job.From(ctx).Log.Info("one")
		job.From(ctx).Log.Info("two")
		return failsUntil(2)(ctx)
	}))
	id := n.runNow(n.create(define("job", "logs", manual, retries(1, time.Second))).ID).ID
	var cursor, read string
	tail := func() string {
		list, err := n.WholeLog(c.ctx, id, 3, cursor)
		c.ok(err)
		if cursor = list.Tail; cursor == "" {
			t.Fatal("there is no tail")
		}
		for _, line := range list.Items {
			read += fmt.Sprint(line.Attempt, line.Text, " ")
		}
		return read
	}
	same(c, "before the first line", tail(), "")
	close(begin)
	c.eventually("both attempts are read", func() bool { return len(strings.Fields(tail())) >= 4 })
	c.ok(c.stores.DB.Exec("INSERT INTO belfry_log_lines VALUES (?, 1, 3, 1, 0, 'late')", id).Error)
	tail()
	same(c, "the lines", tail(), "1one 1two 2one 2two 1late ")
}
