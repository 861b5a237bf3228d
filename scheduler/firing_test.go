package scheduler_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/schedule"
)

func TestEachDueTimeRunsOnceAcrossNodes(t *testing.T) {
	c := newCluster(t)
	var called calls
	a, b := c.start(scheduler.Config{Node: "a"}, called.handler("count")), c.start(scheduler.Config{Node: "b"}, called.handler("count"))
	var jobs []scheduler.Job
	for i := range 30 {
		jobs = append(jobs, a.enabled(define(fmt.Sprint("job ", i), "count", everySecond)))
	}
	nodes := map[string]bool{}
	for _, j := range jobs {
		for _, e := range b.awaitCount(j.ID, scheduler.Success, 3) {
			nodes[e.Node] = true
			if e.StartedAt.Before(e.ScheduledAt) {
				t.Errorf("started at %v, before its due time %v", e.StartedAt, e.ScheduledAt)
			}
		}
		b.accounted(j)
	}
	same(c, "nodes that took part", len(nodes), 2)
	seen := map[string]bool{}
	for _, run := range called.all() {
		key := run.JobID + run.ScheduledAt.String()
		if seen[key] {
			t.Errorf("%s ran twice for %v", run.JobName, run.ScheduledAt)
		}
		seen[key] = true
	}
}

func TestAHandlerSeesItsDueTimeInTheSchedulesZone(t *testing.T) {
	c := newCluster(t)
	var called calls
	n := c.start(defaults, called.handler("count"))
	j := n.enabled(define("zoned", "count", cron("* * * * * *", "Asia/Shanghai")))
	n.awaitCount(j.ID, scheduler.Success, 1)
	same(c, "zone", called.all()[0].ScheduledAt.Format("-07:00"), "+08:00")
}

func TestRateKeepsItsAnchorThroughEditsAndRestarts(t *testing.T) {
	c := newCluster(t)
	n := c.start(defaults, noop)
	j := n.enabled(define("rate", "noop", schedule.Spec{Kind: schedule.Rate, Every: 1100 * time.Millisecond}))
	same(c, "first due time", j.NextDueAt, j.UpdatedAt.Add(1100*time.Millisecond))
	n.awaitCount(j.ID, scheduler.Success, 1)
	edited := j.Definition
	edited.Description = "edited"
	_, err := n.UpdateJob(c.ctx, j.ID, j.Version, edited)
	c.ok(err)
	n.stop()
	n = c.start(defaults, noop)
	n.awaitCount(j.ID, scheduler.Success, 3)
	n.accounted(j)
}

func TestDelayCountsFromTheStoredFinish(t *testing.T) {
	c := newCluster(t)
	slow := handler("slow", func(context.Context) error {
		time.Sleep(120 * time.Millisecond)
		return nil
	})
	n := c.start(defaults, slow)
	c.start(defaults, slow)
	j := n.enabled(define("delay", "slow", schedule.Spec{Kind: schedule.Delay, Every: time.Second, InitialDelay: 1500 * time.Millisecond}))
	runs := n.awaitCount(j.ID, scheduler.Success, 3)
	same(c, "first due time", runs[0].ScheduledAt, j.UpdatedAt.Add(1500*time.Millisecond))
	for i, run := range runs[1:] {
		same(c, "due time", run.ScheduledAt, runs[i].FinishedAt.Add(time.Second))
	}
}

func TestDelayWaitsForAnExecutionFromBeforeItWasSet(t *testing.T) {
	c := newCluster(t)
	n := c.start(defaults, blocks)
	j := n.enabled(define("becomes a delay", "blocks", manual))
	first := n.reaches(n.runNow(j.ID).ID, scheduler.Running)
	j.Schedule = schedule.Spec{Kind: schedule.Delay, Every: time.Second}
	_, err := n.UpdateJob(c.ctx, j.ID, 0, j.Definition)
	c.ok(err)
	c.eventually("the delay waits", func() bool { return n.job(j.ID).NextDueAt.IsZero() })
	_, err = n.Cancel(c.ctx, first.ID)
	c.ok(err)
	first = n.outcome(first.ID)
	same(c, "due time", n.awaitCount(j.ID, scheduler.Running, 1)[0].ScheduledAt, first.FinishedAt.Add(time.Second))
}

func TestManualRunLeavesAnInitialDelayAlone(t *testing.T) {
	c := newCluster(t)
	n := c.start(defaults, noop)
	j := n.enabled(define("delay", "noop", schedule.Spec{Kind: schedule.Delay, Every: time.Minute, InitialDelay: 24 * time.Hour}))
	n.outcome(n.runNow(j.ID).ID)
	same(c, "next due time", n.job(j.ID).NextDueAt, j.NextDueAt)
}

