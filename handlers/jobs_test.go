package handlers_test

import (
	"context"
	"encoding/csv"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/agent"
	"github.com/belfry/belfry/scheduler/alert"
	"github.com/belfry/belfry/scheduler/builtin"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
	"github.com/belfry/belfry/views"
)

type callParams struct {
	Host    string            `json:"host" default:"example.com"`
	Headers map[string]string `json:"headers" masked:"true"`
	Token   job.Secret        `json:"token" sentto:"host"`
}

var call = job.NewHandler("test.call", "Call a host", func(context.Context, callParams) error { return nil })

func withCall(t *testing.T) *portaltest.Portal {
	nightly := call.SystemJob("nightly", job.Cron("0 2 29 2 *", "UTC"), callParams{Host: "example.org"})
	return portaltest.Start(t, portaltest.Options{Definitions: []job.Definition{call, nightly}})
}

func jobForm(changes url.Values) url.Values {
	form := url.Values{
		"name": {"report"}, "handler": {"demo.noop"}, "version": {"1"}, "source": {"cron"},
		"schedule.kind": {"cron"}, "schedule.cron": {"0 9 * * *"}, "schedule.zone": {"UTC"},
	}
	maps.Copy(form, changes)
	return form
}

func jobNamed(t *testing.T, p *portaltest.Portal, name string) scheduler.Job {
	t.Helper()
	found, err := p.Scheduler.Jobs(t.Context(), scheduler.JobFilter{Search: name})
	if err != nil || len(found.Items) != 1 {
		t.Fatalf("%d jobs are called %s (%v)", len(found.Items), name, err)
	}
	return found.Items[0]
}

func TestABadJobFormSaysAllThatIsWrongAndKeepsWhatWasTyped(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	editor := signedIn(t, p, rbac.Editor)
	bad := jobForm(url.Values{
		"name": {" "}, "description": {"kept <b>text</b>"}, "handler": {"demo.log"}, "params.lines": {"many"},
		"schedule.cron": {"61 9 * * *"}, "timeout": {"soon"}, "max_retries": {"101"},
	})
	a := editor.post("/jobs/new", bad).is(http.StatusUnprocessableEntity).
		says("kept <b>text</b>", `value="many"`, `value="61 9 * * *"`, `value="soon"`, "Is required", "Must be from 0 to 100").omits("<b>text")
	if blamed := strings.Count(a.body, `aria-invalid="true"`); blamed != 5 {
		t.Errorf("%d inputs are marked invalid, want 5", blamed)
	}
	editor.with("Accept-Language", "zh-CN,zh;q=0.9,en;q=0.8").post("/jobs/new", bad).says("必须填写", "须为整数")
	editor.get("/jobs?kind=dynamic").says("No job matches")
}

func TestTheScheduleEditorKeepsBothSidesInStep(t *testing.T) {
	support := signedIn(t, portaltest.Start(t, portaltest.Options{}), rbac.Support)
	for query, want := range map[string][]string{
		"source=builder&builder.mode=weekly&builder.time=07:30&builder.weekdays=4":             {`value="30 7 * * THU"`, "Thursday"},
		"source=builder&builder.mode=monthly_last_day&builder.time=18:00":                      {`value="0 18 L * *"`, "last day"},
		"source=builder&builder.mode=minutes&builder.interval=35&builder.time=":                {`value="*/35 * * * *"`, "uneven"},
		"source=builder&builder.mode=weekly&builder.time=07:30":                                {"On days: needs at least one"},
		"source=builder&builder.mode=daily&builder.time=":                                      {"must be a time of day"},
		"source=cron&schedule.cron=0+15+10+%3F+*+FRI%233":                                      {`value="monthly_nth_weekday" selected`, `value="10:15"`},
		"source=cron&schedule.cron=0+0+9+%3F+*+5":                                              {"in Quartz but"},
		"source=cron&schedule.cron=0+9+*+*+*&schedule.zone=Asia/Shanghai":                      {"09:00:00 UTC+8", "01:00:00 UTC"},
		"source=cron&schedule.cron=CRON_TZ%3DAsia/Tokyo+0+9+*+*+*&schedule.zone=Europe/Berlin": {"09:00:00 UTC+9", `value="Asia/Tokyo"`},
		"source=cron&schedule.cron=0+9+*+*+*&schedule.zone=Mars/Olympus":                       {"Time zone: "},
	} {
		support.get("/schedules/preview?schedule.kind=cron&" + query).is(http.StatusOK).says(want...)
	}
}

