package api_test

import (
	"strings"
	"testing"
)

func TestJobFromCreationToDeletion(t *testing.T) {
	n := start(t)
	created := n.do("POST /jobs", `{"name":"report","handler":"echo","enabled":true,"params":{"n":9007199254740993},
		"schedule":{"kind":"cron","cron":"0 0 9 ? * MON-FRI","dialect":"quartz","zone":"Asia/Shanghai"}}`).is(201,
		`"name":"report"`, `"group":"default"`, `"description":""`, `"handler":"echo"`, `"params":{"n":9007199254740993}`,
		`"schedule":{"kind":"cron","cron":"0 0 9 ? * MON-FRI","dialect":"quartz","zone":"Asia/Shanghai"}`,
		`"overlap":"forbid"`, `"misfire":"fire_once","late_limit":"1h"`, `"takeover":true`, `"max_retries":0`, `"retry_interval":"10s"`, `"timeout":"0s"`,
		`"version":1`, `"enabled":false`, `"system":false`)
	job := "/jobs/" + created.text("id")
	equal(t, n.do("GET "+job, "").is(200).Body.String(), created.Body.String())

	enabled := n.do("POST "+job+"/enable", "").is(200, `"enabled":true`, `T01:00:00.000Z"`).Body.String()
	edit := strings.NewReplacer(`"timeout":"0s"`, `"timeout":"90s"`, `"takeover":true`, `"takeover":false`, `"enabled":true`, `"enabled":false`).Replace(enabled)
	n.do("PUT "+job, edit).is(200, `"timeout":"90s"`, `"takeover":false`, `"enabled":true`)
	n.do("PUT "+job, enabled).is(409)
	n.do("POST "+job+"/disable", `{"reason":"audit","until":"2999-01-01T08:00:00+08:00"}`).is(200,
		`"enabled":false`, `"disabled_reason":"audit"`, `"disabled_by":"admin"`, `"disabled_until":"2999-01-01T00:00:00.000Z"`)

	n.do("GET "+job+"/versions", "").is(200, `"timeout":"90s"`, `"timeout":"0s"`)
	n.do("POST "+job+"/versions/1/restore", "").is(200, `"timeout":"0s"`, `"takeover":true`)
	n.do("DELETE "+job, "").is(204)
	n.do("GET "+job, "").is(404)
	n.do("POST "+job+"/undelete", "").is(200, `"name":"report"`)
}

func TestAPutWithNoVersionReplacesWhatIsThereAndLosesNone(t *testing.T) {
	n := start(t)
	job := n.create("report", "echo", `{"key":"12345"}`)
	const body = `{"name":"report","handler":"echo","schedule":{"kind":"manual"},`
	n.do("PUT "+job, body+`"description":"theirs","version":1}`).is(200)
	n.do("PUT "+job, body+`"description":"mine"}`).is(200, `"version":3`, `"secrets":["key"]`)
	n.do("POST "+job+"/versions/2/restore", "").is(200, `"description":"theirs"`)
}

func TestOnceDefaultsToFiringOnce(t *testing.T) {
	start(t).do("POST /jobs", `{"name":"a","handler":"demo.noop","schedule":{"kind":"once","at":"2999-01-01T00:00:00Z"}}`).
		is(201, `"misfire":"fire_once"`, `"at":"2999-01-01T00:00:00.000Z"`, `"params":{}`)
}

