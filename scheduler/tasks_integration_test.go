//go:build integration

package scheduler_test

import (
	"database/sql"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
)

func (n node) addTasksUncommitted(specs ...scheduler.TaskSpec) (*sql.Tx, []scheduler.ID) {
	n.Helper()
	pool, err := n.stores.DB.DB()
	n.ok(err)
	tx, err := pool.BeginTx(n.Context(), nil)
	n.ok(err)
	ids, err := n.EnqueueIn(n.ctx, tx, specs...)
	n.ok(err)
	return tx, ids
}

func (n node) commitTasks(specs ...scheduler.TaskSpec) []scheduler.ID {
	n.Helper()
	tx, ids := n.addTasksUncommitted(specs...)
	n.ok(tx.Commit())
	return ids
}

func TestAnOpenTransactionHoldsUpNoTaskEvenWithItsKey(t *testing.T) {
	c := newCluster(t)
	box := &postbox{}
	n := c.start(defaults, box.handler())
	open, _ := n.addTasksUncommitted(postLater("open", "k", ""))
	undone, undoneIDs := n.addTasksUncommitted(post("undone"))
	n.commitTasks(postLater("quick 😀 \\ '", "k", ""))
	n.runKeyedNow("k")
	c.ok(undone.Rollback())
	c.ok(open.Commit())
	n.outcome(n.commitTasks(post("last"))[0])
	c.eventually("nothing is left", func() bool { return c.rows("belfry_task_arrivals")+c.rows("belfry_queue") == 0 })
	same(c, "delivered", box.delivered(), "quick 😀 \\ ' last")
	_, err := n.Execution(c.ctx, undoneIDs[0])
	c.refused(err, problem.NotFound, "no execution")
}

func TestCommittedTasksAreFoundInTheirOrderBeforeAnyNodeHasSeenThem(t *testing.T) {
	c := newCluster(t)
	n := c.idle(defaults, new(postbox).handler())
	n.commitTasks(postLater("first", "kept", ""), postLater("first", "replaced", ""))
	n.commitTasks(postLater("second", "replaced", scheduler.ReplaceTask))
	same(c, "kept", n.addTask(postLater("second", "kept", "")).Params["text"], "first")
	replaced, err := n.TaskWithKey(c.ctx, postKey("replaced"))
	c.ok(err)
	same(c, "replaced", replaced.Params["text"], "second")
	cancelled, err := n.Cancel(c.ctx, n.commitTasks(post(""))[0])
	c.ok(err)
	same(c, "cancelled by its id", cancelled.Status, scheduler.Cancelled)
	same(c, "arrivals", c.rows("belfry_task_arrivals"), 0)
}

func TestTwoNodesRunEachCommittedTaskOnce(t *testing.T) {
	c := newCluster(t)
	box := &postbox{}
	c.start(defaults, box.handler())
	c.start(defaults, box.handler())
	pool, err := c.stores.DB.DB()
	c.ok(err)
	var producers sync.WaitGroup
	for producer := range 4 {
		client := c.idle(defaults)
		producers.Go(func() {
			for round := range 10 {
				var specs []scheduler.TaskSpec
				for i := range 20 {
					shared := post(fmt.Sprint("shared-", round, "-", i))
					shared.Key = fmt.Sprint(round, "-", i)
					specs = append(specs, shared, post(fmt.Sprint(producer, "-", round, "-", i)))
				}
				if _, err := client.EnqueueIn(c.ctx, pool, specs...); err != nil {
					t.Error(err)
				}
			}
		})
	}
	producers.Wait()
	c.eventually("nothing is left", func() bool { return c.rows("belfry_task_arrivals")+c.rows("belfry_queue") == 0 })
	letters, distinct := strings.Fields(box.delivered()), map[string]bool{}
	for _, text := range letters {
		distinct[text] = true
	}
	same(c, "calls and distinct calls", fmt.Sprint(len(letters), len(distinct)), "1000 1000")
}