func TestAnEditOverANewerOneIsRefusedUntilItIsMeant(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	editor, edit := signedIn(t, p, rbac.Editor), "/jobs/"+p.AddJob("report", "demo.noop", nil).ID.String()+"/edit"
	editor.post(edit, jobForm(url.Values{"description": {"theirs"}})).is(http.StatusSeeOther)
	editor.post(edit, jobForm(url.Values{"description": {"mine"}})).is(http.StatusConflict).says("someone else has edited", "mine", `name="replaces" value="2"`)
	editor.post(edit, jobForm(url.Values{"description": {"mine"}, "version": nil})).is(http.StatusConflict)
	editor.post(edit, jobForm(url.Values{"description": {"mine"}, "replaces": {"2"}})).is(http.StatusSeeOther)
	if got := jobNamed(t, p, "report").Description; got != "mine" {
		t.Errorf("the description is %q", got)
	}
}

func TestATimeThatHasPassedIsBlamedBesideOtherSlips(t *testing.T) {
	editor := signedIn(t, portaltest.Start(t, portaltest.Options{}), rbac.Editor)
	form := jobForm(url.Values{"schedule.kind": {"once"}, "schedule.at": {"2020-03-28T02:30"}, "timeout": {"10"}})
	editor.post("/jobs/new", form).is(http.StatusUnprocessableEntity).says("Must be a number with a unit", "Has passed")
}

func TestAnUntouchedOnceScheduleKeepsItsInstant(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	secondPass := time.Date(2099, time.November, 1, 6, 30, 0, 250e6, time.UTC) // 01:30 in New York, again.
	added := p.AddJob("report", "demo.noop", nil, func(d *scheduler.Definition) {
		d.Schedule = schedule.Spec{Kind: schedule.Once, At: secondPass, Zone: "America/New_York"}
	})
	editor, edit, stored := signedIn(t, p, rbac.Editor), "/jobs/"+added.ID.String()+"/edit", secondPass.Format(time.RFC3339Nano)
	editor.get(edit).says(`value="2099-11-01T01:30:00"`, stored)
	editor.post(edit, jobForm(url.Values{
		"schedule.kind": {"once"}, "schedule.at": {"2099-11-01T01:30"}, "schedule.zone": {"America/New_York"}, "stored_at": {stored},
	})).is(http.StatusSeeOther)
	if got := jobNamed(t, p, "report").Schedule.At; !got.Equal(secondPass) {
		t.Errorf("it moved to %s", got)
	}
}

func TestOnlyTheRetriesOfASystemJobCanBeEdited(t *testing.T) {
	p := withCall(t)
	before := jobNamed(t, p, "nightly")
	editor, edit := signedIn(t, p, rbac.Editor), "/jobs/"+before.ID.String()+"/edit"
	editor.get(edit).says("belong to the code", `name="max_retries"`).omits(`name="schedule.cron"`, `name="params.host"`)
	editor.post(edit, jobForm(url.Values{"max_retries": {"３"}, "retry_interval": {"1m"}})).is(http.StatusSeeOther)
	if after := jobNamed(t, p, "nightly"); after.MaxRetries != 3 || after.RetryInterval != time.Minute || after.Schedule != before.Schedule {
		t.Errorf("it became %+v", after.Definition)
	}
}

func TestSecretsReachNoPageAndMaskedValuesOnlyEditors(t *testing.T) {
	p := withCall(t)
	p.Must(p.Access.CreateRole(p.As("dana"), rbac.Role{Name: "adder", Permissions: []rbac.Permission{rbac.JobList, rbac.LogList, rbac.JobAdd}}))
	editor, adder := signedIn(t, p, rbac.Editor), signedIn(t, p, "adder")
	form := jobForm(url.Values{"handler": {"test.call"}, "params.headers": {"Key: hush-1"}, "params.token": {"top-secret"}})
	page := editor.post("/jobs/new", form).is(http.StatusSeeOther).header.Get("Location")
	editor.post("/jobs/new", form).is(http.StatusConflict).omits("top-secret")
	form.Set("params.headers", "Key: hush-2")
	form.Set("params.token", "")
	editor.post(page+"/edit", form).is(http.StatusSeeOther)
	stored := jobNamed(t, p, "report")
	if len(stored.Secrets) != 1 {
		t.Error("an edit that left the secret empty lost it")
	}
	for _, path := range []string{page, page + "/versions", "/jobs/new?copy=" + stored.ID.String(), "/executions/" + p.Run(stored.ID).ID.String()} {
		editor.get(path).is(http.StatusOK).says("hush-2").omits("top-secret")
		adder.get(path).is(http.StatusOK).omits("hush-", "top-secret")
	}
	editor.get("/jobs/new?copy=" + stored.ID.String()).says("“Token” is not copied").omits("“Headers” is not copied")
	adder.get("/jobs/new?copy="+stored.ID.String()).says("“Token” is not copied", "“Headers” is not copied")
	editor.post(page+"/run-with-params", url.Values{"params.host": {"example.net"}}).is(http.StatusUnprocessableEntity).says("Must be entered again")
}

