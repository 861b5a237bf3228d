package handlers_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
)

// apiOf gives a function that makes a call such as "GET /jobs" to the JSON API, as the visitor's user.
func apiOf(p *portaltest.Portal, v *visitor) func(call, body string) answer {
	_, token, err := p.Access.IssueToken(v.t.Context(), rbac.NewToken{UserID: v.user.ID, Name: "test"})
	p.Must(err)
	return func(call, body string) answer {
		method, path, _ := strings.Cut(call, " ")
		request := httptest.NewRequestWithContext(v.t.Context(), method, "/api/v1"+path, strings.NewReader(body))
		request.Header.Set("Authorization", "Bearer "+token)
		response := httptest.NewRecorder()
		p.ServeHTTP(response, request)
		return answer{t: v.t, to: call, status: response.Code, header: response.Header(), body: response.Body.String()}
	}
}

// submitted gives what a browser would post from the job form on a page.
func submitted(t *testing.T, page string) url.Values {
	t.Helper()
	root, err := html.Parse(strings.NewReader(page))
	if err != nil {
		t.Fatal(err)
	}
	values := url.Values{}
	for node := range root.Descendants() {
		attributes := attributesOf(node)
		name, value := attributes.Get("name"), attributes.Get("value")
		switch kind := attributes.Get("type"); {
		case attributes.Has("disabled"):
		case node.Data == "option" && attributes.Has("selected"):
			values.Add(attributesOf(node.Parent).Get("name"), value)
		case node.Data == "textarea" && node.FirstChild != nil:
			values.Add(name, node.FirstChild.Data)
		case node.Data == "input" && (kind != "checkbox" && kind != "radio" || attributes.Has("checked")):
			values.Add(name, value)
		}
	}
	return values
}

func attributesOf(node *html.Node) url.Values {
	attributes := url.Values{}
	for _, attribute := range node.Attr {
		attributes.Set(attribute.Key, attribute.Val)
	}
	return attributes
}

// changeField gives a field a valid value that is neither its default nor the one that it has. A
// field of a new type fails here until it is given one.
func changeField(t *testing.T, field scheduler.Field, d *scheduler.Definition) {
	t.Helper()
	switch value := field.Pointer(d).(type) {
	case *string:
		*value = "demo.progress" // It is a valid name, text and handler alike.
		if field.Name == "handler" {
			d.Params = nil
		}
	case *bool:
		*value = !*value
	case *int:
		*value += 7
		if field.Name == "max_waiting" {
			d.Overlap = scheduler.Queue
		}
	case *time.Duration:
		*value += 90 * time.Second
	case *scheduler.Overlap:
		*value = scheduler.Allow
	case *scheduler.Misfire:
		*value = scheduler.Skip
	case *scheduler.Backoff:
		*value = scheduler.Exponential
	case *scheduler.Labels:
		*value = scheduler.Labels{"region": "华东", "gpu": "007"}
	case *scheduler.FanOut:
		*value = scheduler.FanOut{Items: []string{"007", "no", "华东", `{"id":1}`}, Parallel: 2}
	case *params.Values:
		*value = params.Values{"text": "a <new> line"}
	case *schedule.Spec:
		*value = schedule.Spec{Kind: schedule.Rate, Every: time.Hour, InitialDelay: time.Minute}
	default:
		t.Fatalf("changeField has no value for %s, of type %T", field.Name, value)
	}
}