func TestBadJobNamesTheFieldAndStoresNothing(t *testing.T) {
	n := start(t)
	for _, c := range []struct{ change, location, cause string }{
		{`"name":" "`, "name", ""},
		{`"name":"` + strings.Repeat("x", 129) + `"`, "name", "128"},
		{`"name":7`, "name", "must be text"},
		{`"handler":"demo.nop"`, "handler", ""},
		{`"retries":1`, "retries", "is not a field of this call"},
		{`"max_retry":1`, "max_retry", "did you mean max_retries?"},
		{`"name.first":1`, "name.first", "is not a field of this call"},
		{`"takeover":"yes"`, "takeover", "must be true or false"},
		{`"params":[]`, "params", "must be an object"},
		{`"version":-1`, "version", "must be at least 0"},
		{`"max_retries":"3"`, "max_retries", "must be a whole number"},
		{`"max_retries":1.5`, "max_retries", "must be a whole number"},
		{`"max_retries":1.0`, "max_retries", "no point"},
		{`"max_retries":101`, "max_retries", "100"},
		{`"max_retries":1e99`, "max_retries", "whole number"},
		{`"overlap":"never"`, "overlap", "forbid"},
		{`"timeout":"soon"`, "timeout", "unit"},
		{`"params":{"txt":"a"}`, "params.txt", "did you mean text?"},
		{`"params":{"text":"` + strings.Repeat("x", 70_000) + `"}`, "params", "64 KiB"},
		{`"handler":"http.request","params":{"url":"https://app.test"}`, "params.url", "no URL is yet"},
		{`"schedule":{"kind":"cron","cron":"61 * * * *"}`, "schedule.cron", "61"},
		{`"schedule":{"kind":"cron","cron":"* * * * *","zone":"Mars/Base"}`, "schedule.zone", ""},
		{`"schedule":{"kind":"rate","every":"often"}`, "schedule.every", "unit"},
		{`"schedule":{"kind":"once","at":"tomorrow"}`, "schedule.at", ""},
		{`"schedule":{"kind":"cron","cron":"* * * * *","zon":"UTC"}`, "schedule.zon", "did you mean zone?"},
	} {
		n.do("POST /jobs", `{"name":"a","handler":"echo","schedule":{"kind":"manual"},`+c.change+`}`).
			is(422, `"location":"`+c.location+`"`, c.cause)
	}
	n.do("POST /jobs", `{}`).is(422, `"location":"name"`, `"location":"handler"`, `"location":"schedule"`)
	n.do("POST /jobs", `{"name":" ","handler":"echo","max_retries":101,"timeout":"soon","schedule":{"kind":"rate","every":"often"}}`).
		is(422, `"location":"name"`, `"location":"max_retries"`, `"location":"timeout"`, `"location":"schedule.every"`).lacks("at least 1 second")
	equal(t, n.walk("/jobs?group=default", "name"), "[]")
}

func TestRefusalsAreProblems(t *testing.T) {
	n := start(t)
	n.create("taken", "demo.noop", "{}")
	for _, c := range []struct {
		call, body string
		status     int
		says       string
	}{
		{"GET /nothing", "", 404, "openapi.json"},
		{"GET ", "", 404, "openapi.json"},
		{"GET /jobs/abc", "", 404, ""},
		{"GET /handlers/nothing", "", 404, ""},
		{"GET /executions/999999/logs", "", 404, ""},
		{"PATCH /jobs/1", "", 405, "PUT"},
		{"POST /jobs", "", 422, "needs a JSON body"},
		{"POST /jobs", `{"name":}`, 422, "not valid JSON at byte 9"},
		{"POST /jobs", `{} {}`, 422, "not valid JSON"},
		{"POST /jobs", "{\"name\":\"\xb1\xa8\"}", 422, "UTF-8"},
		{"POST /jobs", strings.Repeat(" ", 1<<20+1), 413, "1 MiB"},
		{"POST /jobs", "\uFEFF" + `{"name":"TAKEN","handler":"demo.noop","schedule":{"kind":"manual"}}`, 409, "name"},
		{"POST /jobs", `{"name":"a","handler":"echo","params":{"text":"panic"},"schedule":{"kind":"manual"}}`, 500, "the node's log"},
		{"GET /jobs?limit=1001", "", 422, "limit: must be at most 1000"},
		{"GET /jobs?limit=many", "", 422, "limit: must be a whole number"},
		{"GET /jobs?descending=up", "", 422, "descending: must be true or false"},
		{"GET /jobs?system=1", "", 422, "system: must be one of: true, false"},
		{"GET /jobs/1?limit=1", "", 422, "limit: is not a parameter of this call, which takes none"},
		{"GET /jobs/1/explain", "", 422, "at: is required"},
		{"GET /executions?from=today", "", 422, "from: must be a time with its offset"},
		{"POST /jobs", "[]", 422, "body: must be an object"},
		{"POST /jobs/1/disable", `{"until":"2030-01-01"}`, 422, "until: must be a time with its offset"},
		{"POST /executions/clear", `{"node":""}`, 422, "node: must not be empty"},
		{"POST /alert-channels", `{"name":"a","kind":"email","job_ids":"1"}`, 422, "job_ids: must be a list"},
		{"GET /jobs?cursor=%21", "", 422, "cursor"},
		{"GET /handlers?cursor=%21", "", 422, "cursor"},
		{"GET /executions?job=1", "", 422, "job: is not a parameter of this call, which takes limit, cursor, job_id"},
		{"GET /executions?job_id=x", "", 422, `"location":"job_id"`},
		{"GET /executions?status=BAD", "", 422, "status"},
	} {
		n.do(c.call, c.body).is(c.status, c.says).lacks("an inner detail")
	}
}

