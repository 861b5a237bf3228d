package scheduler_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
)

func (s *script) answer(name, result string) {
	s.byName.Store(name, func(ctx context.Context) error {
		job.From(ctx).SetResult(result)
		return nil
	})
}

func itemsOf(runs []job.Run) string {
	var given []string
	for _, run := range runs {
		given = append(given, run.Item)
	}
	slices.Sort(given)
	return strings.Join(given, " ")
}

func TestAStepFansOutOverAnUpstreamResult(t *testing.T) {
	c := newCluster(t)
	var s script
	c.start(defaults, s.handler())
	n := c.start(defaults, s.handler())
	list := n.step("a/list", manual)
	send := n.step("send", after(list), fanOut(scheduler.FanOut{From: "default/a/list"}))
	n.step("report", after(send))
	same(c, "the stored source", send.FanOut.From, list.ID.String())

	s.answer("a/list", "\uFEFF"+` ["华东", {"id": 7, "tags": ["x"]}, 1.50, "华东"]`+"\r\n")
	n.comesTo(n.runNow(list.ID).ID, "SUCCESS: a/list=SUCCESS report=SUCCESS send=SUCCESS")
	same(c, "items", itemsOf(s.callsOf("send")), `1.50 {"id":7,"tags":["x"]} 华东 华东`)
	same(c, "a part's upstream", s.callsOf("send")[0].Upstream()[0].JobName, "a/list")
	same(c, "reports", len(s.callsOf("report")), 1)

	for _, empty := range []string{"[]", "null"} {
		s.answer("a/list", empty)
		n.comesTo(n.runNow(list.ID).ID, "SUCCESS: a/list=SUCCESS report=SUCCESS send=SUCCESS")
	}
	for result, says := range map[string]string{
		"":                                       "is empty, and must be a JSON array",
		`{"tenants": []}`:                        "is not a JSON array",
		`["a", "b…`:                              `was cut short: an HTTP request keeps only 4 KiB of its reply, unless its "Reply to keep" is 1MiB`,
		`["a", `:                                 "is not a JSON array",
		`["` + strings.Repeat("a", 2<<20) + `"]`: "was cut at its limit of 1 MiB",
		"[" + strings.Repeat("1,", 10_000) + "1]": "has 10001 items, and a fan-out can have at most 10000 parts",
	} {
		s.answer("a/list", result)
		root := n.runNow(list.ID).ID
		n.comesTo(root, "FAILED: a/list=SUCCESS report=SKIPPED<send send=FAILED")
		failed := n.outcome(stepNamed(n.run(root), "send").ExecutionID)
		same(c, "error", failed.Error, `it cannot fan out, because the result of "a/list" `+says)
	}
	same(c, "calls", len(s.callsOf("send")), 4)

	other := n.step("other", manual)
	for _, d := range []scheduler.Definition{
		define("wrong", "step", manual, fanOut(scheduler.FanOut{From: list.ID.String()})),
		define("wrong", "step", after(list), fanOut(scheduler.FanOut{From: other.ID.String()})),
		define("wrong", "step", after(list), fanOut(scheduler.FanOut{From: "nowhere"})),
	} {
		_, err := n.CreateJob(c.ctx, d)
		c.refused(err, problem.Invalid, "fan_out.from: must be one of the jobs that this job runs after")
	}
}

func TestASystemJobFansOutOverAnUpstreamResult(t *testing.T) {
	c := newCluster(t)
	var s script
	step := s.handler()
	s.answer("list", `["a", "b"]`)
	list, other := step.SystemJob("list", job.Manual(), none{}), step.SystemJob("other", job.Manual(), none{})
	n := c.start(defaults, step, list, step.SystemJob("send", job.After(list), none{}, job.ItemsFrom(list)))
	n.comesTo(n.runNow(n.named("list").ID).ID, "SUCCESS: list=SUCCESS send=SUCCESS")
	same(c, "items", itemsOf(s.callsOf("send")), "a b")

	_, err := scheduler.New(c.stores, defaults, step, list, other, step.SystemJob("send", job.After(list), none{}, job.ItemsFrom(other)))
	if err == nil || !strings.Contains(err.Error(), "fan_out.from: must be one of") {
		t.Errorf("got %v", err)
	}
}

