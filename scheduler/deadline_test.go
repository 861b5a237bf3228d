package scheduler_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
)

func deadlineOf(length time.Duration) func(*scheduler.Definition) {
	return func(d *scheduler.Definition) { d.Deadline = length }
}

// judgedAt moves the clock, and waits until the leader has looked at every deadline that has come by then.
func (w *warp) judgedAt(n node, at string) {
	w.Helper()
	w.to(utc(at))
	w.eventually("the deadlines are judged", func() bool {
		due, err := store.New(n.stores).Session(n.ctx).DeadlineWatchesDue(utc(at).UnixMilli(), 1)
		return err == nil && len(due) == 0
	})
}

// breaches returns when each of a job's deadline incidents was opened, closed ones too.
func (n node) breaches(id scheduler.ID) (openedAt []int64) {
	n.Helper()
	n.ok(n.stores.DB.Model(&store.Incident{}).Where("job_id = ? AND cause = ?", id, store.CauseDeadline).Order("opened_at").Pluck("opened_at", &openedAt).Error)
	return openedAt
}

func TestADeadlineAlertsWhateverKeptTheJobFromSucceeding(t *testing.T) {
	w := newWarp(t, "2030-01-01 01:00:00")
	n := w.start(noop, blocks, handler("skips", func(context.Context) error { return job.Skip("no file") }))
	nightly, oneHour := cron("0 2 * * *", "UTC"), deadlineOf(time.Hour)
	inTime := n.enabled(define("in time", "noop", nightly, oneHour))
	slow := n.enabled(define("slow", "blocks", nightly, oneHour))
	skips := n.enabled(define("skips", "skips", nightly, oneHour))
	waits := n.enabled(define("waits", "noop", nightly, deadlineOf(time.Minute), jitterOf(30*24*time.Hour)))
	disabled := n.enabled(define("disabled", "blocks", nightly, oneHour))
	w.past(utc("2030-01-01 02:00:00"))
	n.awaitCount(inTime.ID, scheduler.Success, 1)
	n.awaitCount(skips.ID, scheduler.Skipped, 1)
	n.awaitCount(waits.ID, scheduler.Queued, 1)
	n.awaitCount(disabled.ID, scheduler.Running, 1)
	running := n.awaitCount(slow.ID, scheduler.Running, 1)[0]
	n.disable(disabled.ID)

	w.judgedAt(n, "2030-01-01 02:59:59")
	same(w.cluster, "before its deadline", n.job(slow.ID).State, scheduler.StateEnabled)
	w.judgedAt(n, "2030-01-01 03:00:03")
	same(w.cluster, "the job that was in time", len(n.breaches(inTime.ID)), 0)
	same(w.cluster, "the disabled job", len(n.breaches(disabled.ID)), 0)
	same(w.cluster, "the job that skipped", n.job(skips.ID).State, scheduler.StatePastDeadline)
	if store.JitterAt(waits.ID, utc("2030-01-01 02:00:00").UnixMilli(), waits.Jitter.Milliseconds()) > time.Minute.Milliseconds() {
		same(w.cluster, "the job that waited", len(n.breaches(waits.ID)), 1)
	}
	late := n.job(slow.ID)
	same(w.cluster, "state", late.State, scheduler.StatePastDeadline)
	same(w.cluster, "execution", late.TroubleID, running.ID)
	same(w.cluster, "since", late.TroubleSince, utc("2030-01-01 03:00:00"))
}

func TestAManualRunMeetsADeadlineAndEndsABreach(t *testing.T) {
	w := newWarp(t, "2030-01-01 01:00:00")
	n := w.start(handler("by.hand", func(ctx context.Context) error {
		if job.From(ctx).Trigger != job.TriggerManual {
			return job.Skip("")
		}
		return nil
	}))
	j := n.enabled(define("job", "by.hand", cron("0 2 * * *", "UTC"), deadlineOf(time.Hour)))
	for day, date := range []string{"2030-01-01", "2030-01-02", "2030-01-03", "2030-01-04"} {
		w.past(utc(date + " 02:00:00"))
		n.awaitCount(j.ID, scheduler.Skipped, day+1)
		if day == 0 {
			n.reaches(n.runNow(j.ID).ID, scheduler.Success)
		}
		w.judgedAt(n, date+" 04:00:00")
		same(w.cluster, "breaches on "+date, len(n.breaches(j.ID)), []int{0, 1, 1, 2}[day])
		if day == 2 {
			n.reaches(n.runNow(j.ID).ID, scheduler.Success)
			w.judgedAt(n, date+" 05:00:00")
			same(w.cluster, "after a success", n.job(j.ID).State, scheduler.StateEnabled)
		}
	}
}

