//go:build integration

package browsertest

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/params"
)

func TestBackReturnsToTheEarlierFilter(t *testing.T) {
	b := visit(t, openOffice(t).Portal, rbac.Support)
	b.click("Jobs")
	b.choose("Group", "billing")
	b.seeAt("/jobs?group=billing")
	b.choose("State", "Failing")
	b.seeAt("/jobs?state=failing&group=billing")
	b.seeNo("Month-end statements")
	b.click("Nightly invoices")
	b.see("Recent executions")

	must(t, b.page.NavigateBack())
	b.seeValue("State", "failing")
	b.see("1 job")
	must(t, b.page.NavigateBack())
	b.seeValue("State", "")
	b.seeValue("Group", "billing")
	b.see("Month-end statements")
}

func TestASelectionSurvivesAPoll(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	p.AddJob("first", "demo.noop", nil)
	p.AddJob("second", "demo.noop", nil)
	b := visit(t, p, rbac.Operator)
	b.open("/jobs?kind=dynamic")
	p.AddJob("third", "demo.noop", nil)
	b.see("third")

	b.click("Select first")
	b.click("Select third")
	b.awaitPoll("jobs")
	b.see("Selected: 2")
	b.audit("selection")
	b.click("Enable")
	b.see("Enable 2 jobs")
	b.click("Enable")
	b.see("2 jobs are enabled.")
	b.seeNo("Selected:")
	b.until("the two are on", `() => [...document.querySelectorAll(".switch")].map((s) => s.ariaChecked).join() === "true,false,true"`)

	b.click("Select first")
	b.see("Selected: 1")
	b.fill("Search jobs", "none of them")
	b.see("No job matches")
	b.seeNo("Selected:")
}

func TestUnderABasePathBehindAProxy(t *testing.T) {
	const basePath = "/ops/cron"
	p := portaltest.Start(t, portaltest.Options{BasePath: basePath})
	p.AddJob("chatty", "demo.log", params.Values{"lines": 100000})
	node, err := url.Parse(strings.TrimSuffix(p.URL, basePath))
	must(t, err)
	forward := httputil.NewSingleHostReverseProxy(node)
	forward.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {} // A visitor who leaves a page cuts its requests off.
	var down atomic.Bool
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !strings.HasPrefix(r.URL.Path, basePath+"/"):
			t.Errorf("%s is outside the base path", r.URL)
		case down.Load():
			http.Error(w, "<h1>Bad Gateway</h1>", http.StatusBadGateway)
		default:
			forward.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)

	p.AddUser("ada", rbac.Admin)
	b := newTab(t, proxy.URL+basePath)
	b.open("/jobs")
	b.signIn("ada", portaltest.Password)
	b.click("chatty")
	b.click("Run now")
	b.see("Live")
	b.seeMoreLines(3)

	b.expectErrors("status of 502", "status 502", "ERR_", "network error", "Failed to fetch")
	down.Store(true)
	proxy.CloseClientConnections()
	b.see("Belfry is not answering")
	b.seeNo("Bad Gateway")
	down.Store(false)
	b.seeNo("Belfry is not answering")
	b.seeMoreLines(10)
	b.seeUnbrokenLog()
	b.click("Sign out")
	b.see("Sign in to Belfry")
}

func TestMarkupStaysText(t *testing.T) {
	const markup = `<img src=x class=injected></textarea>"'><hx-partial hx-target=body>`
	p := portaltest.Start(t, portaltest.Options{Node: markup})
	marked := p.AddJob(markup, "demo.fail", params.Values{"message": markup}, func(d *scheduler.Definition) { d.Group, d.Description = markup, markup })
	b := visit(t, p, rbac.Admin)
	check := func() {
		t.Helper()
		b.see(markup)
		if b.eval(`() => document.querySelectorAll(".injected").length`) != "0" {
			t.Errorf("markup became an element on %s", b.eval(`() => location.href`))
		}
	}
	job := "/jobs/" + marked.ID.String()
	b.open(job)
	b.click("Enable")
	b.see("is enabled")
	check()
	b.click("Run now")
	b.see("Failed: " + markup)
	check()
	for _, path := range []string{"/", "/jobs", "/executions", job + "/edit", job + "/versions"} {
		b.open(path)
		check()
	}
}
