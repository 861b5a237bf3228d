package scheduler_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/schedule"
)

func TestClearingCutsARangeAtTheEndsOfThePeriod(t *testing.T) {
	w := newWarp(t, "2030-01-01 00:00:00")
	c, n := w.cluster, w.start(noop)
	jobs := []scheduler.Job{
		n.enabled(define("cron", "noop", cron("0 * * * *", ""))),
		n.enabled(define("rate", "noop", schedule.Spec{Kind: schedule.Rate, Every: time.Hour})),
	}
	n.stop()
	w.to(utc("2030-01-01 20:30:00"))
	n = w.start(noop)
	for _, j := range jobs {
		c.eventually("the outage is recorded", func() bool { return len(n.history(j.ID)) == 1 && n.history(j.ID)[0].Count == 20 })
		for _, step := range []struct{ from, to, left string }{
			{"05:00", "08:00", " 1-4:4 8-20:13"},
			{"00:00", "02:30", " 3-4:2 8-20:13"},
			{"18:30", "23:00", " 3-4:2 8-18:11"},
			{"10:10", "10:20", " 3-4:2 8-10:3 11-18:8"},
		} {
			filter := scheduler.ExecutionFilter{JobID: j.ID, From: utc("2030-01-01 " + step.from + ":00"), To: utc("2030-01-01 " + step.to + ":00")}
			counted, err := n.CountClearable(c.ctx, filter)
			c.ok(err)
			same(c, "counted", int(counted), len(n.listed(filter)))
			_, err = n.ClearExecutions(c.ctx, filter)
			c.ok(err)
			var left string
			for _, e := range n.history(j.ID) {
				left += fmt.Sprintf(" %d-%d:%d", e.ScheduledAt.UTC().Hour(), e.LastScheduledAt.UTC().Hour(), e.Count)
			}
			same(c, j.Name+" after clearing from "+step.from, left, step.left)
			same(c, "still listed", len(n.listed(filter)), 0)
		}
	}
}

func TestClearingSparesWhatFinishedAfterItWasCounted(t *testing.T) {
	w := newWarp(t, "2030-01-01 00:00:00")
	c, n := w.cluster, w.start(blocks)
	running := n.reaches(n.runNow(n.create(define("job", "blocks", manual)).ID).ID, scheduler.Running)
	filter := scheduler.ExecutionFilter{JobID: running.JobID, FinishedBy: n.Now()}
	w.to(utc("2030-01-01 00:00:02"))
	_, err := n.Cancel(c.ctx, running.ID)
	c.ok(err)
	n.outcome(running.ID)
	cleared, err := n.ClearExecutions(c.ctx, filter)
	c.ok(err)
	same(c, "cleared", cleared, 0)
}