func TestOnceRunsOnceAndShowsAsFinished(t *testing.T) {
	w := newWarp(t, "2030-01-01 12:00:00")
	c := w.cluster
	n := w.start(noop)
	at := w.Now().Add(time.Hour)
	j := n.enabled(define("once", "noop", schedule.Spec{Kind: schedule.Once, At: at}))
	w.past(at)
	same(c, "due time", n.awaitCount(j.ID, scheduler.Success, 1)[0].ScheduledAt, at)
	same(c, "state", n.job(j.ID).State, scheduler.StateFinished)
	j.Description = "can still be edited"
	_, err := n.UpdateJob(c.ctx, j.ID, j.Version, j.Definition)
	c.ok(err)
}

func TestOverlappingDueTimesShareOneSkippedRow(t *testing.T) {
	c := newCluster(t)
	n := c.start(defaults, blocks)
	j := n.enabled(define("slow", "blocks", everySecond))
	c.eventually("two due times are skipped", func() bool {
		skipped := n.with(j.ID, scheduler.Skipped)
		return len(skipped) > 0 && skipped[0].Count >= 2
	})
	history := n.history(j.ID)
	same(c, "rows", len(history), 2)
	same(c, "reason", history[1].Reason, scheduler.ReasonOverlap)
	same(c, "blocker", history[1].BlockerID, history[0].ID)
	n.accounted(j)
	same(c, "a manual run", n.runNow(j.ID).Status, scheduler.Skipped)
}

func TestAllowedOverlapRunsSideBySide(t *testing.T) {
	c := newCluster(t)
	n := c.start(defaults, blocks)
	j := n.enabled(define("slow", "blocks", everySecond, allowOverlap))
	n.awaitCount(j.ID, scheduler.Running, 2)

	j.Overlap = scheduler.Forbid
	_, err := n.UpdateJob(c.ctx, j.ID, 0, j.Definition)
	c.ok(err)
	same(c, "a manual run once overlap is forbidden", n.runNow(j.ID).Status, scheduler.Skipped)
}

func TestExecutionsPastTheConcurrencyWaitTheirTurn(t *testing.T) {
	c := newCluster(t)
	n := c.start(scheduler.Config{Concurrency: 1}, blocks, noop)
	hog := n.reaches(n.runNow(n.create(define("hog", "blocks", manual)).ID).ID, scheduler.Running)
	j := n.enabled(define("waits", "noop", everySecond, allowOverlap))
	queued := n.awaitCount(j.ID, scheduler.Queued, 2)
	_, err := n.Cancel(c.ctx, queued[1].ID)
	c.ok(err)
	same(c, "attempts of the cancelled one", len(n.reaches(queued[1].ID, scheduler.Cancelled).Attempts), 0)
	_, err = n.Cancel(c.ctx, hog.ID)
	c.ok(err)
	same(c, "attempts", attemptStatuses(n.outcome(queued[0].ID)), "SUCCESS")
}

func TestNoLaterDueTimeRunsTheOldDefinition(t *testing.T) {
	c := newCluster(t)
	var called calls
	n := c.start(defaults, called.handler("count"))
	j := n.enabled(define("old", "count", everySecond))
	n.awaitCount(j.ID, scheduler.Success, 1)
	c.stores.Notices.Close() // No node hears of the change.
	editor := c.idle(defaults, called.handler("count"))
	j.Name = "new"
	edited, err := editor.UpdateJob(c.ctx, j.ID, 0, j.Definition)
	c.ok(err)
	n.awaitCount(j.ID, scheduler.Success, len(n.history(j.ID))+2)
	for _, run := range called.all() {
		if run.ScheduledAt.After(edited.UpdatedAt) && run.JobName != "new" {
			t.Errorf("%v ran as %q", run.ScheduledAt, run.JobName)
		}
	}
}

func TestDrainedNodeTakesNothingUntilPutBack(t *testing.T) {
	c := newCluster(t)
	a, b := c.start(scheduler.Config{Node: "a"}, noop), c.start(scheduler.Config{Node: "b"}, noop)
	nodes, err := b.Nodes(c.ctx)
	c.ok(err)
	c.ok(b.DrainNode(c.ctx, nodes[0].ID, true))
	j := a.create(define("job", "noop", manual))
	same(c, "node", a.outcome(a.runNow(j.ID).ID).Node, "b")

	b.stop()
	j = a.enabled(define("scheduled", "noop", everySecond))
	same(c, "reason", a.awaitCount(j.ID, scheduler.Missed, 1)[0].Reason, scheduler.ReasonNoNodeUp)
	c.ok(a.DrainNode(c.ctx, nodes[0].ID, false))
	a.awaitCount(j.ID, scheduler.Success, 1)
	a.accounted(j)
}

func TestRenamedHandlerRunsStoredJobs(t *testing.T) {
	c := newCluster(t)
	j := c.idle(defaults, noop).enabled(define("job", "noop", everySecond))
	n := c.start(defaults, job.NewHandler("renamed", "", func(context.Context, none) error { return nil }, job.Formerly("noop")))
	n.awaitCount(j.ID, scheduler.Success, 1)
}