func TestEveryFieldSurvivesTheFormTheAPIFilesAndVersions(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	admin := signedIn(t, p, "admin")
	api, ctx := apiOf(p, admin), p.As("dana")
	if got, want := len(scheduler.Fields()), reflect.TypeFor[scheduler.Definition]().NumField(); got != want {
		t.Fatalf("%d of %d fields are listed", got, want)
	}
	_, err := p.Scheduler.CreatePool(ctx, scheduler.PoolDefinition{Name: "demo.progress", Limit: 1})
	p.Must(err)
	for _, field := range scheduler.Fields() {
		base := p.AddJob("job "+field.Name, "demo.log", nil)
		address := "/jobs/" + base.ID.String()
		wanted := base.Definition
		changeField(t, field, &wanted)
		changed, err := p.Scheduler.UpdateJob(ctx, base.ID, 0, wanted)
		p.Must(err)

		blames := func(d scheduler.Difference) bool { return strings.Split(d.Field, ".")[0] == field.Name }
		if !slices.ContainsFunc(scheduler.Diff(base.Definition, changed.Definition), blames) {
			t.Errorf("%s: the change was not stored, or is not in the diff", field.Name)
		}
		if field.Scalar() && field.Value(&changed.Definition) != field.Value(&wanted) {
			t.Errorf("%s: %v was stored as %v", field.Name, field.Value(&wanted), field.Value(&changed.Definition))
		}
		form := submitted(t, admin.get(address+"/edit").is(http.StatusOK).body)
		var object map[string]json.RawMessage
		p.Must(json.Unmarshal([]byte(api("GET "+address, "").is(http.StatusOK).body), &object))
		delete(object, "version")
		body, err := json.Marshal(object)
		p.Must(err)
		file := api("GET /export?id="+base.ID.String(), "").is(http.StatusOK).says("version: 2\n").body

		// Each way starts from the job as it was, and must bring the changed one back.
		comesBack := func(way string, bring func(version int) scheduler.ID) {
			reset, err := p.Scheduler.UpdateJob(ctx, base.ID, 0, base.Definition)
			p.Must(err)
			got, err := p.Scheduler.Job(ctx, bring(reset.Version))
			p.Must(err)
			if !reflect.DeepEqual(got.Definition, changed.Definition) {
				t.Errorf("%s, through %s:\n got %+v\nwant %+v", field.Name, way, got.Definition, changed.Definition)
			}
		}
		comesBack("the form", func(version int) scheduler.ID {
			form.Set("version", strconv.Itoa(version))
			admin.post(address+"/edit", form).is(http.StatusSeeOther)
			return base.ID
		})
		comesBack("the API", func(int) scheduler.ID {
			api("PUT "+address, string(body)).is(http.StatusOK)
			return base.ID
		})
		comesBack("a version", func(int) scheduler.ID {
			api(fmt.Sprintf("POST %s/versions/%d/restore", address, changed.Version), "").is(http.StatusOK)
			return base.ID
		})
		comesBack("a file", func(int) scheduler.ID {
			p.Must(p.Scheduler.DeleteJob(ctx, base.ID))
			api("POST /import", file).is(http.StatusOK)
			newest, err := p.Scheduler.Jobs(ctx, scheduler.JobFilter{Order: scheduler.ByCreated, Descending: true, Limit: 1})
			p.Must(err)
			return newest.Items[0].ID
		})
	}
}

func TestTheLateLimitDependsOnWhetherAPolicyIsNamed(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	admin := signedIn(t, p, "admin")
	api := apiOf(p, admin)
	const rate, once = `"schedule":{"kind":"rate","every":"1h"}`, `"schedule":{"kind":"once","at":"2999-01-01T00:00:00Z"}`
	for i, c := range []struct{ fields, today, inVersion1 string }{
		{rate, "fire_once 1h", "skip 0s"},
		{rate + `,"misfire":"fire_once"`, "fire_once 0s", "fire_once 0s"},
		{rate + `,"misfire":"skip"`, "skip 0s", "skip 0s"},
		{rate + `,"late_limit":"0s"`, "fire_once 0s", "skip 0s"},
		{rate + `,"misfire":"fire_once","late_limit":"5m"`, "fire_once 5m", "fire_once 5m"},
		{once, "fire_once 0s", "fire_once 0s"},
		{once + `,"late_limit":"5m"`, "fire_once 0s", "fire_once 0s"},
	} {
		policy := func(want string) string {
			misfire, limit, _ := strings.Cut(want, " ")
			return fmt.Sprintf(`"misfire":%q,"late_limit":%q`, misfire, limit)
		}
		object := fmt.Sprintf(`{"name":"job %d","handler":"demo.noop",%s}`, i, c.fields)
		api("POST /import?dry_run=true", "jobs:\n- "+object+"\nversion: 1\n").is(http.StatusOK).says(policy(c.inVersion1))
		api("POST /import?dry_run=true", "version: 2\njobs:\n- "+object+"\n").is(http.StatusOK).says(policy(c.today))
		api("POST /jobs", object).is(http.StatusCreated).says(policy(c.today))
	}
	api("POST /import?dry_run=true", api("GET /export", "").body).is(http.StatusOK).omits(`"action":"update"`, `"action":"blocked"`)

	form := submitted(t, admin.get("/jobs/new?handler=demo.noop").body)
	form.Set("name", "from the form")
	form.Set("schedule.kind", "manual")
	created := admin.post("/jobs/new", form).is(http.StatusSeeOther).header.Get("Location")
	admin.get(created).says("If it is under 1h late")
}

func TestAFixedDelayThatWasStoredWithAllowKeepsItsMeaning(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	api := apiOf(p, signedIn(t, p, "admin"))
	const object = `{"name":"old","handler":"demo.noop","overlap":"allow","schedule":{"kind":"delay","every":"1h"}}`
	api("POST /jobs", object).is(http.StatusUnprocessableEntity).says("must be forbid, queue or replace for a fixed delay")
	file := "version: 1\njobs:\n- " + object + "\n"
	api("POST /import", file).is(http.StatusOK).says("never overlaps itself")

	p.Must(p.Stores.DB.Exec("UPDATE belfry_jobs SET overlap = 'allow' WHERE name = 'old'").Error)
	found, err := p.Scheduler.Jobs(t.Context(), scheduler.JobFilter{Search: "old"})
	p.Must(err)
	if status := p.Run(found.Items[0].ID).Status; status != scheduler.Success {
		t.Errorf("its run is %s", status)
	}
	for _, again := range []string{file, api("GET /export", "").body} {
		api("POST /import?dry_run=true", again).is(http.StatusOK).says(`"action":"unchanged"`)
	}
	address := "/jobs/" + found.Items[0].ID.String()
	api("PUT "+address, api("GET "+address, "").body).is(http.StatusOK).says(`"overlap":"forbid"`)
}

