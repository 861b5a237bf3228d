package scheduler_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/schedule"
)

func TestABackfillOfARootRunsWholeWorkflowsInTurn(t *testing.T) {
	c, s := newCluster(t), &script{}
	n := c.start(defaults, s.handler())
	root := n.create(define("root", "step", everyMinute))
	last := n.step("last", after(root))
	s.fail("last")
	b := n.backfillEnd(n.backfill(root.ID, threeOldMinutes))
	same(c, "calls", s.dueTimes("04"), "51:backfill 51:after 52:backfill 52:after 53:backfill 53:after")
	same(c, "failed runs", b.Failed, 3)
	same(c, "the step's state", n.job(last.ID).State, scheduler.StateEnabled)
	unsuccessful := threeOldMinutes
	unsuccessful.Which = scheduler.WhichUnsuccessful
	same(c, "unsuccessful", n.wouldBackfill(root.ID, unsuccessful, "04"), "51 52 53")
	same(c, "missing", n.wouldBackfill(root.ID, threeOldMinutes, "04"), "")

	s.byName.Clear()
	resumed := n.history(root.ID)[0].ID
	n.resume(resumed)
	n.comesTo(resumed, "SUCCESS: last=SUCCESS root=SUCCESS")
	same(c, "outcomes after a resume", n.backfillEnd(b).Done(), 3)
	same(c, "unsuccessful after a resume", len(strings.Fields(n.wouldBackfill(root.ID, unsuccessful, "04"))), 2)

	s.hold("last")
	b = n.backfill(root.ID, period("2021-01-01 00:00:00", "2021-01-02 00:00:00", ""))
	n.awaitCount(last.ID, scheduler.Running, 1)
	_, err := n.CancelBackfill(n.ctx, b.ID)
	c.ok(err)
	b = n.backfillEnd(b)
	same(c, "after a cancel", fmt.Sprint(b.Done(), b.Cancelled, len(n.with(last.ID, scheduler.Cancelled))), "1 1 1")
}

func TestWhatARootCatchesUpOrGivesUpPassesDown(t *testing.T) {
	w, gate := newWarp(t, "2030-01-01 12:00:30"), newTurnstile()
	before := w.start(gate.handler(), noop)
	root := before.enabled(define("root", "turnstile", everyMinute, firesAll(0), queueOf(1)))
	last := before.enabled(define("last", "noop", after(root)))
	before.stop()
	w.to(noonAnd(3.5))
	n := w.start(gate.handler(), noop)
	n.awaitCalls(&gate.calls, 1)
	w.nextMinutes(n, root.ID, 2)
	n.disable(root.ID)
	gate.open()
	n.awaitStory(root.ID, "SUCCESS, SKIPPED disabled ×2, SKIPPED queue full, SKIPPED disabled")
	n.awaitStory(last.ID, "SUCCESS, SKIPPED upstream ×2, SKIPPED upstream, SKIPPED upstream")
}

func TestNeitherAQueueNorABackfillStartsInAFreeze(t *testing.T) {
	w, gate := newWarp(t, "2030-01-01 12:00:30"), newTurnstile()
	n := w.start(gate.handler())
	j := n.enabled(define("job", "turnstile", everyMinute, queueOf(5)))
	w.nextMinutes(n, j.ID, 2)
	n.awaitCalls(&gate.calls, 1)
	freeze := n.freeze(noonAnd(2.5), noonAnd(60))
	w.nextMinutes(n, j.ID, 1)
	b := n.backfill(j.ID, threeOldMinutes)
	gate.open()
	n.setAside(n.history(j.ID)[1])
	n.awaitStory(j.ID, "SUCCESS, QUEUED, SKIPPED frozen, QUEUED")
	n.thaw(freeze)
	n.backfillEnd(b)
	same(w.cluster, "calls", gate.dueTimes("04"), "01 02 51:backfill 52:backfill 53:backfill")
}

func TestFireAllLeavesOutFrozenTimes(t *testing.T) {
	w, gate := newWarp(t, "2030-01-01 12:00:30"), newTurnstile()
	w.idle(scheduler.Config{Clock: w}).freeze(noonAnd(1.5), noonAnd(3.5))
	gate.open()
	n, j := w.afterOutage("2030-01-01 12:04:30", gate, everyMinute, firesAll(0))
	n.awaitStory(j.ID, "SUCCESS, SKIPPED frozen ×2, SUCCESS")
}

func TestARegularDueTimeGoesAheadOfABackfillThatWaitsForItsPool(t *testing.T) {
	w, seen := newWarp(t, "2030-01-01 12:00:30"), &calls{}
	n := w.start(seen.handler("seen"), blocks)
	n.pool("one", 1)
	hog := n.called(n.runIn("one", "hog", "blocks"))
	j := n.enabled(define("job", "seen", everyMinute, inPool("one")))
	b := n.backfill(j.ID, threeOldMinutes)
	n.waitsFor(n.history(j.ID)[0], scheduler.ForPool)
	w.nextMinutes(n, j.ID, 1)
	n.waitsFor(n.history(j.ID)[0], scheduler.ForLock)
	n.release(hog)
	n.backfillEnd(b)
	same(w.cluster, "calls", seen.dueTimes("04"), "01 51:backfill 52:backfill 53:backfill")
}

func TestABackfillKeepsToItsCalendar(t *testing.T) {
	c := newCluster(t)
	n := c.start(defaults, noop)
	n.createCalendar(daysOff("office"))
	j := n.create(define("job", "noop", onCalendar("0 9 * * *", "office", "")))
	same(c, "days", n.wouldBackfill(j.ID, period("2020-01-03 00:00:00", "2020-01-07 00:00:00", ""), "Mon"), "Fri Mon")

	starts := utc("2020-01-01 00:20:00")
	j = n.create(define("rate", "noop", schedule.Spec{Kind: schedule.Rate, Every: time.Hour, StartAt: starts}))
	same(c, "from its start", n.wouldBackfill(j.ID, period("2019-12-31 00:00:00", "2020-01-01 02:00:00", ""), "15:04"), "00:20 01:20")
}

func TestAFanOutIsReplacedAndBackfilledAsAWhole(t *testing.T) {
	c, gate := newCluster(t), newTurnstile()
	n := c.start(defaults, gate.handler())
	j := n.create(define("job", "turnstile", everyMinute, replaces, func(d *scheduler.Definition) { d.FanOut.Shards = 2 }))
	n.runNow(j.ID)
	n.awaitCalls(&gate.calls, 2)
	n.runNow(j.ID)
	n.awaitStory(j.ID, "CANCELLED replaced, RUNNING")
	gate.open()
	same(c, "succeeded", n.backfillEnd(n.backfill(j.ID, threeOldMinutes)).Succeeded, 3)
	same(c, "left to run", n.wouldBackfill(j.ID, threeOldMinutes, "04"), "")
}
