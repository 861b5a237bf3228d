package scheduler_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/schedule"
)

func inGroup(name string) func(*scheduler.Definition) {
	return func(d *scheduler.Definition) { d.Group = name }
}

// noonAnd is a time of the day on which the tests of freezes begin.
func noonAnd(minutes float64) time.Time {
	return utc("2030-01-01 12:00:00").Add(time.Duration(minutes * float64(time.Minute)))
}

func (n node) freeze(from, until time.Time, groups ...string) scheduler.Freeze {
	n.Helper()
	created, err := n.CreateFreeze(n.ctx, scheduler.FreezeDefinition{Groups: groups, From: from, Until: until, Reason: "release"})
	n.ok(err)
	return created
}

func (n node) thaw(f scheduler.Freeze) time.Time {
	n.Helper()
	ended, err := n.EndFreeze(n.ctx, f.ID)
	n.ok(err)
	return ended.Until
}

// tells waits until a job's history reads as wanted: for each row its minute, count, status and reason.
func (n node) tells(id scheduler.ID, want string) {
	n.Helper()
	var got string
	defer func() {
		if got != want {
			n.Logf("the history is %q", got)
		}
	}()
	n.eventually("the history is "+want, func() bool {
		var rows []string
		for _, e := range n.history(id) {
			rows = append(rows, strings.TrimSpace(fmt.Sprintf("%d×%d %s %s", e.ScheduledAt.Minute(), e.Count, e.Status, e.Reason)))
		}
		got = strings.Join(rows, ", ")
		return got == want
	})
}

// setAside waits until some node has found an execution frozen.
func (n node) setAside(e scheduler.Execution) {
	n.Helper()
	n.eventually("it is set aside", func() bool {
		var count int64
		n.ok(n.stores.DB.Table("belfry_queue").Where("execution_id = ? AND frozen_by <> 0", e.ID).Count(&count).Error)
		return count == 1
	})
}

func TestOverlappingFreezesSkipTheirGroupsDueTimes(t *testing.T) {
	w := newWarp(t, "2030-01-01 12:00:30")
	n := w.start(noop)
	held := n.enabled(define("held", "noop", cron("* * * * *", ""), inGroup("Billing")))
	free := n.enabled(define("free", "noop", cron("* * * * *", "")))
	n.freeze(noonAnd(2), noonAnd(3.5), "BILLING")
	second := n.freeze(noonAnd(2.5), noonAnd(4), "billing")
	second.Until = noonAnd(5)
	_, err := n.UpdateFreeze(n.ctx, second.ID, second.Version, second.FreezeDefinition)
	n.ok(err)
	for minute, want := range []string{"", ", 2×1 SKIPPED frozen", ", 2×2 SKIPPED frozen", ", 2×3 SKIPPED frozen", ", 2×3 SKIPPED frozen, 5×1 SUCCESS"} {
		w.past(noonAnd(float64(minute + 1)))
		n.tells(held.ID, "1×1 SUCCESS"+want)
		n.awaitCount(free.ID, scheduler.Success, minute+1)
	}
	same(w.cluster, "its switch", n.job(held.ID).Enabled, true)
	same(w.cluster, "incidents", len(n.incidents(held.ID)), 0)
	why, err := n.Explain(n.ctx, held.ID, noonAnd(3))
	n.ok(err)
	same(w.cluster, "why not", why.Execution.Freeze.ID, second.ID)
}

func TestFrozenTimesInAnOutageAreNeverCaughtUp(t *testing.T) {
	w := newWarp(t, "2030-01-01 12:00:30")
	n := w.start(noop)
	catchesUp := func(d *scheduler.Definition) { d.Misfire = scheduler.FireOnce }
	inside := n.enabled(define("inside", "noop", cron("3-6 * * * *", ""), catchesUp))
	around := n.enabled(define("around", "noop", cron("1-9 * * * *", "")))
	once := n.enabled(define("once", "noop", schedule.Spec{Kind: schedule.Once, At: noonAnd(4)}, func(d *scheduler.Definition) { d.Misfire = scheduler.Skip }))
	f := n.freeze(noonAnd(3), noonAnd(30))
	n.stop()
	w.to(noonAnd(6.5))
	n.ok(w.idle(scheduler.Config{Clock: w}, noop).DeleteFreeze(n.ctx, f.ID))
	w.to(noonAnd(10))
	n = w.start(noop)
	n.tells(inside.ID, "3×4 SKIPPED frozen")
	n.tells(around.ID, "1×2 MISSED no node up, 3×4 SKIPPED frozen, 7×3 MISSED no node up")
	n.tells(once.ID, "4×1 SUCCESS")
	same(w.cluster, "incidents", len(n.incidents(inside.ID)), 0)
}

