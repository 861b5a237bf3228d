package handlers_test

import (
	"net/http"
	"net/url"
	"strconv"
	"testing"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/views"
)

func TestVersionsAndTheAuditTrailSpeakTheViewersWords(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	admin, dana := signedIn(t, p, rbac.Admin), p.As("dana")
	j := p.AddJob("report", "demo.log", params.Values{"lines": 1})
	j.Params["per_second"], j.MaxRetries, j.Backoff, j.Takeover = 7, 2, scheduler.Exponential, false
	_, err := p.Scheduler.UpdateJob(dana, j.ID, 0, j.Definition)
	p.Must(err)
	run := p.Run(j.ID)
	_, err = p.Scheduler.ClearExecutions(dana, scheduler.ExecutionFilter{JobID: j.ID, Status: scheduler.Success})
	p.Must(err)
	p.Must(p.Access.SetPermission(dana, rbac.Support, rbac.JobRun, true))

	raw := []string{"max_retries", "per_second", "exponential", "monitor:", "SUCCESS", "job_id=" + j.ID.String() + "&amp;", "execution " + run.ID.String(), ">system<"}
	versions := "/jobs/" + j.ID.String() + "/versions"
	admin.get(versions).says("Retries", "Double the wait each time", "The execution fails").omits(raw...)
	admin.get("/audit").says("If its node dies, Retries, Backoff", "Given: Run and cancel", "Status: Succeeded").omits(raw...)
	chinese := admin.with("Accept-Language", "zh")
	for _, page := range []string{versions, "/audit"} {
		chinese.get(page).is(http.StatusOK).omits(raw...).omits("Retries", "Given", "Succeeded", "Changed")
	}
}

func TestASecretThatWasNeverSetIsNoChange(t *testing.T) {
	before, after := scheduler.NewDefinition(), scheduler.NewDefinition()
	after.Params = params.Values{"authorization": nil}
	if changes := scheduler.Diff(before, after); len(changes) > 0 {
		t.Errorf("got %v", changes)
	}
}

func TestTheAuditTrailOfOneJob(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	admin := signedIn(t, p, rbac.Admin)
	daily := p.AddJob("report daily", "demo.log", params.Values{"lines": 1})
	p.AddJob("report weekly", "demo.log", nil)
	p.Must(p.Scheduler.DeleteExecution(p.As("dana"), p.Run(daily.ID).ID))
	link := "/audit?job_id=" + daily.ID.String()
	admin.get("/jobs/" + daily.ID.String()).says(link)
	for _, page := range []string{link, "/audit?q=daily"} {
		admin.asHTMX("events").get(page).says("Created a job", "Ran a job", "Deleted an execution").omits("weekly", "Signed in")
	}
	admin.get("/audit?q=report").says("Which job?", link)
	admin.get("/audit?q=nothing").says("No job has that name")
}

func TestAUserDoesNotInheritANamesakesEvents(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	admin, first := signedIn(t, p, rbac.Admin), signedIn(t, p, rbac.Support)
	first.post("/logout", nil)
	p.Must(p.Access.DeleteUser(p.As("dana"), first.user.ID, rbac.AnyVersion))
	second := signedIn(t, p, rbac.Support)
	of := func(v *visitor) string {
		return "/audit?actor=" + url.QueryEscape(views.ActorKey(v.user.Name, v.user.ID))
	}
	admin.get("/users").says(of(second))
	admin.asHTMX("events").get(of(first)).says("support (deleted)", "Signed out")
	for _, page := range []string{of(second), "/audit?actor=support"} {
		admin.asHTMX("events").get(page).says("Signed in").omits("Signed out", "(deleted)")
	}
}

func TestARestoreFromAStalePageIsRefused(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	editor, j := signedIn(t, p, rbac.Editor), p.AddJob("report", "demo.log", nil)
	describe := func(text string) {
		j.Description = text
		_, err := p.Scheduler.UpdateJob(p.As("dana"), j.ID, 0, j.Definition)
		p.Must(err)
	}
	page := "/jobs/" + j.ID.String()
	restore := page + "/versions/1/restore?version="
	describe("mine")
	editor.get(page + "/versions").says(restore + "2")
	describe("a colleague's")
	editor.asHTMX("job").post(restore+"2", nil).is(http.StatusConflict).says("nothing was restored").sets("HX-Trigger", "refresh")
	editor.get(page).says("a colleague's")
	editor.asHTMX("job").post(restore+"3", nil).says("Version 1 is restored")
}

func TestNobodyIsLeftOnAPageThatTheyMayNotSee(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	p.AddUser("ada", rbac.Admin)
	p.Must(p.Access.CreateRole(p.As("dana"), rbac.Role{Name: "auditor", Permissions: []rbac.Permission{rbac.AuditList}}))
	admin := signedIn(t, p, rbac.Admin)
	form := url.Values{"roles": {"auditor"}, "version": {strconv.Itoa(admin.user.Version)}}
	admin.asHTMX("dialog").post("/users/"+strconv.FormatInt(admin.user.ID, 10)+"/roles", form).sets("HX-Redirect", "/audit")
	admin.get("/audit").says("“admin” is saved. You may no longer see that page.").omits("does not allow")
	admin.get("/").sets("Location", "/audit")
}