func TestSecretIsKeptUntilItsDestinationChanges(t *testing.T) {
	n := start(t)
	job := n.create("a", "echo", `{"text":"here","key":"12345"}`)
	got := n.do("GET "+job, "").is(200, `"secrets":["key"]`).Body.String()
	got = n.do("PUT "+job, strings.Replace(got, `"text":"here"`, `"text":"here","n":1`, 1)).is(200).Body.String()
	n.do("GET "+n.run("POST "+job+"/run", "", "SUCCESS"), "").is(200, `"result":"here 1 5"`)
	n.do("POST "+job+"/run", `{"params":{"text":"there"}}`).is(422, `"location":"params.key"`)
	n.do("PUT "+job, strings.Replace(got, `"here"`, `"there"`, 1)).is(422, `"location":"params.key"`)
	n.do("PUT "+job, strings.Replace(got, `"here"`, `"there","key":null`, 1)).is(200, `"secrets":[]`)
}

func TestSystemJobTakesOnlyRetries(t *testing.T) {
	n := start(t)
	job := "/jobs/" + strings.Trim(n.walk("/jobs?system=true&search=declared", "id"), "[]")
	got := n.do("GET "+job, "").is(200, `"system":true`).Body.String()
	got = n.do("PUT "+job, strings.Replace(got, `"max_retries":0`, `"max_retries":2`, 1)).is(200, `"max_retries":2`).Body.String()
	n.do("PUT "+job, strings.Replace(got, `"kind":"manual"`, `"kind":"rate","every":"1m"`, 1)).is(422, "schedule")
	n.do("DELETE "+job, "").is(409)
}

func TestListsPageAndFilter(t *testing.T) {
	n := start(t)
	n.create("c", "echo", "{}")
	n.create("a", "demo.noop", "{}")
	n.do("POST "+n.create("b", "demo.noop", "{}")+"/enable", "").is(200)
	equal(t, n.walk("/jobs?group=default&limit=2", "name"), "[a b c]")
	equal(t, n.walk("/jobs?handler=demo.noop", "name"), "[a b]")
	equal(t, n.walk("/jobs?state=disabled", "name"), "[a c]")
	equal(t, n.walk("/handlers?limit=2", "key"), n.walk("/handlers?limit=1000", "key"))
	n.do("GET /handlers/echo", "").is(200, `"description":"Echoes"`, `api_test.echo"`, `"params_schema":{`, `"writeOnly":true`)
}

func TestPreview(t *testing.T) {
	n := start(t)
	for schedule, next := range map[string]string{
		`"kind":"cron","cron":"0 9 * * 1-5","zone":"Asia/Shanghai"`: `["2030-01-04T01:00:00.000Z","2030-01-07T01:00:00.000Z"]`,
		`"kind":"rate","every":"90s","initial_delay":"1s"`:          `["2030-01-04T00:00:01.000Z","2030-01-04T00:01:31.000Z"]`,
		`"kind":"once","at":"2020-01-01T00:00:00Z"`:                 `[]`,
		`"kind":"manual"`: `[]`,
	} {
		n.do("POST /schedules/preview", `{"schedule":{`+schedule+`},"after":"2030-01-04T00:00:00Z","count":2}`).is(200, `"next":`+next)
	}
	var preview struct{ Next []string }
	n.do("POST /schedules/preview", `{"schedule":{"kind":"cron","cron":"0 9 * * 1-5"}}`).
		is(200, `"description":"At 09:00, Monday to Friday"`).into(&preview)
	if len(preview.Next) != 5 {
		t.Errorf("got %v", preview.Next)
	}
	n.do("POST /schedules/preview", `{"schedule":{"kind":"cron","cron":"0 0 9 * * 2"}}`).is(422, `"location":"schedule.`)
	n.do("POST /schedules/preview", `{"schedule":{"kind":"manual"},"count":1001}`).is(422, `"location":"count"`)
}