func TestASealedHeaderShowsOnceAndIsNotCopied(t *testing.T) {
	request, err := builtin.HTTPRequest([]string{"http://127.0.0.1:9"})
	if err != nil {
		t.Fatal(err)
	}
	p := portaltest.Start(t, portaltest.Options{Definitions: []job.Definition{request}})
	id := p.AddJob("call", "http.request", params.Values{"url": "http://127.0.0.1:9/", "headers": "Accept: text/csv\nX-Api-Key: hunter2"}).ID.String()
	editor := signedIn(t, p, rbac.Editor)
	if page := editor.get("/jobs/" + id).says("X-Api-Key: " + params.Mask); strings.Count(page.body, ">Headers<") != 1 {
		t.Error(page.body)
	}
	editor.get("/jobs/new?copy="+id).says("Accept: text/csv", "“X-Api-Key” is not copied").omits(params.Mask, "hunter2")
}

func TestABulkActionNamesTheJobThatItCouldNotChange(t *testing.T) {
	p := withCall(t)
	ids := url.Values{"job_id": {p.AddJob("report", "demo.noop", nil).ID.String(), jobNamed(t, p, "nightly").ID.String()}}
	editor := signedIn(t, p, rbac.Editor)
	editor.asHTMX("").post("/jobs/delete", ids).says("Only 1 of 2 jobs could be deleted. nightly: ").sets("HX-Trigger", "refresh")
	editor.get("/jobs?state=deleted").says("report").omits("nightly")
}

func TestWhyItDidNotRun(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	slow := p.AddJob("slow", "demo.progress", params.Values{"duration": "1h"}, func(d *scheduler.Definition) {
		d.Schedule = schedule.Spec{Kind: schedule.Cron, Cron: "* * * * * *"}
	})
	_, err := p.Scheduler.EnableJob(p.As("dana"), slow.ID)
	p.Must(err)
	var skipped scheduler.Execution
	testserver.Eventually(t, "a due time is skipped", func() bool {
		found, err := p.Scheduler.Executions(t.Context(), scheduler.ExecutionFilter{JobID: slow.ID, Status: scheduler.Skipped})
		p.Must(err)
		for _, e := range found.Items {
			// A time on the minute stands for the whole minute, and so for other due times too.
			if e.LastScheduledAt.Second() != 0 {
				skipped = e
			}
		}
		return skipped.ID != 0
	})
	_, err = p.Scheduler.DisableJob(p.As("dana"), slow.ID, scheduler.Pause{Reason: "stocktaking"})
	p.Must(err)

	operator, page := signedIn(t, p, rbac.Operator).with("Cookie", "belfry_zone=Asia%2FShanghai"), "/jobs/"+slow.ID.String()
	why := func(at time.Time) answer {
		return operator.get(page + "/why?at=" + at.UTC().Add(8*time.Hour).Format("2006-01-02T15:04:05")).is(http.StatusOK)
	}
	due := skipped.LastScheduledAt
	runIt := fmt.Sprintf("%s/run-due-time?at=%d", page, due.UnixMilli())
	why(due).says("It was skipped at", "UTC+8 because an earlier execution was still running", skipped.BlockerID.String(), runIt)
	why(due.Add(-time.Hour)).says("It did not exist until")
	why(due.Add(time.Hour)).says("It was disabled by dana at", "stocktaking")

	id, err := scheduler.ParseID(strings.TrimPrefix(operator.post(runIt, nil).header.Get("Location"), "/executions/"))
	p.Must(err)
	if run, err := p.Scheduler.Execution(t.Context(), id); err != nil || !run.ScheduledAt.Equal(due) {
		t.Errorf("it was run for %s, not %s (%v)", run.ScheduledAt, due, err)
	}
}

