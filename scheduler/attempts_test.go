package scheduler_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
)

func failsUntil(attempt int) func(context.Context) error {
	return func(ctx context.Context) error {
		if job.From(ctx).Attempt < attempt {
			return errors.New("not yet\nsecond line")
		}
		job.From(ctx).SetResult("done")
		return nil
	}
}

func TestHowAttemptsEnd(t *testing.T) {
	for name, test := range map[string]struct {
		run                func(context.Context) error
		attempts, errorHas string
		timeout            time.Duration
		resultIs           string
	}{
		"a retry succeeds": {run: failsUntil(3), attempts: "RETRY RETRY SUCCESS", resultIs: "done"},
		"retries run out":  {run: failsUntil(9), attempts: "RETRY RETRY FAILED", errorHas: "second line"},
		"permanent":        {run: func(context.Context) error { return job.Permanent(errors.New("no")) }, attempts: "FAILED", errorHas: "no"},
		"a panic":          {run: func(context.Context) error { panic("boom") }, attempts: "FAILED", errorHas: "attempts_test.go"},
		"Goexit":           {run: func(context.Context) error { runtime.Goexit(); return nil }, attempts: "FAILED", errorHas: "Goexit"},
		"a timeout, given up on quietly": {
			run: func(ctx context.Context) error { <-ctx.Done(); return nil }, timeout: 20 * time.Millisecond,
			attempts: "RETRY RETRY FAILED", errorHas: "timed out after 20ms",
		},
		"any text": {
			run: func(context.Context) error {
				return job.Permanent(errors.New("🔥\xff\x00" + strings.Repeat("é", 1<<20)))
			},
			attempts: "FAILED", errorHas: "é… [cut from",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			n := c.start(defaults, handler("test", test.run))
			j := n.enabled(define("job", "test", manual, retries(2, time.Millisecond), func(d *scheduler.Definition) { d.Timeout = test.timeout }))
			e := n.outcome(n.runNow(j.ID).ID)
			same(c, "attempts", attemptStatuses(e), test.attempts)
			same(c, "result", e.Result, test.resultIs)
			last := e.Attempts[len(e.Attempts)-1]
			same(c, "status", e.Status, last.Status)
			if !strings.Contains(last.Error, test.errorHas) || strings.Contains(e.Error, "\n") {
				t.Errorf("got the error %.200q, summed up as %q", last.Error, e.Error)
			}
			same(c, "failing", n.job(j.ID).State == scheduler.StateFailing, e.Status == scheduler.Failed)
		})
	}
}

func TestExponentialBackoffDoublesTheWait(t *testing.T) {
	w := newWarp(t, "2030-01-01 12:00:00")
	n := w.start(handler("fails", failsUntil(9)))
	j := n.create(define("job", "fails", manual, retries(3, time.Minute), func(d *scheduler.Definition) { d.Backoff = scheduler.Exponential }))
	id := n.runNow(j.ID).ID
	for i, wait := range []time.Duration{time.Minute, 2 * time.Minute, 4 * time.Minute} {
		e := n.await(id, "the attempt fails", func(e scheduler.Execution) bool { return e.Status == scheduler.Retrying && e.Attempt == i+1 })
		same(w.cluster, "wait", e.RetryAt.Sub(e.Attempts[i].FinishedAt), wait)
		w.eventually("the next attempt starts", func() bool {
			w.to(w.Now().Add(20 * time.Second))
			return n.history(j.ID)[0].Attempt > i+1
		})
	}
	same(w.cluster, "attempts", attemptStatuses(n.outcome(id)), "RETRY RETRY RETRY FAILED")
}

