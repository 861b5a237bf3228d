package scheduler_test

import (
	"errors"
	"testing"
	"time"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
)

func TestAWeeksOutageIsOneRowForEachStepAndTheCatchUpRunsTheWorkflow(t *testing.T) {
	w, does := newWarp(t, "2030-01-01 00:30:00"), &script{}
	n := w.start(does.handler())
	root := n.step("root", cron("0 9,10,17 * * *", ""), func(d *scheduler.Definition) { d.Misfire = scheduler.FireOnce })
	next := n.step("next", after(root))
	n.stop()
	w.to(utc("2030-01-07 17:30:00"))
	n = w.start(does.handler())
	n.tells(next.ID, "0×20 SKIPPED upstream, 0×1 SUCCESS")
	same(w.cluster, "the root's trigger", does.callsOf("root")[0].Trigger, job.TriggerCatchUp)
	same(w.cluster, "the step's due time", does.callsOf("next")[0].ScheduledAt, utc("2030-01-07 17:00:00"))

	answer, err := n.Explain(n.ctx, next.ID, utc("2030-01-03 10:00:00"))
	n.ok(err)
	same(w.cluster, "the cause inside the range", *answer.Execution.Cause, scheduler.Cause{JobName: "root", Status: scheduler.Missed})
	answer, err = n.Explain(n.ctx, next.ID, utc("2030-01-03 11:00:00"))
	n.ok(err)
	same(w.cluster, "the answer between due times", answer.Root+" "+string(answer.Verdict), "root not_due")

	// A step's range is cut at its root's due times, which are not evenly spaced.
	_, err = n.ClearExecutions(n.ctx, scheduler.ExecutionFilter{JobID: next.ID, From: utc("2030-01-01 09:30:00"), To: utc("2030-01-07 09:30:00")})
	n.ok(err)
	n.tells(next.ID, "0×1 SKIPPED upstream, 0×1 SKIPPED upstream, 0×1 SUCCESS")
	same(w.cluster, "the piece after the period", n.history(next.ID)[1].ScheduledAt, utc("2030-01-07 10:00:00"))
}

func TestAStepObeysTheFreezesOfItsOwnGroup(t *testing.T) {
	w, does := newWarp(t, "2030-01-01 12:00:30"), &script{}
	n := w.start(does.handler())
	root := n.step("root", manual)
	n.step("last", after(n.step("billing", after(root), inGroup("billing"))))
	release := does.hold("root")
	before := n.runNow(root.ID).ID
	w.to(noonAnd(1))
	freeze := n.freeze(time.Time{}, noonAnd(60), "billing")
	release()
	n.comesTo(before, "RUNNING: billing=QUEUED last= root=SUCCESS")
	n.setAside(*stepNamed(n.run(before), "billing").Execution)

	w.to(noonAnd(2))
	same(w.cluster, "a run inside the freeze", told(n.ended(n.runNow(root.ID).ID)), "SUCCESS: billing=SKIPPED(frozen) last=SKIPPED<billing root=SUCCESS")
	n.thaw(freeze)
	same(w.cluster, "the run from before it", n.ended(before).Status, scheduler.Success)

	w.to(noonAnd(3))
	n.freeze(time.Time{}, noonAnd(60), "billing", "default")
	confirmed, err := n.RunNow(scheduler.DespiteFreeze(n.ctx), root.ID, nil)
	n.ok(err)
	same(w.cluster, "a run that was confirmed", told(n.ended(confirmed.ID)), "SUCCESS: billing=SUCCESS last=SUCCESS root=SUCCESS")
}

func TestABackfillsStepsLetARegularRunPassAndSayNothingOfTheirJobsNow(t *testing.T) {
	w, gate := newWarp(t, "2030-01-01 12:00:30"), newTurnstile()
	n := w.start(gate.handler(), noop)
	root := n.enabled(define("root", "noop", everyMinute))
	step := n.enabled(define("step", "turnstile", after(root)))
	n.backfill(root.ID, threeOldMinutes)
	n.awaitCalls(&gate.calls, 1)
	w.past(noonAnd(1))
	n.awaitCount(root.ID, scheduler.Success, 2)
	for _, outcome := range []error{nil, nil, nil, errors.New("long ago")} {
		gate.through <- outcome
	}
	n.awaitCount(step.ID, scheduler.Failed, 1)
	same(w.cluster, "calls", gate.dueTimes("04"), "51:after 01:after 52:after 53:after")
	same(w.cluster, "the step's state", n.job(step.ID).State, scheduler.StateEnabled)
}
