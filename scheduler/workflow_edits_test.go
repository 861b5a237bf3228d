package scheduler_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/builtin"
	"github.com/belfry/belfry/scheduler/params"
)

func (n node) redefine(j scheduler.Job, edit func(*scheduler.Definition)) {
	n.Helper()
	d := n.job(j.ID).Definition
	edit(&d)
	_, err := n.UpdateJob(n.ctx, j.ID, 0, d)
	n.ok(err)
}

func TestARunUnderWayKeepsTheSourceOfItsFanOut(t *testing.T) {
	c := newCluster(t)
	var s script
	n := c.start(defaults, s.handler())
	root := n.step("root", manual)
	old, fresh := n.step("old", after(root)), n.step("fresh", after(root))
	send := n.step("send", after(old), fanOut(scheduler.FanOut{From: "old"}))
	s.answer("old", `["a"]`)
	s.answer("fresh", `["b"]`)

	// At the edit, one run's step is running, one waits for its lock, and one is yet to be decided.
	releaseSend := s.hold("send")
	running := n.runNow(root.ID).ID
	c.eventually("a part runs", func() bool { return len(s.callsOf("send")) == 1 })
	n.comesTo(running, "RUNNING: fresh=SUCCESS old=SUCCESS root=SUCCESS send=RUNNING")
	waiting := n.runNow(root.ID).ID
	n.comesTo(waiting, "RUNNING: fresh=SUCCESS old=SUCCESS root=SUCCESS send=QUEUED")
	releaseRoot := s.hold("root")
	undecided := n.runNow(root.ID).ID
	n.redefine(send, func(d *scheduler.Definition) { d.Schedule, d.FanOut.From = after(fresh), "fresh" })
	releaseSend()
	releaseRoot()

	const succeeded = "SUCCESS: fresh=SUCCESS old=SUCCESS root=SUCCESS send=SUCCESS"
	for _, id := range []scheduler.ID{running, waiting, undecided} {
		n.comesTo(id, succeeded)
	}
	n.comesTo(n.runNow(root.ID).ID, succeeded)
	same(c, "items", itemsOf(s.callsOf("send")), "a a a b")
}

func TestRenamingAnUpstreamJobBreaksNeitherARunNorItsResume(t *testing.T) {
	c := newCluster(t)
	paths := make(chan string, 2)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		paths <- r.URL.Path
		if r.URL.Path == "/before/orders" {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	defer receiver.Close()
	request, err := builtin.HTTPRequest([]string{receiver.URL})
	c.ok(err)
	var s script
	n := c.start(defaults, s.handler(), request)
	root := n.step("root", manual)
	export := n.step("export", after(root))
	send := n.enabled(define("send", "http.request", after(export), func(d *scheduler.Definition) {
		d.Params = params.Values{"url": receiver.URL + "/before/${result:export}"}
	}))
	s.answer("dump", "orders")

	release := s.hold("root")
	id := n.runNow(root.ID).ID
	n.redefine(export, func(d *scheduler.Definition) { d.Name = "dump" })
	n.redefine(send, func(d *scheduler.Definition) { d.Params = params.Values{"url": receiver.URL + "/after/${result:dump}"} })
	release()
	n.comesTo(id, "FAILED: export=SUCCESS root=SUCCESS send=FAILED")
	n.resume(id)
	n.comesTo(id, "SUCCESS: dump=SUCCESS root=SUCCESS send=SUCCESS")
	same(c, "requests", len(paths), 2)
	same(c, "paths", <-paths+" "+<-paths, "/before/orders /after/orders")
}

func TestWhatIsResumedCountsItsDurationFromTheResume(t *testing.T) {
	c := newCluster(t)
	var s script
	n := c.start(defaults, s.handler())
	root := n.step("root", manual)
	n.step("plain", after(root))
	n.step("split", after(root), items("a"))
	s.fail("plain", "split")
	id := n.runNow(root.ID).ID
	failed := n.ended(id)
	c.eventually("the clock has moved on", func() bool { return n.Now().After(failed.FinishedAt) })

	s.byName.Clear()
	n.resume(id)
	run := n.ended(id)
	split := stepNamed(run, "split").ExecutionID
	for what, id := range map[string]scheduler.ID{"step": stepNamed(run, "plain").ExecutionID, "fan-out": split, "part": n.parts(split)[0].ID} {
		if e := n.outcome(id); e.Status != scheduler.Success || e.StartedAt.Before(run.Resumes[0].At) {
			t.Errorf("the %s is %s, started at %v, and was resumed at %v", what, e.Status, e.StartedAt, run.Resumes[0].At)
		}
	}
}
