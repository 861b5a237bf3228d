package scheduler_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/schedule"
)

func period(from, to string, which scheduler.Which) scheduler.BackfillRequest {
	return scheduler.BackfillRequest{From: utc(from), To: utc(to), Which: which, Parallel: 1}
}

func (n node) backfill(id scheduler.ID, request scheduler.BackfillRequest) scheduler.Backfill {
	n.Helper()
	b, err := n.StartBackfill(n.ctx, id, request, nil)
	n.ok(err)
	return b
}

func (n node) backfillEnd(b scheduler.Backfill) scheduler.Backfill {
	n.Helper()
	n.eventually("the backfill is over", func() bool {
		var err error
		b, err = n.Backfill(n.ctx, b.ID)
		n.ok(err)
		return b.Status.Finished()
	})
	return b
}

func (n node) wouldBackfill(id scheduler.ID, request scheduler.BackfillRequest, layout string) string {
	n.Helper()
	preview, err := n.PreviewBackfill(n.ctx, id, request)
	n.ok(err)
	var times []string
	for _, due := range preview.Times {
		times = append(times, due.Format(layout))
	}
	return strings.Join(times, " ")
}

var threeOldMinutes = period("2020-01-01 00:51:00", "2020-01-01 00:53:00", "")

func TestARegularDueTimeGoesAheadOfABackfillsNext(t *testing.T) {
	for _, overlap := range []scheduler.Overlap{scheduler.Forbid, scheduler.Queue, scheduler.Replace} {
		t.Run(string(overlap), func(t *testing.T) {
			w, gate := newWarp(t, "2030-01-01 12:00:30"), newTurnstile()
			n := w.start(gate.handler())
			j := n.enabled(define("job", "turnstile", everyMinute, func(d *scheduler.Definition) { d.Overlap, d.MaxWaiting = overlap, 1 }))
			request := threeOldMinutes
			request.Parallel = 3
			b := n.backfill(j.ID, request)
			n.awaitCalls(&gate.calls, 1)
			w.nextMinutes(n, j.ID, 1)
			gate.open()
			same(w.cluster, "succeeded", n.backfillEnd(b).Succeeded, 3)
			same(w.cluster, "calls", gate.dueTimes("04"), "51:backfill 01 52:backfill 53:backfill")
		})
	}
}

func TestADueTimeWaitsForOneThatABackfillMadeLate(t *testing.T) {
	w, gate := newWarp(t, "2030-01-01 12:00:30"), newTurnstile()
	n := w.start(gate.handler())
	j := n.enabled(define("job", "turnstile", everyMinute))
	b := n.backfill(j.ID, period("2020-01-01 00:51:00", "2020-01-01 00:51:00", ""))
	n.awaitCalls(&gate.calls, 1)
	w.nextMinutes(n, j.ID, 1)
	w.to(utc("2030-01-01 12:01:40"))
	gate.through <- nil
	n.backfillEnd(b)
	n.awaitCalls(&gate.calls, 2)

	// The run of 12:01 goes on past two due times. The first waits, and the second overlaps it in any case.
	w.nextMinutes(n, j.ID, 2)
	gate.through <- nil
	n.awaitCalls(&gate.calls, 3)
	// The backfill's delay is not passed on for ever, so this run is an ordinary one.
	w.to(utc("2030-01-01 12:04:02"))
	n.awaitCount(j.ID, scheduler.Skipped, 2)
	gate.open()
	n.awaitCount(j.ID, scheduler.Success, 3)
	same(w.cluster, "calls", gate.dueTimes("04"), "51:backfill 01 02")
}

func TestABackfillRunsSomeAtATimeThroughDisablingAndARestart(t *testing.T) {
	c, gate := newCluster(t), newTurnstile()
	n := c.start(defaults, gate.handler())
	j := n.enabled(define("job", "turnstile", cron("0 9 1 * *", "Asia/Shanghai"), allowOverlap))
	request := period("1990-01-01 00:00:00", "2019-12-31 00:00:00", scheduler.WhichAll)
	request.Parallel = 3
	b := n.backfill(j.ID, request)
	gate.through <- errors.New("one failure stops nothing")
	n.awaitCount(j.ID, scheduler.Failed, 1)
	n.awaitCount(j.ID, scheduler.Running, 3)
	same(c, "executions", len(n.history(j.ID)), 4)
	n.disable(j.ID)
	n.stop()

	gate.open()
	n = c.start(defaults, gate.handler())
	b = n.backfillEnd(b)
	same(c, "outcome", fmt.Sprint(b.Status, b.Count, b.Succeeded, b.Failed), fmt.Sprint(scheduler.Failed, 360, 359, 1))
	due := request.From
	for _, e := range n.history(j.ID) {
		due, _ = j.Times.Next(due)
		same(c, "in history", fmt.Sprint(e.ScheduledAt, e.Trigger, e.Actor), fmt.Sprint(due, job.TriggerBackfill, "ada"))
	}
}

