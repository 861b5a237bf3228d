package scheduler_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/belfry/belfry/scheduler"
)

func TestATaskThatIsRetriedWhileHistoryIsClearedStillRuns(t *testing.T) {
	c := newCluster(t)
	box := &postbox{}
	n := c.idle(defaults, box.handler())
	retried, other := n.addTask(post("retried")), n.addTask(post("other"))
	_, err := n.CancelTasks(c.ctx, scheduler.TaskFilter{}, time.Time{})
	c.ok(err)
	retry := sync.OnceFunc(func() {
		_, err := n.Resume(c.asAdmin(), retried.ID, nil)
		c.ok(err)
	})
	c.ok(c.stores.DB.Callback().Query().After("gorm:query").Register("retry once listed", func(query *gorm.DB) {
		if strings.Contains(query.Statement.SQL.String(), "status NOT IN") {
			retry()
		}
	}))
	_, err = n.ClearExecutions(c.ctx, scheduler.ExecutionFilter{})
	c.ok(err)

	same(c, "executions", c.rows("belfry_executions"), 1)
	same(c, "the outcome", c.start(defaults, box.handler()).outcome(retried.ID).Status, scheduler.Success)
	same(c, "queue rows of the other", c.rowsOf("belfry_queue", other.ID), 0)
	same(c, "delivered", box.delivered(), "retried")
}

func TestATasksRetentionCountsFromItsEnd(t *testing.T) {
	c := newCluster(t)
	n := c.start(scheduler.Config{Retention: time.Hour, KeepLatest: 1}, new(postbox).handler())
	endedLongAgo, justEnded := n.outcome(n.addTask(post("")).ID), n.outcome(n.addTask(post("")).ID)
	n.outcome(n.addTask(post("the latest")).ID)
	longAgo := n.Now().Add(-2 * time.Hour).UnixMilli()
	c.ok(c.stores.DB.Exec("UPDATE belfry_executions SET listed_at = ?, scheduled_at = ?, last_scheduled_at = ? WHERE id IN (?, ?)",
		longAgo, longAgo, longAgo, endedLongAgo.ID, justEnded.ID).Error)
	c.ok(c.stores.DB.Exec("UPDATE belfry_executions SET finished_at = ? WHERE id = ?", longAgo, endedLongAgo.ID).Error)

	n.prune()
	var kept []scheduler.ID
	c.ok(c.stores.DB.Table("belfry_executions").Where("listed_at = ?", longAgo).Pluck("id", &kept).Error)
	same(c, "tasks kept", len(kept), 1)
	same(c, "the task kept", kept[0], justEnded.ID)
}
