//go:build integration

package faulttest

import (
	"slices"
	"testing"
	"time"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
)

func queued(most int) func(*scheduler.Definition) {
	return func(d *scheduler.Definition) { d.Overlap, d.MaxWaiting = scheduler.Queue, most }
}

func firesAll(d *scheduler.Definition) { d.Misfire = scheduler.FireAll }

// backfill starts one of some seconds long before a job that is due every second existed.
func (c *cluster) backfill(j scheduler.Job, seconds, parallel int) {
	c.Helper()
	from := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	request := scheduler.BackfillRequest{From: from, To: from.Add(time.Duration(seconds-1) * time.Second), Parallel: parallel}
	_, err := c.desk().StartBackfill(c.ctx, j.ID, request, &seconds)
	c.ok(err)
}

// checkOrder holds the calls of a job under queue to the order of their due times, and those of any
// backfill that runs one at a time to theirs.
func (c *cluster) checkOrder(j scheduler.Job, history []scheduler.Execution) {
	latest := map[bool]call{} // In a backfill, and outside one.
	for _, seen := range c.witness.calls(j.Name) {
		i := slices.IndexFunc(history, func(e scheduler.Execution) bool { return e.ID.String() == seen.id })
		if i < 0 || seen.attempt > len(history[i].Attempts) || c.wasFrozen(history[i].Attempts[seen.attempt-1], seen) {
			continue
		}
		inBackfill := history[i].Trigger == job.TriggerBackfill
		if j.Overlap != scheduler.Queue && (!inBackfill || j.Overlap == scheduler.Allow) {
			continue
		}
		if seen.due.Before(latest[inBackfill].due) {
			c.Errorf("%s: %v ran after %v", j.Name, seen.due, latest[inBackfill].due)
		}
		latest[inBackfill] = seen
	}
}

// checkBackfills holds each of a job's backfills to one execution for each of its times, and to counting them truly.
func (c *cluster) checkBackfills(v *verdict, j scheduler.Job, history []scheduler.Execution) {
	backfills, err := c.desk().Backfills(c.ctx, j.ID, 0, "")
	c.ok(err)
	for _, b := range backfills.Items {
		due, succeeded := b.From, 0
		for _, e := range history {
			if e.Trigger != job.TriggerBackfill {
				continue
			}
			if !e.ScheduledAt.Equal(due) {
				c.fault(&v.losses, "%s: its backfill has %v where %v should be", j.Name, e.ScheduledAt, due)
			}
			if e.Status == scheduler.Success {
				succeeded++
			}
			due, _ = j.Times.Next(e.ScheduledAt)
		}
		if !due.After(b.To) || !b.Status.Finished() || b.Succeeded != succeeded {
			c.fault(&v.losses, "%s: its backfill stopped before %v with %d successes, and says %+v", j.Name, due, succeeded, b)
		}
	}
}

func TestAQueueAndABackfillKeepTheirOrderAcrossAKilledNode(t *testing.T) {
	c := newCluster(t)
	a := c.start("a")[0]
	c.add("queue", "for=1500ms", everySecond, queued(100), firesAll)
	c.backfill(c.add("one-by-one", "for=600ms", everySecond), 12, 1)
	c.backfill(c.add("side-by-side", "for=1s", everySecond, func(d *scheduler.Definition) { d.Overlap = scheduler.Allow }), 24, 3)
	c.awaitCalls("queue", 2)
	a.kill()
	time.Sleep(7 * time.Second) // Past the misfire window, so that the queue has missed times among its waiting ones.
	c.start("b", "c")
	c.awaitCallAfter("one-by-one", time.Now())
	c.awaitCalls("queue", 8)

	v := c.judge()
	if v.takenOver < 3 {
		t.Errorf("only %d attempts were lost with the node", v.takenOver)
	}
	history := c.history(c.jobs[0].ID)
	if !slices.ContainsFunc(history, func(e scheduler.Execution) bool {
		return e.Trigger == job.TriggerCatchUp && e.Status == scheduler.Success
	}) {
		t.Error("the queue caught up on nothing")
	}
}