func TestOnceAndFixedDelayJobsRunWhenTheFreezeEnds(t *testing.T) {
	w := newWarp(t, "2030-01-01 12:00:00")
	n := w.start(noop)
	once := n.enabled(define("once", "noop", schedule.Spec{Kind: schedule.Once, At: noonAnd(1)}))
	delay := n.enabled(define("delay", "noop", schedule.Spec{Kind: schedule.Delay, Every: time.Minute}))
	dropped := n.enabled(define("dropped", "noop", schedule.Spec{Kind: schedule.Delay, Every: time.Minute}))
	n.freeze(time.Time{}, noonAnd(10))
	second := n.freeze(noonAnd(10), noonAnd(50))
	w.past(noonAnd(1))
	held := []scheduler.Execution{n.awaitCount(once.ID, scheduler.Queued, 1)[0], n.awaitCount(delay.ID, scheduler.Queued, 1)[0]}
	same(w.cluster, "until", n.waitsFor(held[0], scheduler.ForFreeze).Until, noonAnd(50))
	n.setAside(held[1])

	n.setAside(n.awaitCount(dropped.ID, scheduler.Queued, 1)[0])
	n.disable(dropped.ID)
	n.tells(dropped.ID, "1×1 SKIPPED disabled")

	// A confirmed run is not skipped for the one that waits, and that one goes on waiting.
	byHand, err := n.RunNow(scheduler.DespiteFreeze(n.ctx), delay.ID, nil)
	n.ok(err)
	same(w.cluster, "the run by hand", n.outcome(byHand.ID).Status, scheduler.Success)
	n.setAside(held[1])

	w.to(noonAnd(20))
	n.thaw(second)
	for _, e := range held {
		same(w.cluster, "start", n.reaches(e.ID, scheduler.Success).StartedAt, noonAnd(20))
	}
	same(w.cluster, "the delay's next due time", n.job(delay.ID).NextDueAt, noonAnd(21))
	why, err := n.Explain(n.ctx, once.ID, noonAnd(1))
	n.ok(err)
	if why.HeldBy == nil || why.HeldBy.ID != second.ID {
		t.Errorf("the late start is put down to %v, want the second freeze", why.HeldBy)
	}
}

func TestARetryWaitsOutAFreezeAndRaisesNoAlert(t *testing.T) {
	w := newWarp(t, "2030-01-01 12:00:30")
	n := w.start(handler("flaky", failsUntil(2)), handler("fails", failsUntil(9)), noop)
	expected := func(d *scheduler.Definition) { d.ExpectedDuration = 5 * time.Minute }
	j := n.create(define("job", "flaky", manual, retries(1, time.Minute), expected))
	slow := n.create(define("slow", "fails", manual, retries(1, time.Hour), expected, inGroup("free")))
	retrying := n.reaches(n.runNow(j.ID).ID, scheduler.Retrying)
	n.reaches(n.runNow(slow.ID).ID, scheduler.Retrying)
	n.freeze(time.Time{}, noonAnd(30), "default", "system")
	w.to(noonAnd(18))
	n.setAside(retrying)
	n.waitsFor(retrying, scheduler.ForFreeze)
	n.eventually("the job that is not frozen is slow", func() bool { return len(n.incidents(slow.ID)) == 1 })
	same(w.cluster, "incidents", len(n.incidents(j.ID)), 0)
	n.awaitCount(n.named("prune-history").ID, scheduler.Success, 1)
	w.to(noonAnd(30))
	same(w.cluster, "the retry's start", n.reaches(retrying.ID, scheduler.Success).AttemptStartedAt, noonAnd(30))
}

func TestANodeThatHasNotHeardOfAFreezeObeysIt(t *testing.T) {
	c := newCluster(t)
	n := c.start(scheduler.Config{Concurrency: 1}, blocks, noop)
	hog := n.called(n.runNow(n.create(define("hog", "blocks", manual, inGroup("free"))).ID))
	waiting := n.runNow(n.create(define("waiting", "noop", manual)).ID)
	moved := n.runNow(n.create(define("moved", "noop", manual)).ID)
	// No notice tells of a freeze, so one made by another process is known only through SQL.
	f := c.idle(defaults, noop).freeze(time.Time{}, time.Now().Add(time.Hour), "default")
	n.release(hog)
	n.setAside(waiting)
	n.setAside(moved)
	j := n.enabled(define("job", "noop", everySecond))
	same(c, "reason", n.awaitCount(j.ID, scheduler.Skipped, 1)[0].Reason, scheduler.ReasonFrozen)
	same(c, "runs", len(n.with(j.ID, scheduler.Success)), 0)

	regrouped := n.job(moved.JobID)
	regrouped.Group = "free"
	_, err := n.UpdateJob(c.ctx, regrouped.ID, 0, regrouped.Definition)
	c.ok(err)
	n.reaches(moved.ID, scheduler.Success)
	f.Groups = []string{"another"}
	_, err = n.UpdateFreeze(c.ctx, f.ID, 0, f.FreezeDefinition)
	c.ok(err)
	n.reaches(waiting.ID, scheduler.Success)
}