func TestWhichTimesABackfillChooses(t *testing.T) {
	w, gate := newWarp(t, "2030-01-01 12:00:30"), newTurnstile()
	n := w.start(gate.handler())
	j := n.enabled(define("job", "turnstile", everyMinute))
	// 00 is before the job. 01 succeeds, 02 fails, 03 is skipped behind it, and 04 has nothing to do.
	for _, step := range []struct {
		minutes int
		ending  error
	}{{1, nil}, {2, errors.New("no")}, {1, job.Skip("nothing")}} {
		w.nextMinutes(n, j.ID, step.minutes)
		gate.through <- step.ending
		n.eventually("it has ended", func() bool { return len(n.job(j.ID).Unfinished) == 0 })
	}
	n.disable(j.ID)
	w.to(utc("2030-01-01 12:05:30"))
	chosen := func(which scheduler.Which) string {
		return n.wouldBackfill(j.ID, period("2030-01-01 12:00:00", "2031-01-01 00:00:00", which), "04")
	}
	same(w.cluster, "missing", chosen(scheduler.WhichMissing), "00 03 05")
	same(w.cluster, "unsuccessful", chosen(scheduler.WhichUnsuccessful), "00 02 03 05")
	same(w.cluster, "all", chosen(scheduler.WhichAll), "00 01 02 03 04 05")

	gate.open()
	n.backfillEnd(n.backfill(j.ID, period("2030-01-01 12:00:00", "2030-01-01 12:03:00", "")))
	same(w.cluster, "after a backfill", chosen(scheduler.WhichUnsuccessful), "02 05")
	for _, at := range []string{"2030-01-01 12:00:00", "2030-01-01 12:03:00"} {
		answer, err := n.Explain(n.ctx, j.ID, utc(at))
		w.ok(err)
		same(w.cluster, "the later run", answer.RunLater.Trigger, job.TriggerBackfill)
	}
	_, err := n.ClearExecutions(n.ctx, scheduler.ExecutionFilter{JobID: j.ID})
	w.ok(err)
	same(w.cluster, "with history gone", chosen(scheduler.WhichUnsuccessful), "05")
}

func TestARateIsBackfilledOnItsOwnBeat(t *testing.T) {
	w := newWarp(t, "2030-01-01 12:07:00")
	n := w.start(noop)
	j := n.create(define("job", "noop", schedule.Spec{Kind: schedule.Rate, Every: time.Hour}))
	all := period("2030-01-01 10:00:00", "2030-01-02 00:00:00", scheduler.WhichAll)
	same(w.cluster, "never enabled", n.wouldBackfill(j.ID, all, "15:04"), "10:00 11:00 12:00")
	for _, until := range []string{"2030-01-01 13:30:00", "2030-01-01 15:00:00"} {
		_, err := n.EnableJob(n.ctx, j.ID)
		w.ok(err)
		n.disable(j.ID)
		w.to(utc(until))
	}
	same(w.cluster, "enabled twice", n.wouldBackfill(j.ID, all, "15:04"), "10:07 11:07 12:07 13:07 14:30")
}

func TestABackfillSaysNothingOfHowItsJobIsDoingNow(t *testing.T) {
	w, gate := newWarp(t, "2030-01-01 12:00:30"), newTurnstile()
	n := w.startWith(scheduler.Config{Retention: time.Hour, KeepLatest: 2}, gate.handler())
	j := n.enabled(define("job", "turnstile", cron("0 0 1 6 *", "")))
	b := n.backfill(j.ID, period("2020-01-01 00:00:00", "2021-01-01 00:00:00", ""))
	gate.through <- errors.New("long ago")
	n.backfillEnd(b)
	same(w.cluster, "after an old failure", n.job(j.ID).State, scheduler.StateEnabled)

	own := n.runNow(j.ID)
	gate.through <- errors.New("now")
	n.outcome(own.ID)
	gate.open()
	for _, year := range []string{"2021", "2022", "2023"} {
		w.to(w.Now().Add(time.Second))
		n.backfillEnd(n.backfill(j.ID, period(year+"-01-01 00:00:00", year+"-12-01 00:00:00", "")))
	}
	same(w.cluster, "after old successes", n.job(j.ID).State, scheduler.StateFailing)
	recent, err := n.RecentExecutions(n.ctx, []scheduler.ID{j.ID}, 1)
	w.ok(err)
	same(w.cluster, "its last outcome", recent[j.ID][0].ID, own.ID)

	pruning := n.named("prune-history").ID
	n.disable(pruning)
	n.outcome(n.runNow(pruning).ID)
	same(w.cluster, "rows within the retention time", len(n.history(j.ID)), 5)
	w.to(w.Now().Add(2 * time.Hour))
	n.outcome(n.runNow(pruning).ID)
	n.awaitStory(j.ID, "FAILED, SUCCESS, SUCCESS")
}