func TestHistoryIsFilteredInTheViewersZone(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	run := p.Run(p.AddJob("report", "demo.noop", nil).ID)
	p.AddJob("report again", "demo.noop", nil)
	support := signedIn(t, p, rbac.Support)
	inShanghai, wall := support.with("Cookie", "belfry_zone=Asia%2FShanghai"), run.ListedAt.Add(8*time.Hour)
	around := "/executions?from=" + wall.Format("2006-01-02T15:04") + "&to=" + wall.Add(time.Minute).Format("2006-01-02T15:04")
	inShanghai.get(around).says(run.ID.String(), wall.Format(time.DateTime), "Asia/Shanghai")
	support.get(around).says("No execution matches")

	support.get("/executions?q=+"+run.ID.String()).sets("Location", "/executions/"+run.ID.String())
	support.get("/executions?q=report").says("Which job?", "report again")
	support.get("/executions?q=again").omits(run.ID.String())
}

func TestAnEmptyHistoryClaimsNoFailuresOnlyWhereItLooked(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	run := p.Run(p.AddJob("invoices", "demo.noop", nil).ID)
	support := signedIn(t, p, rbac.Support)
	support.get("/executions?status=FAILED&q=invoices").says("No failures")
	support.get("/executions?status=FAILED&q=invioces").says("No job has that name").omits("No failures")
	support.get("/executions?status=FAILED&to=2001-01-01T00:00").says("has expired or was deleted").omits("No failures")
	support.get("/executions?status=FAILED&from=2001-01-01T00:00").says("Nothing that is still kept matches").omits("No failures")

	p.Must(p.Scheduler.DeleteJob(p.As("dana"), run.JobID))
	support.get("/executions?q=invoices").says(run.ID.String())
}

func TestTheCSVHasNoLiveFormula(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	failing := p.AddJob("=1+1", "demo.fail", params.Values{"message": `-2;@SUM(A1), "报表"`}, func(d *scheduler.Definition) { d.Group = "+x" })
	p.Run(failing.ID)
	p.Run(p.AddJob("fine", "demo.noop", nil).ID)
	a := signedIn(t, p, rbac.Support).get("/executions.csv?status=FAILED").sets("Content-Type", "text/csv; charset=utf-8")
	text, marked := strings.CutPrefix(a.body, "\ufeff")
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil || !marked || len(rows) != 2 {
		t.Fatalf("the file is %q (%v)", a.body, err)
	}
	for i, column := range rows[0] {
		if want, ok := map[string]string{"job": "'=1+1", "group": "'+x", "error": `'-2;'@SUM(A1), "报表"`}[column]; ok && rows[1][i] != want {
			t.Errorf("%s is %q, want %q", column, rows[1][i], want)
		}
	}
}

func TestAgentsAndChannelsAreSavedOverANewerEditOnlyWhenItIsMeant(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	admin := signedIn(t, p, rbac.Admin)
	analyst, err := p.Agents.Create(t.Context(), agent.Definition{Name: "a", BaseURL: p.URL, Model: "m"})
	p.Must(err)
	ops, err := p.Alerts.CreateChannel(t.Context(), alert.Definition{Settings: alert.Settings{Name: "a", Kind: alert.Webhook, AllJobs: true}, URL: p.URL})
	p.Must(err)
	for _, link := range []views.Link{views.UpdateAgentRoute.To(analyst.ID), views.UpdateChannelRoute.To(ops.ID)} {
		edit := link.URL(views.WithViewer(t.Context(), &views.Viewer{}))
		form := url.Values{"version": {"1"}, "name": {"theirs"}, "base_url": {p.URL}, "model": {"m"}, "kind": {"webhook"}, "all_jobs": {"true"}}
		admin.post(edit, form).is(http.StatusSeeOther)
		form.Set("name", "mine")
		admin.post(edit, form).is(http.StatusConflict).says(`value="mine"`, `name="replaces" value="2"`)
		form.Del("version")
		admin.post(edit, form).is(http.StatusConflict)
		form.Set("replaces", "2")
		admin.post(edit, form).is(http.StatusSeeOther)
	}
}