func TestAJobFromANewerVersionIsShownAndLeftAlone(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	admin := signedIn(t, p, "admin")
	api := apiOf(p, admin)
	p.AddJob("ordinary", "demo.noop", nil)
	for i, c := range []struct{ column, value string }{
		{"policy", `{"format":99}`},
		{"policy", `{"timeout":1000,"colour":"green"}`},
		{"policy", `{"timeout":"1s"}`},
		{"schedule", `{"kind":"cron","cron":"0 9 * * *","dialect":"unix","zone":"UTC","tide":"high"}`},
		{"schedule", `{"kind":"cron","cron":"0 9 * * *","dialect":"unix","zone":"UTC","initial_delay":"1m"}`},
		{"schedule", `{"kind":"sunrise"}`},
		{"overlap", "merge"},
		{"misfire", "fire_two"},
	} {
		name := fmt.Sprint("newer ", i)
		j := p.AddJob(name, "demo.noop", nil, func(d *scheduler.Definition) { d.Schedule = schedule.Spec{Kind: schedule.Rate, Every: time.Hour} })
		_, err := p.Scheduler.EnableJob(p.As("dana"), j.ID)
		p.Must(err)
		address := "/jobs/" + j.ID.String()
		body, file := api("GET "+address, "").body, api("GET /export?id="+j.ID.String(), "").body
		p.Must(p.Stores.DB.Table("belfry_jobs").Where("id = ?", j.ID).Update(c.column, c.value).Error)
		p.Must(p.Stores.DB.Exec("UPDATE belfry_job_versions SET definition = JSON_SET(definition, ?, ?) WHERE job_id = ?", "$."+c.column, c.value, j.ID).Error)

		const explanation = "newer version of Belfry stored this"
		admin.get("/").is(http.StatusOK)
		admin.get("/jobs").is(http.StatusOK).says(name, "Read-only")
		admin.get(address).is(http.StatusOK).says(explanation)
		admin.get(address + "/versions").is(http.StatusOK).says("some changes may not show")
		admin.get(address + "/edit").is(http.StatusConflict).says(explanation)
		for _, call := range []string{"GET /jobs", "GET " + address, "GET " + address + "/versions"} {
			api(call, "").is(http.StatusOK).says(explanation)
		}
		api("GET /export", "").is(http.StatusOK).says("name: ordinary", `# "default/`+name+`" is left out`).omits("name: newer")
		api("POST /import?dry_run=true", api("GET /export", "").body).is(http.StatusOK).says(`"action":"unchanged"`)
		api("POST /import?dry_run=true", file).is(http.StatusOK).says(`"action":"blocked"`, explanation)
		api("PUT "+address, body).is(http.StatusConflict).says(explanation)
		api("DELETE "+address, "").is(http.StatusConflict)
		for _, action := range []string{"/disable", "/versions/1/restore"} {
			api("POST "+address+action, "").is(http.StatusConflict).says(explanation)
		}
		var stored string
		p.Must(p.Stores.DB.Table("belfry_jobs").Where("id = ?", j.ID).Pluck(c.column, &stored).Error)
		if stored != c.value {
			t.Errorf("%s became %s", c.value, stored)
		}
	}
}

func TestASystemJobsPageOffersTheRetriesOfItsCode(t *testing.T) {
	h := job.NewHandler("sweep", "", func(context.Context, struct{}) error { return nil })
	p := portaltest.Start(t, portaltest.Options{Definitions: []job.Definition{h, h.SystemJob("sweeper", job.Manual(), struct{}{}, job.AllowOverlap())}})
	admin := signedIn(t, p, "admin")
	api := apiOf(p, admin)
	found, err := p.Scheduler.Jobs(t.Context(), scheduler.JobFilter{Search: "sweeper"})
	p.Must(err)
	address := "/jobs/" + found.Items[0].ID.String()
	for _, reset := range []func(){
		func() { admin.post(address+"/reset-retries", nil) },
		func() { api("POST "+address+"/reset-retries", "").is(http.StatusOK) },
	} {
		form := submitted(t, admin.get(address+"/edit").body)
		form.Set("max_retries", "3")
		admin.post(address+"/edit", form).is(http.StatusSeeOther)
		admin.get(address).says("Up to 3, 10s apart", "In the code: None", "Follow the code", "The code lets it run side by side")
		api("PUT "+address, api("GET "+address, "").says(`"in_code":{`).body).is(http.StatusOK)
		reset()
		admin.get(address).says("Run side by side").omits("Follow the code")
		api("GET "+address, "").says(`"max_retries":0`).omits("in_code")
	}
}
