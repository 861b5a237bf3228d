package scheduler_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
)

func (n node) sql(statement string, args ...any) {
	n.Helper()
	n.ok(n.stores.DB.Exec(statement, args...).Error)
}

func TestRetriesWaitInSQLAndHoldUpNobody(t *testing.T) {
	c := newCluster(t)
	fails := handler("fails", failsUntil(9))
	n := c.start(scheduler.Config{Concurrency: 2, ManualRuns: 2}, fails, noop)
	var waiting []scheduler.Execution
	for i := range 5 {
		j := n.create(define(fmt.Sprint("job ", i), "fails", manual, retries(1, time.Hour)))
		waiting = append(waiting, n.reaches(n.runNow(j.ID).ID, scheduler.Retrying))
	}
	// Copies of one of them stand for a crowd that no node could hold.
	const crowd = 12_000
	c.ok(store.New(c.stores).Transact(c.ctx, func(session *store.Session) error {
		rows, err := session.QueueRowsOf(waiting[0].JobID)
		c.ok(err)
		copies := slices.Repeat(rows, crowd)
		for i := range copies {
			copies[i].JobID, copies[i].ExecutionID = store.ID(i+1), store.ID(i+1)
		}
		return session.AddQueueRows(copies)
	}))
	bystander := n.enabled(define("bystander", "noop", everySecond))
	n.awaitCount(bystander.ID, scheduler.Success, 2)
	same(c, "missed", len(n.with(bystander.ID, scheduler.Missed)), 0)

	// The node leaves with nothing to hand over, and another carries the retry on when it is due.
	n.stop()
	other := c.start(scheduler.Config{Node: "other"}, fails)
	same(c, "a run while the retry holds the lock", other.runNow(waiting[0].JobID).Status, scheduler.Skipped)
	other.sql("UPDATE belfry_queue SET not_before = 0 WHERE execution_id = ?", waiting[0].ID)
	retried := other.outcome(waiting[0].ID)
	same(c, "attempts", attemptStatuses(retried)+" on "+retried.Node, "RETRY FAILED on other")
}

func TestDueTimesWithNoSlotWaitInTheQueueForAnyNode(t *testing.T) {
	w := newWarp(t, "2030-01-01 12:00:30")
	full := w.startWith(scheduler.Config{Node: "full", Concurrency: 1}, blocks, noop)
	full.reaches(full.runNow(full.create(define("hog", "blocks", manual)).ID).ID, scheduler.Running)
	j := full.enabled(define("job", "noop", cron("1 12 * * *", "")))
	w.past(j.NextDueAt)
	queued := full.awaitCount(j.ID, scheduler.Queued, 1)[0]
	w.startWith(scheduler.Config{Node: "free"}, noop)
	same(w.cluster, "node", full.reaches(queued.ID, scheduler.Success).Node, "free")
}

func TestBelfrysOwnDelayIsMissedAsOverloadedAndNotSkipped(t *testing.T) {
	c := newCluster(t)
	n := c.start(scheduler.Config{Concurrency: 1, MisfireWindow: time.Second}, blocks, noop)
	hog := n.enabled(define("hog", "blocks", everySecond))
	n.awaitCount(hog.ID, scheduler.Running, 1)
	starved := n.enabled(define("starved", "noop", everySecond))
	same(c, "reason", n.awaitCount(starved.ID, scheduler.Missed, 1)[0].Reason, scheduler.ReasonOverloaded)
	same(c, "skips of a job that never ran", len(n.with(starved.ID, scheduler.Skipped)), 0)
	same(c, "its state", n.job(starved.ID).State, scheduler.StateMissed)
	n.awaitCount(hog.ID, scheduler.Skipped, 1)
	n.accounted(starved)
}

func TestAJobThatPilesUpLeavesSlotsForOthers(t *testing.T) {
	c := newCluster(t)
	n := c.start(scheduler.Config{Concurrency: 100, ManualRuns: 200}, blocks, noop)
	hog := n.create(define("hog", "blocks", manual, allowOverlap))
	for range 101 {
		n.runNow(hog.ID)
	}
	n.awaitCount(hog.ID, scheduler.Running, 98)
	n.reaches(n.runNow(n.create(define("of the same handler", "blocks", manual)).ID).ID, scheduler.Running)
	waits := n.runNow(n.create(define("one too many of it", "blocks", manual)).ID)
	n.reaches(n.runNow(n.create(define("bystander", "noop", manual)).ID).ID, scheduler.Success)
	same(c, "running", len(n.with(hog.ID, scheduler.Running)), 98)
	n.reaches(waits.ID, scheduler.Queued)
}

func TestAnExecutionIsSlowWhileItWaitsToRetry(t *testing.T) {
	w := newWarp(t, "2030-01-01 12:00:00")
	n := w.start(handler("fails", failsUntil(9)))
	j := n.create(define("job", "fails", manual, retries(1, time.Hour), func(d *scheduler.Definition) { d.ExpectedDuration = time.Minute }))
	n.reaches(n.runNow(j.ID).ID, scheduler.Retrying)
	w.to(utc("2030-01-01 12:02:00"))
	n.eventually("there is an incident", func() bool { return len(n.incidents(j.ID)) > 0 })
	same(w.cluster, "cause", n.incidents(j.ID)[0].Cause, store.CauseSlow)
}

type inRegion struct {
	Region string `json:"region"`
}