func TestARunByHandIsConfirmedForTheFreezesOfItsMoment(t *testing.T) {
	w := newWarp(t, "2030-01-01 12:00:00")
	n := w.start(handler("fails", failsUntil(9)))
	j := n.create(define("job", "fails", manual, retries(2, time.Minute)))
	f := n.freeze(time.Time{}, noonAnd(30))
	_, err := n.RunNow(n.ctx, j.ID, nil)
	n.refused(err, problem.Conflict, "frozen until 2030-01-01T12:30:00Z")
	found, _ := scheduler.RefusedForFreeze(err)
	same(w.cluster, "the freeze", found.ID, f.ID)
	same(w.cluster, "executions", len(n.history(j.ID)), 0)

	run, err := n.RunNow(scheduler.DespiteFreeze(n.ctx), j.ID, nil)
	n.ok(err)
	n.reaches(run.ID, scheduler.Retrying)
	w.to(noonAnd(1))
	n.await(run.ID, "its retry fails too", func(e scheduler.Execution) bool { return e.Attempt == 2 && e.Status == scheduler.Retrying })
	later := n.freeze(time.Time{}, noonAnd(10))
	w.to(noonAnd(3))
	n.setAside(run)
	n.thaw(later)
	n.reaches(run.ID, scheduler.Failed)
}

func TestFrozenWorkDoesNotBlockItsPool(t *testing.T) {
	c := newCluster(t)
	n := c.start(defaults, blocks, noop)
	n.pool("db", 1)
	hog := n.called(n.runIn("db", "hog", "blocks"))
	frozen := n.runIn("db", "frozen", "noop", inGroup("billing"), allowOverlap)
	for range 5 {
		n.runNow(frozen.JobID)
	}
	passes, holds, young := n.runIn("db", "passes", "noop"), n.runIn("db", "holds", "blocks"), n.runIn("db", "young", "noop")
	f := n.freeze(time.Time{}, time.Now().Add(time.Hour), "billing")
	n.release(hog)
	n.reaches(passes.ID, scheduler.Success)
	n.called(holds)
	n.waitsFor(frozen, scheduler.ForFreeze)
	n.thaw(f)
	n.release(holds)
	n.startsAfter(young, n.awaitCount(frozen.JobID, scheduler.Success, 6)[5])
}

func TestFaultyFreezesAreRefused(t *testing.T) {
	w := newWarp(t, "2030-01-01 12:00:00")
	n := w.start(noop)
	for says, d := range map[string]scheduler.FreezeDefinition{
		"until: is required":           {},
		"until: has passed":            {Until: noonAnd(-1)},
		"must be later than the start": {From: noonAnd(9), Until: noonAnd(8)},
		"at most 366 days":             {Until: noonAnd(0).AddDate(2, 0, 0)},
		"groups: has a blank name":     {Until: noonAnd(1), Groups: []string{" "}},
		"reason: must be at most":      {Until: noonAnd(1), Reason: strings.Repeat("é", 501)},
	} {
		_, err := n.CreateFreeze(n.ctx, d)
		n.refused(err, problem.Invalid, says)
	}
	f := n.freeze(noonAnd(-60), noonAnd(10), " a ", "A", "b")
	same(w.cluster, "as stored", fmt.Sprint(f.Groups, f.From), fmt.Sprint([]string{"a", "b"}, noonAnd(0)))
	_, err := n.UpdateFreeze(n.ctx, f.ID, 0, scheduler.FreezeDefinition{From: noonAnd(5), Until: noonAnd(10)})
	n.refused(err, problem.Invalid, "has begun")
	_, err = n.UpdateFreeze(n.ctx, f.ID, f.Version+1, f.FreezeDefinition)
	n.refused(err, problem.Conflict, "someone else")
	planned := n.freeze(noonAnd(20), noonAnd(30))
	_, err = n.EndFreeze(n.ctx, planned.ID)
	n.refused(err, problem.Conflict, "has not begun")
	n.ok(n.DeleteFreeze(n.ctx, planned.ID))
	n.refused(n.DeleteFreeze(n.ctx, planned.ID), problem.NotFound, "no freeze")
	w.to(noonAnd(11))
	same(w.cluster, "ending it again", n.thaw(f), noonAnd(10))
	_, err = n.UpdateFreeze(n.ctx, f.ID, 0, scheduler.FreezeDefinition{Until: noonAnd(40)})
	n.refused(err, problem.Conflict, "has ended")
}
