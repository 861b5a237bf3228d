package scheduler_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
)

func TestAHandlerGetsItsShareOfSlotsBehindAnothersFlood(t *testing.T) {
	c := newCluster(t)
	finish := make(chan struct{})
	flood := handler("flood", func(ctx context.Context) error {
		select {
		case <-finish:
		case <-ctx.Done():
		}
		return nil
	})
	n := c.start(scheduler.Config{Concurrency: 8}, flood, blocks)
	running := func(handler string) (count int64) {
		c.ok(c.stores.DB.Table("belfry_queue").Where("owner <> '' AND need = ?", handler).Count(&count).Error)
		return count
	}
	n.addTasks(100, scheduler.TaskSpec{Handler: "flood"})
	c.eventually("the flood has every slot for tasks", func() bool { return running("flood") == 4 })
	n.addTasks(10, scheduler.TaskSpec{Handler: "blocks"})
	time.Sleep(300 * time.Millisecond) // While a line drains, the taker looks for new lines only every 200 ms.
	// They end one at a time, since a slot that comes free in the middle of a look can go to either handler.
	for ended := range int64(6) {
		finish <- struct{}{}
		c.eventually("the slot is taken again", func() bool {
			return c.rows("belfry_queue") == 110-ended-1 && running("blocks")+running("flood") == 4
		})
	}
	c.eventually("the handlers have two slots each", func() bool { return running("blocks") == 2 && running("flood") == 2 })
}

func TestATaskThatEveryNodeRefusesSaysSoAndOpensAnIncident(t *testing.T) {
	w := newWarp(t, "2030-01-01 00:30:00")
	send := func(context.Context, letter) error { return nil }
	n := w.start(job.NewHandler("post", "", send, job.Check(func(l letter) error {
		if l.Text == "far" {
			return errors.New("is not allowed here")
		}
		return nil
	})))
	client, kind := w.idle(defaults), store.TaskKindID("default", "post")
	refused := client.addTask(post("far"))
	same(w.cluster, "a task behind it", n.outcome(client.addTask(post("near")).ID).Status, scheduler.Success)
	n.waitsFor(refused.Execution, scheduler.ForHandler)

	incidentsAfterAWhile := func(want int) func() bool {
		return func() bool {
			w.to(n.Now().Add(31 * time.Second))
			return len(n.incidents(kind)) == want
		}
	}
	w.eventually("an incident opens", incidentsAfterAWhile(1))
	n.release(refused.Execution)
	w.eventually("the incident ends", incidentsAfterAWhile(0))
}