func TestTheLongestBackfillIsAcceptedOnceAndCancelled(t *testing.T) {
	c := newCluster(t)
	n := c.start(defaults, blocks)
	j := n.create(define("job", "blocks", everySecond))
	request := period("2020-01-01 00:00:00", "2020-01-02 03:46:39", "")
	var clicks sync.WaitGroup
	var started [2]scheduler.Backfill
	var errs [2]error
	for i := range started {
		clicks.Go(func() { started[i], errs[i] = n.StartBackfill(n.ctx, j.ID, request, nil) })
	}
	clicks.Wait()
	c.refused(errors.Join(errs[:]...), problem.Conflict, "ada is already backfilling")
	list, err := n.Backfills(n.ctx, j.ID, 0, "")
	c.ok(err)
	same(c, "backfills", len(list.Items), 1)
	same(c, "count", list.Items[0].Count, scheduler.BackfillLimit)
	n.awaitStory(j.ID, "RUNNING")

	_, err = n.CancelBackfill(n.ctx, list.Items[0].ID)
	c.ok(err)
	same(c, "status", n.backfillEnd(list.Items[0]).Status, scheduler.Cancelled)
	n.awaitStory(j.ID, "CANCELLED")
	_, err = n.CancelBackfill(n.ctx, list.Items[0].ID)
	c.refused(err, problem.Conflict, "already")

	again := n.backfill(j.ID, request)
	c.ok(n.DeleteJob(n.ctx, j.ID))
	same(c, "status after a deletion", n.backfillEnd(again).Status, scheduler.Cancelled)
	var pages int64
	c.ok(c.stores.DB.Table("belfry_backfill_times").Count(&pages).Error)
	same(c, "pages of times that are left", pages, 0)
}

func TestAFastBackfillCanBeEditedAndCancelled(t *testing.T) {
	c, renamed := newCluster(t), &calls{}
	n := c.start(defaults, noop, renamed.handler("other"))
	j := n.create(define("job", "noop", everySecond, allowOverlap))
	request := period("2020-01-01 00:00:00", "2020-01-02 00:00:00", "")
	request.Parallel = 20
	b := n.backfill(j.ID, request)
	n.awaitCount(j.ID, scheduler.Success, 40)
	n.edit(j.ID, queueOf(1), func(d *scheduler.Definition) { d.Handler = "other" })
	n.awaitCalls(renamed, 40)
	_, err := n.CancelBackfill(n.ctx, b.ID)
	c.ok(err)
	b = n.backfillEnd(b)
	var executions int64
	c.ok(c.stores.DB.Table("belfry_executions").Where("job_id = ? AND finished_at > 0", j.ID).Count(&executions).Error)
	same(c, "outcomes", b.Done(), int(executions))
	same(c, "unfinished", len(n.job(j.ID).Unfinished), 0)
}

func TestABackfillGoesOnAfterItsJobCouldNotBeRead(t *testing.T) {
	w, gate := newWarp(t, "2030-01-01 12:00:30"), newTurnstile()
	n := w.start(gate.handler())
	j := n.create(define("job", "turnstile", everyMinute))
	b := n.backfill(j.ID, threeOldMinutes)
	n.awaitCalls(&gate.calls, 1)
	n.sql("UPDATE belfry_jobs SET overlap = 'newer' WHERE id = ?", j.ID)
	gate.open()
	n.awaitStory(j.ID, "SUCCESS")
	n.sql("UPDATE belfry_jobs SET overlap = 'forbid' WHERE id = ?", j.ID)
	w.to(w.Now().Add(time.Minute))
	same(w.cluster, "succeeded", n.backfillEnd(b).Succeeded, 3)
}

func TestFaultyBackfillsAreRefused(t *testing.T) {
	c := newCluster(t)
	n := c.start(defaults, noop)
	j := n.create(define("job", "noop", everySecond))
	for says, edit := range map[string]func(*scheduler.BackfillRequest){
		"from: needs a date":    func(r *scheduler.BackfillRequest) { r.From = time.Time{} },
		"to: needs a date":      func(r *scheduler.BackfillRequest) { r.To = time.Time{} },
		"from: must be in 1970": func(r *scheduler.BackfillRequest) { r.From = utc("1969-01-01 00:00:00") },
		"from: is still to come": func(r *scheduler.BackfillRequest) {
			r.From, r.To = utc("2200-01-01 00:00:00"), utc("2201-01-01 00:00:00")
		},
		"to: must be later than":          func(r *scheduler.BackfillRequest) { r.From, r.To = r.To, r.From },
		"it has 100001 due times":         func(r *scheduler.BackfillRequest) { r.To = r.From.Add(scheduler.BackfillLimit * time.Second) },
		"which: must be":                  func(r *scheduler.BackfillRequest) { r.Which = "some" },
		"parallel: must be from 1 to 100": func(r *scheduler.BackfillRequest) { r.Parallel = 101 },
	} {
		request := threeOldMinutes
		edit(&request)
		_, err := n.StartBackfill(n.ctx, j.ID, request, nil)
		c.refused(err, problem.Invalid, says)
	}
	_, err := n.StartBackfill(n.ctx, j.ID, threeOldMinutes, new(3))
	c.refused(err, problem.Conflict, "from 3 to 121")
	_, err = n.StartBackfill(n.ctx, n.create(define("by hand", "noop", manual)).ID, threeOldMinutes, nil)
	c.refused(err, problem.Invalid, "only a cron")
	same(c, "executions", len(n.history(j.ID)), 0)
}
