package scheduler_test

import (
	"testing"
	"time"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/schedule"
)

func firesAll(limit time.Duration) func(*scheduler.Definition) {
	return func(d *scheduler.Definition) { d.Misfire, d.LateLimit = scheduler.FireAll, limit }
}

// afterOutage enables a job, and starts a node for it only at a later time.
func (w *warp) afterOutage(until string, gate *turnstile, when schedule.Spec, edits ...func(*scheduler.Definition)) (node, scheduler.Job) {
	w.Helper()
	before := w.start(gate.handler())
	j := before.enabled(define("job", "turnstile", when, edits...))
	before.stop()
	w.to(utc(until))
	n := w.start(gate.handler())
	n.awaitCalls(&gate.calls, 1)
	return n, j
}

func TestFireAllRunsEveryMissedTimeInOrder(t *testing.T) {
	const caughtUp = "01:catch_up 02:catch_up 03:catch_up"
	// Two regular due times come while the first catch-up runs.
	for overlap, want := range map[scheduler.Overlap]struct{ story, calls string }{
		scheduler.Forbid:  {"SUCCESS, SUCCESS, SUCCESS, SUCCESS, SKIPPED overlap", caughtUp + " 04"},
		scheduler.Queue:   {"SUCCESS, SUCCESS, SUCCESS, SKIPPED queue full, SUCCESS", caughtUp + " 05"},
		scheduler.Replace: {"SUCCESS, SUCCESS, SUCCESS, SKIPPED replaced, SUCCESS", caughtUp + " 05"},
		scheduler.Allow:   {"SUCCESS, SUCCESS, SUCCESS, SUCCESS, SUCCESS", "01:catch_up 04 05 02:catch_up 03:catch_up"},
	} {
		t.Run(string(overlap), func(t *testing.T) {
			w, gate := newWarp(t, "2030-01-01 12:00:30"), newTurnstile()
			n, j := w.afterOutage("2030-01-01 12:03:30", gate, everyMinute, firesAll(0), func(d *scheduler.Definition) { d.Overlap, d.MaxWaiting = overlap, 1 })
			w.nextMinutes(n, j.ID, 2)
			if overlap == scheduler.Allow {
				n.awaitCalls(&gate.calls, 3)
			}
			gate.open()
			n.awaitStory(j.ID, want.story)
			same(w.cluster, "calls", gate.dueTimes("04"), want.calls)
			n.accounted(j)
		})
	}
}

func TestFireAllGivesUpWhatIsOrBecomesTooLate(t *testing.T) {
	w, gate := newWarp(t, "2030-01-01 12:00:30"), newTurnstile()
	n, j := w.afterOutage("2030-01-01 12:10:30", gate, cron("1-10 12 * * *", ""), firesAll(5*time.Minute))
	w.to(utc("2030-01-01 12:13:30"))
	gate.open()
	n.awaitStory(j.ID, "MISSED no node up ×5, SUCCESS, MISSED no node up ×2, SUCCESS, SUCCESS")
	n.accounted(j)
}

func TestFireAllGivesUpATimeThatPassesItsLimitInTheQueue(t *testing.T) {
	w, gate := newWarp(t, "2030-01-01 12:00:30"), newTurnstile()
	n, j := w.afterOutage("2030-01-01 12:03:30", gate, cron("1-3 12 * * *", ""), firesAll(10*time.Minute))
	n.edit(j.ID, func(d *scheduler.Definition) { d.Labels = map[string]string{"on": "no-node"} }) // This keeps the next time in the queue.
	gate.open()
	n.awaitStory(j.ID, "SUCCESS, QUEUED")
	n.stop()

	w.to(utc("2030-01-01 12:12:30"))
	n = w.start(gate.handler())
	n.edit(j.ID, func(d *scheduler.Definition) { d.Labels = nil })
	n.awaitStory(j.ID, "SUCCESS, MISSED overloaded, SUCCESS")
	same(w.cluster, "calls", gate.dueTimes("04"), "01:catch_up 03:catch_up")
	n.accounted(j)
}

func TestAWeekOfMissedSecondsIsOneRowUntilItRunsOrIsGivenUp(t *testing.T) {
	for name, test := range map[string]struct {
		change func(node, scheduler.ID)
		story  string
	}{
		"disabled":    {node.disable, "SUCCESS, SUCCESS, SKIPPED disabled ×604798"},
		"rescheduled": {func(n node, id scheduler.ID) { n.edit(id, func(d *scheduler.Definition) { d.Schedule = manual }) }, "SUCCESS, SUCCESS, MISSED no node up ×604798"},
		"skip": {func(n node, id scheduler.ID) {
			n.edit(id, func(d *scheduler.Definition) { d.Misfire = scheduler.Skip })
		}, "SUCCESS, SUCCESS, MISSED no node up ×604798"},
	} {
		t.Run(name, func(t *testing.T) {
			w, gate := newWarp(t, "2030-01-01 23:59:59"), newTurnstile()
			n, j := w.afterOutage("2030-01-09 00:01:00", gate, cron("* * * 2-8 1 *", ""), firesAll(0))
			gate.through <- nil
			n.awaitCalls(&gate.calls, 2)
			same(w.cluster, "backlog", n.job(j.ID).Backlog, scheduler.Backlog{ToCatchUp: 604_798})
			answer, err := n.Explain(n.ctx, j.ID, utc("2030-01-05 10:00:01"))
			w.ok(err)
			same(w.cluster, "why", string(answer.Verdict)+", "+string(answer.MissedFor), "pending, no node up")

			test.change(n, j.ID)
			gate.open()
			n.awaitStory(j.ID, test.story)
			n.accounted(j)
		})
	}
}

func TestTheLastSecondsOfAnOutageAreCaughtUpToo(t *testing.T) {
	w, gate := newWarp(t, "2030-01-01 12:00:00"), newTurnstile()
	n, j := w.afterOutage("2030-01-01 12:00:12", gate, everySecond, firesAll(0))
	n.eventually("the mark has caught up", func() bool { return n.job(j.ID).NextDueAt.After(w.Now()) })
	gate.open()
	n.awaitCount(j.ID, scheduler.Success, 12)
	n.accounted(j)
}