func TestASuccessJustAfterItsDeadlineIsStillTold(t *testing.T) {
	w := newWarp(t, "2030-01-01 01:00:00")
	release := make(chan struct{})
	n := w.start(handler("held", func(context.Context) error { <-release; return nil }))
	j := n.enabled(define("job", "held", manual, deadlineOf(time.Hour)))
	run := n.reaches(n.runNow(j.ID).ID, scheduler.Running)
	w.to(utc("2030-01-01 02:00:01"))
	close(release)
	n.reaches(run.ID, scheduler.Success)
	w.judgedAt(n, "2030-01-01 02:01:00")
	same(w.cluster, "breaches", len(n.breaches(j.ID)), 1)
	same(w.cluster, "state", n.job(j.ID).State, scheduler.StateEnabled)
}

func TestDeadlinesAreJudgedInRealTimeOnEitherStore(t *testing.T) {
	c := newCluster(t)
	var mended atomic.Bool
	n := c.start(defaults, handler("flaky", func(context.Context) error {
		if !mended.Load() {
			return errors.Join(job.Skip("not yet"))
		}
		return nil
	}))
	j := n.enabled(define("job", "flaky", cron("* * * * * *", "UTC"), deadlineOf(time.Second)))
	n.eventually("it is past its deadline", func() bool { return n.job(j.ID).State == scheduler.StatePastDeadline })
	mended.Store(true)
	n.eventually("it has recovered", func() bool { return n.job(j.ID).State == scheduler.StateEnabled })
}

func TestADeadlineAlertsForADueTimeThatHasNoRowYet(t *testing.T) {
	w := newWarp(t, "2030-01-01 01:00:00")
	able := w.start(noop)
	j := able.enabled(define("job", "noop", cron("0 2 * * *", "UTC"), deadlineOf(10*time.Minute), func(d *scheduler.Definition) { d.Misfire = scheduler.FireOnce }))
	able.stop()
	n := w.start(blocks) // The due time is kept, to be caught up by a node that has the handler.
	w.judgedAt(n, "2030-01-01 02:20:00")
	same(w.cluster, "breaches", len(n.breaches(j.ID)), 1)
	same(w.cluster, "rows", len(n.history(j.ID)), 0)
}

func TestAStepsDeadlineCountsFromItsRootsDueTime(t *testing.T) {
	w := newWarp(t, "2030-01-01 01:00:00")
	n := w.start(noop, blocks)
	slow := n.enabled(define("slow", "blocks", cron("0 2 * * *", "UTC")))
	quick := n.enabled(define("quick", "noop", cron("0 2 * * *", "UTC")))
	byHand := n.enabled(define("by hand", "noop", manual))
	waits := n.enabled(define("after slow", "noop", after(slow), deadlineOf(time.Hour)))
	inTime := n.enabled(define("after quick", "noop", after(quick), deadlineOf(time.Hour)))
	leftOut := n.enabled(define("after by hand", "noop", after(byHand), deadlineOf(time.Hour)))
	alone, err := n.RunAlone(n.ctx, byHand.ID, nil)
	n.ok(err)
	n.reaches(alone.ID, scheduler.Success)
	w.past(utc("2030-01-01 02:00:00"))
	n.awaitCount(inTime.ID, scheduler.Success, 1)
	w.judgedAt(n, "2030-01-01 03:00:03")
	same(w.cluster, "the step that never started", n.job(waits.ID).State, scheduler.StatePastDeadline)
	same(w.cluster, "the step that was in time", len(n.breaches(inTime.ID)), 0)
	same(w.cluster, "the step that was left out", len(n.breaches(leftOut.ID)), 0)
}