func TestCancelReachesAnotherNodeAndIsNotRetried(t *testing.T) {
	c := newCluster(t)
	cause := make(chan error, 1)
	waits := handler("waits", func(ctx context.Context) error {
		<-ctx.Done()
		cause <- context.Cause(ctx)
		return ctx.Err()
	})
	a, b := c.start(defaults, waits), c.start(defaults, waits)
	e := a.reaches(a.runNow(a.create(define("job", "waits", manual, retries(3, 0))).ID).ID, scheduler.Running)
	c.eventually("the handler is called", func() bool {
		nodes, err := a.Nodes(c.ctx)
		return err == nil && nodes[0].Running+nodes[1].Running == 1
	})
	_, err := b.Cancel(c.ctx, e.ID)
	c.ok(err)
	same(c, "cause", <-cause, job.ErrCancelled)
	same(c, "attempts", attemptStatuses(b.reaches(e.ID, scheduler.Cancelled)), "CANCELLED")
	_, err = b.Cancel(c.ctx, e.ID)
	c.refused(err, problem.Conflict, "already finished")
}

func TestInterruptedWaitInventsNoAttempt(t *testing.T) {
	c := newCluster(t)
	n := c.start(defaults, handler("fails", failsUntil(9)))
	j := n.create(define("job", "fails", manual, retries(3, time.Hour)))
	e := n.reaches(n.runNow(j.ID).ID, scheduler.Retrying)
	same(c, "a run during the wait", n.runNow(j.ID).Status, scheduler.Skipped)
	c.ok(n.DeleteJob(c.ctx, j.ID))
	e = n.reaches(e.ID, scheduler.Cancelled)
	same(c, "attempts", attemptStatuses(e), "FAILED")
	same(c, "the name, after the job has gone", e.JobName, "job")
}

func TestDeafHandlerKeepsTheLockAndShows(t *testing.T) {
	c := newCluster(t)
	release := make(chan none)
	n := c.start(defaults, handler("deaf", func(context.Context) error { <-release; return nil }))
	j := n.create(define("job", "deaf", manual, func(d *scheduler.Definition) { d.Timeout = time.Millisecond }))
	e := n.await(n.runNow(j.ID).ID, "it shows as not responding", func(e scheduler.Execution) bool { return e.Unresponsive })
	same(c, "a second run", n.runNow(j.ID).Status, scheduler.Skipped)
	close(release)
	same(c, "not responding, once it has returned", n.reaches(e.ID, scheduler.Failed).Unresponsive, false)
}

func TestManualRunsAreLimitedOnEachNode(t *testing.T) {
	c := newCluster(t)
	n := c.start(scheduler.Config{ManualRuns: 2}, blocks)
	j := n.create(define("job", "blocks", manual, allowOverlap))
	results := make(chan error)
	for range 6 {
		go func() {
			_, err := n.RunNow(c.ctx, j.ID, nil)
			results <- err
		}()
	}
	for range 6 {
		if err := <-results; err != nil {
			c.refused(err, problem.TooMany, "2 unfinished manual runs")
		}
	}
	history := n.history(j.ID)
	same(c, "runs stored", len(history), 2)
	_, err := n.Cancel(c.ctx, history[0].ID)
	c.ok(err)
	n.outcome(history[0].ID)
	same(c, "actor", n.runNow(j.ID).Actor, "ada")
}

func TestShutdownHandsWorkOverAtNoCost(t *testing.T) {
	c := newCluster(t)
	stuck := handler("work", func(ctx context.Context) error {
		if job.From(ctx).JobName != "waiting" {
			<-ctx.Done()
		}
		return errors.New("stopped")
	})
	a := c.start(scheduler.Config{Node: "a"}, stuck)
	running := a.reaches(a.runNow(a.create(define("running", "work", manual, retries(1, 0))).ID).ID, scheduler.Running)
	waiting := a.reaches(a.runNow(a.create(define("waiting", "work", manual, retries(1, 3*time.Second))).ID).ID, scheduler.Retrying)
	pinned := a.reaches(a.runNow(a.create(define("pinned", "work", manual, func(d *scheduler.Definition) { d.Takeover = false })).ID).ID, scheduler.Running)
	a.stop()
	b := c.start(scheduler.Config{Node: "b"}, handler("work", failsUntil(3)))
	same(c, "attempts of the running one", attemptStatuses(b.outcome(running.ID)), "CANCELLED RETRY SUCCESS")
	same(c, "attempts of the waiting one", attemptStatuses(b.outcome(waiting.ID)), "RETRY FAILED")
	same(c, "attempts with takeover off", attemptStatuses(b.outcome(pinned.ID)), "FAILED")
}