func TestResumingAFanOutRunsOnlyThePartsThatDidNotSucceed(t *testing.T) {
	c := newCluster(t)
	var s script
	var mended atomic.Bool
	proceed := make(chan struct{})
	s.byName.Store("send", func(ctx context.Context) error {
		if job.From(ctx).Item != "b" {
			return nil
		}
		if !mended.Load() {
			return errors.New("no answer")
		}
		<-proceed
		return nil
	})
	n := c.start(defaults, s.handler())
	j := n.step("send", manual, items("a", "b", "c"))
	e := n.reaches(n.runNow(j.ID).ID, scheduler.Failed)
	plan, err := n.PlanResume(c.ctx, e.ID)
	c.ok(err)
	same(c, "parts to resume", plan.Parts.ToResume(), 1)
	n.resume(e.ID)
	n.await(e.ID, "it fails again", func(e scheduler.Execution) bool { return e.Status == scheduler.Failed })
	_, err = n.Resume(c.ctx, e.ID, new(0))
	c.refused(err, problem.Conflict, "has resumed this execution meanwhile")

	_, err = n.UpdateJob(c.ctx, j.ID, 0, define("send", "step", manual)) // It no longer fans out.
	c.ok(err)
	mended.Store(true)
	n.resume(e.ID)
	_, err = n.Resume(c.ctx, e.ID, nil)
	c.refused(err, problem.Conflict, "still under way")
	close(proceed)
	same(c, "progress", n.reaches(e.ID, scheduler.Success).ProgressDone, 3)
	same(c, "items", itemsOf(s.callsOf("send")), "a b b b c")
	same(c, "attempts", attemptStatuses(n.parts(e.ID)[1]), "FAILED FAILED SUCCESS")
	same(c, "the key", s.callsOf("send")[4].IdempotencyKey, fmt.Sprint(e.ID, "-1"))
	same(c, "history", len(n.history(j.ID)), 1)
	same(c, "state", n.job(j.ID).State, scheduler.StateEnabled)
	_, err = n.Resume(c.ctx, e.ID, nil)
	c.refused(err, problem.Conflict, "nothing to resume")
}

func TestARunIsCancelledAndResumedInTheMiddleOfAFanOut(t *testing.T) {
	c := newCluster(t)
	var s script
	n := c.start(defaults, s.handler())
	list := n.step("list", manual)
	n.step("report", after(n.step("send", after(list), fanOut(scheduler.FanOut{From: "list", Parallel: 1}))))
	s.answer("list", `["a", "b", "c"]`)
	s.byName.Store("send", func(ctx context.Context) error {
		if run := job.From(ctx); run.Item == "b" && run.Attempt == 1 {
			<-ctx.Done()
		}
		return nil
	})
	root := n.runNow(list.ID).ID
	c.eventually("the second part runs", func() bool { return len(s.callsOf("send")) == 2 })
	_, err := n.Cancel(c.ctx, root)
	c.ok(err)
	n.comesTo(root, "CANCELLED: list=SUCCESS report=SKIPPED<send send=CANCELLED")
	send := stepNamed(n.run(root), "send").ExecutionID
	same(c, "parts", n.partStatuses(send), "SUCCESS CANCELLED CANCELLED")

	n.resume(send)
	n.comesTo(root, "SUCCESS: list=SUCCESS report=SUCCESS send=SUCCESS")
	same(c, "items", itemsOf(s.callsOf("send")), "a b b c")
	same(c, "reports", len(s.callsOf("report")), 1)
}
