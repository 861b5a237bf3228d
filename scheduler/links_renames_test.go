package scheduler_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/builtin"
	"github.com/belfry/belfry/scheduler/params"
)

func TestAFollowerKeepsItsResultsWhenTheirJobsAreRenamed(t *testing.T) {
	c := newCluster(t)
	requests := make(chan string, 1)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		requests <- r.URL.RequestURI() + " " + r.Header.Get("Authorization") + " " + r.Header.Get("X-Literal")
	}))
	defer receiver.Close()
	request, err := builtin.HTTPRequest([]string{receiver.URL})
	c.ok(err)
	var s script
	n := c.start(defaults, s.handler(), request)
	root := n.step("root", manual)
	export := n.step("export", after(root))
	send := n.enabled(define("send", "http.request", after(export), func(d *scheduler.Definition) {
		d.Params = params.Values{
			"url":           receiver.URL + "/${result:EXPORT}?token=hunter2hunter2",
			"authorization": "Bearer ${result:export}",
			"headers":       map[string]any{"X-Literal": "$${result:export}"},
		}
	}))
	n.redefine(export, func(d *scheduler.Definition) { d.Name = "dump" })
	s.answer("dump", "orders")
	n.comesTo(n.runNow(root.ID).ID, "SUCCESS: dump=SUCCESS root=SUCCESS send=SUCCESS")
	same(c, "the request", <-requests, "/orders?token=hunter2hunter2 Bearer orders ${result:export}")

	version := n.job(send.ID).Version
	n.redefine(export, func(d *scheduler.Definition) { d.Group = "ops" })
	same(c, "the version of a follower whose names still fit", n.job(send.ID).Version, version)

	d := n.job(export.ID).Definition
	d.Name = "a}b"
	_, err = n.UpdateJob(c.ctx, export.ID, 0, d)
	c.refused(err, problem.Conflict, "send")
	d.Name = "extract"
	_, err = n.UpdateJob(c.editorOf("ops"), export.ID, 0, d)
	c.refused(err, problem.Conflict, "a job of another group")
	same(c, "the name after two refusals", n.job(export.ID).Name, "dump")
}

func TestAResultIsNamedWithItsGroupOnceAnotherJobTakesItsName(t *testing.T) {
	c := newCluster(t)
	request, err := builtin.HTTPRequest([]string{"http://127.0.0.1"})
	c.ok(err)
	var s script
	n := c.start(defaults, s.handler(), request)
	root := n.step("root", manual)
	export, other := n.step("export", after(root)), n.step("other", after(root))
	send := n.create(define("send", "http.request", after(export, other), func(d *scheduler.Definition) {
		d.Params = params.Values{"url": "http://127.0.0.1/${result:export}/${result:other}"}
	}))
	n.redefine(other, func(d *scheduler.Definition) { d.Group, d.Name = "ops", "export" })
	edited, err := n.Job(c.editorOf("default"), send.ID)
	c.ok(err)
	same(c, "the URL", edited.Params["url"], any("http://127.0.0.1/${result:default/export}/${result:ops/export}"))
}