// servesRegions is one handler, on a node whose settings allow some regions.
func servesRegions(run func(context.Context) error, regions ...string) job.Definition {
	return job.NewHandler("regional", "", func(ctx context.Context, _ inRegion) error { return run(ctx) }, job.Check(func(p inRegion) error {
		if !slices.Contains(regions, p.Region) {
			return job.InvalidParam("region", "is not served here")
		}
		return nil
	}))
}

func TestANodeTakesOnlyWhatItsSettingsLetItRun(t *testing.T) {
	c := newCluster(t)
	flaky := failsUntil(2)
	allowed := c.start(scheduler.Config{Node: "allowed", MisfireWindow: 2 * time.Second}, servesRegions(flaky, "north"))
	other := c.start(scheduler.Config{Node: "other", MisfireWindow: 2 * time.Second}, servesRegions(flaky, "south"))
	north := func(d *scheduler.Definition) { d.Params, d.Misfire = params.Values{"region": "north"}, scheduler.Skip }
	var jobs []scheduler.Job
	for i := range 8 {
		jobs = append(jobs, allowed.enabled(define(fmt.Sprint("job ", i), "regional", everySecond, north, retries(1, time.Millisecond))))
	}
	byHand := allowed.create(define("by hand", "regional", manual, north, retries(1, time.Millisecond)))
	same(c, "a manual run asked of the other node", other.outcome(other.runNow(byHand.ID).ID).Status, scheduler.Success)
	for _, j := range jobs {
		for _, attempt := range allowed.outcome(allowed.awaitCount(j.ID, scheduler.Success, 2)[1].ID).Attempts {
			same(c, "node", attempt.Node, "allowed")
		}
	}

	allowed.stop()
	c.eventually("the job's due times are missed for its handler", func() bool {
		return slices.ContainsFunc(other.with(jobs[0].ID, scheduler.Missed), func(e scheduler.Execution) bool { return e.Reason == scheduler.ReasonHandlerMissing })
	})
	stranded := other.job(jobs[0].ID)
	same(c, "state", string(stranded.State)+": "+stranded.Refusal, "handler_missing: region: is not served here")
	count, err := other.CountJobs(c.ctx, scheduler.JobFilter{State: scheduler.StateHandlerMissing})
	c.ok(err)
	same(c, "jobs listed as such", count, 8)
	_, err = other.RunNow(c.ctx, byHand.ID, nil)
	c.refused(err, problem.Conflict, "is not served here")
	for _, j := range jobs {
		same(c, "failures", len(other.with(j.ID, scheduler.Failed)), 0)
	}
}

func TestARetryThatNoNodeMayRunFailsOnceItsJobIsMended(t *testing.T) {
	w := newWarp(t, "2030-01-01 12:00:00")
	n := w.start(servesRegions(failsUntil(9), "north"))
	j := n.create(define("job", "regional", manual, retries(1, time.Hour), func(d *scheduler.Definition) { d.Params = params.Values{"region": "north"} }))
	waiting := n.reaches(n.runNow(j.ID).ID, scheduler.Retrying)
	n.stop()
	n = w.start(servesRegions(failsUntil(9), "south"))
	j.Params["region"] = "south"
	_, err := n.UpdateJob(n.ctx, j.ID, 0, j.Definition)
	n.ok(err)
	w.to(utc("2030-01-01 13:01:00"))
	same(w.cluster, "error", n.outcome(waiting.ID).Error, "invalid params: region: is not served here")
}

func TestAnExecutionThatHasNotBegunStartsWithTheJobAsItIsNow(t *testing.T) {
	c := newCluster(t)
	seen := &calls{}
	n := c.start(scheduler.Config{Concurrency: 1}, blocks, noop, seen.handler("seen"))
	hog := n.reaches(n.runNow(n.create(define("hog", "blocks", manual)).ID).ID, scheduler.Running)
	j := n.create(define("job", "noop", manual))
	waiting := n.runNow(j.ID)
	j.Handler = "seen"
	_, err := n.UpdateJob(c.ctx, j.ID, 0, j.Definition)
	c.ok(err)
	_, err = n.Cancel(c.ctx, hog.ID)
	c.ok(err)
	same(c, "handler", n.reaches(waiting.ID, scheduler.Success).Handler, "seen")
	same(c, "calls", len(seen.all()), 1)
}

func TestDueTimesBehindARetryThatWaitsForASlotAreMissedAndNotSkipped(t *testing.T) {
	w := newWarp(t, "2030-01-01 12:00:30")
	n := w.startWith(scheduler.Config{Concurrency: 1}, blocks, handler("fails", failsUntil(9)))
	j := n.enabled(define("job", "fails", cron("* * * * *", ""), retries(1, 5*time.Second)))
	n.reaches(n.runNow(j.ID).ID, scheduler.Retrying)
	n.called(n.runNow(n.create(define("hog", "blocks", manual)).ID))
	w.past(utc("2030-01-01 12:01:00"))
	w.eventually("the due time is claimed", func() bool {
		return w.stores.Redis.HExists(w.ctx, w.stores.Key("claims"), j.ID.String()).Val()
	})
	w.past(utc("2030-01-01 12:03:00"))
	n.awaitCount(j.ID, scheduler.Missed, 1)
	same(w.cluster, "skipped", len(n.with(j.ID, scheduler.Skipped)), 0)
}