func TestShutdownLetsWorkFinishWithinTheGrace(t *testing.T) {
	c := newCluster(t)
	var n node
	n = c.start(scheduler.Config{Grace: time.Minute}, handler("slow", func(ctx context.Context) error {
		for n.Health().Ready {
			time.Sleep(time.Millisecond)
		}
		time.Sleep(100 * time.Millisecond)
		return ctx.Err()
	}))
	e := n.reaches(n.runNow(n.create(define("job", "slow", manual)).ID).ID, scheduler.Running)
	n.stop()
	same(c, "attempts", attemptStatuses(n.outcome(e.ID)), "SUCCESS")
}

func TestLogIsReadableFromAnotherNodeWhileItRuns(t *testing.T) {
	c := newCluster(t)
	release := make(chan none)
	a := c.start(defaults, handler("logs", func(ctx context.Context) error {
		run := job.From(ctx)
		<-release
		run.Log.With("bucket", "tmp").Warn("100% <b>", "files", 3)
		run.Progress(1, 4)
		<-release
		run.Log.Debug("last")
		return nil
	}))
	b := c.start(scheduler.Config{ReadOnly: true})
	e := a.runNow(a.create(define("job", "logs", manual)).ID)
	wake := make(chan none, 100)
	defer b.WatchLog(e.ID, func() { wake <- none{} })()
	release <- none{}
	var lines []scheduler.LogLine
	for len(lines) == 0 {
		<-wake
		var err error
		lines, err = b.Logs(c.ctx, scheduler.LogQuery{ExecutionID: e.ID, Attempt: 1, Contains: "0% <B"})
		c.ok(err)
	}
	same(c, "line", fmt.Sprint(lines[0].Number, " ", lines[0].Level, " ", lines[0].Text), "1 WARN 100% <b> bucket=tmp files=3")
	b.await(e.ID, "progress shows", func(e scheduler.Execution) bool { return e.ProgressDone == 1 && e.ProgressTotal == 4 })
	close(release)
	b.outcome(e.ID)
	first, err := b.WholeLog(c.ctx, e.ID, 1, "")
	c.ok(err)
	second, err := b.WholeLog(c.ctx, e.ID, 1, first.Next)
	c.ok(err)
	same(c, "the last page", second.Items[0].Text+second.Next, "last")

	_, err = b.RunNow(c.ctx, e.JobID, nil)
	c.refused(err, problem.Forbidden, "read-only")
}

func TestLongLogKeepsItsHeadAndTail(t *testing.T) {
	c := newCluster(t)
	const total = 900
	n := c.start(defaults, handler("floods", func(ctx context.Context) error {
		for i := range total {
			job.From(ctx).Log.Info(fmt.Sprint(i+1, " ", strings.Repeat("x", 20<<10)))
			if i%100 == 0 {
				time.Sleep(60 * time.Millisecond) // So that some lines are cut after they were stored.
			}
		}
		return nil
	}))
	e := n.outcome(n.runNow(n.create(define("job", "floods", manual)).ID).ID)
	n.awaitWholeLog(e.ID)
	log, err := n.WholeLog(c.ctx, e.ID, 1000, "")
	c.ok(err)
	same(c, "lines", len(log.Items), 641)
	same(c, "the last", log.Items[640].Number, total)
	same(c, "a line's length", len(log.Items[0].Text), 16<<10)
	if marker := log.Items[320]; !strings.Contains(marker.Text, "260 lines cut") || log.Items[321].Number != marker.Number+260 {
		t.Errorf("got the marker %.100q at %d, then line %d", marker.Text, marker.Number, log.Items[321].Number)
	}
}
