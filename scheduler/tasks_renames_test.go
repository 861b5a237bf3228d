package scheduler_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
)

func TestAKeyHoldsThroughItsHandlersRenaming(t *testing.T) {
	c := newCluster(t)
	first := c.idle(defaults, new(postbox).handler()).addTask(postLater("first", "k", ""))
	n := c.start(defaults, job.NewHandler("mail", "", func(ctx context.Context, l letter) error {
		job.From(ctx).SetResult(l.Text)
		return nil
	}, job.Formerly("post")))
	for _, onConflict := range []scheduler.OnConflict{scheduler.KeepTask, scheduler.ReplaceTask} {
		again := n.addTask(postLater(string(onConflict), "k", onConflict))
		same(c, string(onConflict), fmt.Sprint(again.ID, again.Existed), fmt.Sprint(first.ID, true))
	}
	same(c, "what ran", n.runKeyedNow("k").Result, "replace")
	same(c, "held after it ran", n.addTask(postLater("late", "k", "")).Existed, true)
	same(c, "the handler of a new key", n.addTask(postLater("other", "other", "")).Handler, "mail")
}
