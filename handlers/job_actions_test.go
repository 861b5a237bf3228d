package handlers_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/params"
)

func TestRunningWithParamsCanBeGrantedToOperators(t *testing.T) {
	p := withCall(t)
	j := p.AddJob("report", "test.call", params.Values{"headers": map[string]any{"Key": "hush"}})
	operator, run := signedIn(t, p, rbac.Operator), "/jobs/"+j.ID.String()+"/run-with-params"
	operator.get(run).is(http.StatusForbidden)
	p.Must(p.Access.SetPermission(p.As("dana"), rbac.Operator, rbac.JobRunWithParams, true))
	operator.get(run).is(http.StatusOK).omits("hush")
	operator.get("/jobs/" + j.ID.String() + "/edit").is(http.StatusForbidden)

	form := url.Values{"params.host": {"example.net"}, "params.headers": {"Key: " + params.Mask + "\nMore: 1"}}
	operator.post(run, form).is(http.StatusUnprocessableEntity).says("hidden from you")
	form.Set("params.headers", "Key: "+params.Mask)
	id, err := scheduler.ParseID(strings.TrimPrefix(operator.post(run, form).is(http.StatusSeeOther).header.Get("Location"), "/executions/"))
	p.Must(err)
	e, err := p.Scheduler.Execution(p.As("dana"), id)
	if err != nil || e.Params["host"] != "example.net" || params.Text(e.Params["headers"]) != "Key: hush" {
		t.Errorf("it ran with %v (%v)", e.Params, err)
	}
}

func TestADateWithNoTimeIsThatWholeDay(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	run := p.Run(p.AddJob("report", "demo.noop", nil).ID)
	admin := signedIn(t, p, rbac.Admin).with("Cookie", "belfry_zone=Asia%2FShanghai")
	day := func(offset int) string {
		return run.ListedAt.UTC().Add(8*time.Hour).AddDate(0, 0, offset).Format(time.DateOnly)
	}
	for path, shown := range map[string]string{"/executions": run.ID.String(), "/audit": "default/report"} {
		admin.get(path + "?from=" + day(0) + "&to=" + day(0)).is(http.StatusOK).says(shown)
		admin.get(path + "?from=" + day(1)).is(http.StatusOK).omits(shown)
		admin.get(path + "?from=" + day(0) + "&to=" + day(-1)).is(http.StatusUnprocessableEntity).says("To: must be later")
	}
	admin.get("/executions?to=" + day(-1)).is(http.StatusOK).omits(run.ID.String())
	admin.get("/executions.csv").says("last_scheduled_at")
}

func TestAChangeThatIsSentAgainIsMadeOnceUnlessItWasRefused(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	other := portaltest.Start(t, portaltest.Options{Stores: p.Stores, Node: "node-2"})
	editor := signedIn(t, p, rbac.Editor).asHTMX("job-form").with("Belfry-Once", strings.Repeat("a", 32))
	editor.post("/jobs/new", jobForm(url.Values{"name": {""}})).is(http.StatusUnprocessableEntity)
	created := editor.post("/jobs/new", jobForm(nil)).is(http.StatusNoContent).header.Get("HX-Redirect")
	editor.on(other).post("/jobs/new", jobForm(nil)).is(http.StatusNoContent).sets("HX-Redirect", created)
}
