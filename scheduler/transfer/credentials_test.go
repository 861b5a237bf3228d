package transfer_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/seal"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/builtin"
	"github.com/belfry/belfry/scheduler/transfer"
)

func requestSite(t *testing.T) site {
	request, err := builtin.HTTPRequest([]string{"http://127.0.0.1:9"})
	s := site{T: t, stores: testserver.Open(t)}
	s.ok(err)
	return s.with(request)
}

func requestWith(headers string) string {
	return strings.Replace(jobs("name: call, params: {url: 'http://127.0.0.1:9/a', headers: {"+headers+"}}"), "test.send", "http.request", 1)
}

func TestACredentialInAHeaderIsASecret(t *testing.T) {
	s := requestSite(t)
	file := requestWith("Accept: text/csv, X-Api-Key: hunter2, Cookie: id=hunter2")
	seen := s.text(s.plan(file, plain))
	s.apply(file, plain)

	edited := s.named("call")
	edited.Params["headers"].(map[string]any)["Accept"] = "text/html"
	_, err := s.UpdateJob(s.Context(), edited.ID, 0, edited.Definition)
	s.ok(err)
	var sealed string
	s.ok(s.stores.DB.Table("belfry_jobs").Select("secrets").Scan(&sealed).Error)
	kept, err := s.stores.Sealer.Open(sealed)
	s.ok(err)
	s.equal(string(kept), `{"headers":{"Accept":"text/html","Cookie":"id=hunter2","X-Api-Key":"hunter2"}}`)

	for _, table := range []string{"belfry_jobs", "belfry_job_versions", "belfry_audit_events"} {
		var rows []map[string]any
		s.ok(s.stores.DB.Table(table).Find(&rows).Error)
		seen += fmt.Sprintf("%s", rows)
	}
	if seen += s.export(true); strings.Contains(seen, "hunter2") {
		t.Fatal(seen)
	}
	s.holds(s.export(true), "Accept: text/html", "X-Api-Key: '********'")
	s.equal(s.apply(s.export(true), plain), "0 created, 0 updated, 1 unchanged, 0 left out")

	moved := edited.Definition
	moved.Params = maps.Clone(moved.Params)
	moved.Params["url"] = "http://127.0.0.1:9/b"
	_, err = s.UpdateJob(s.Context(), edited.ID, 0, moved)
	s.refused(err, problem.Invalid, `"Cookie" must be entered again or removed, because url has changed`)
}

func TestOnlyAnEditThatSaysSoDropsACredential(t *testing.T) {
	s := requestSite(t)
	s.apply(requestWith("Accept: text/csv"), plain)
	s.apply(requestWith("Accept: text/html, X-Api-Key: hunter2"), plain)
	j := s.named("call")
	leaves := func(want string) func(scheduler.Job, error) {
		return func(after scheduler.Job, err error) {
			t.Helper()
			s.ok(err)
			s.equal(fmt.Sprint(after.Params["headers"], after.Secrets), want)
		}
	}
	leaves("map[Accept:text/csv X-Api-Key:********] [headers]")(s.RestoreVersion(s.Context(), j.ID, 1))
	delete(j.Params, "headers")
	leaves("map[X-Api-Key:********] [headers]")(s.UpdateJob(s.Context(), j.ID, 0, j.Definition))
	j.Params["headers"] = nil
	leaves("<nil> []")(s.UpdateJob(s.Context(), j.ID, 0, j.Definition))
	leaves("map[Accept:text/html] []")(s.RestoreVersion(s.Context(), j.ID, 2))
}

func TestAJobArrivesDisabledWithoutItsCredentials(t *testing.T) {
	from, to, enable := requestSite(t), requestSite(t), transfer.Options{Enable: true}
	from.apply(requestWith("Accept: text/csv, X-Api-Key: hunter2"), enable)
	to.holds(to.text(to.plan(from.export(true), enable)), "the secret headers (X-Api-Key) is not in the file")
	to.apply(from.export(true), enable)
	to.equal(fmt.Sprint(to.named("call").Enabled, to.named("call").Params["headers"]), "false map[Accept:text/csv]")
	to.equal(to.named("call").DisabledReason, "imported without its secrets: headers")
	to.equal(to.apply(from.export(true), enable), "0 created, 0 updated, 1 unchanged, 0 left out")
	to.holds(to.text(to.plan(requestWith("Accept: '********'"), plain)), "blocked", "holds a mask")
}

func TestOrdinaryHeadersNeedNoKey(t *testing.T) {
	s := requestSite(t)
	s.stores.Sealer = &seal.Sealer{}
	s.apply(requestWith("Content-Type: multipart/mixed; boundary=FormBoundary7MA4YWxk, X-Author: annabel, X-Partition-Key: eu, "+
		"X-Tenant: 9f1c2d3e-77aa-4b0c-8d21-5e6f7a8b9c0d, User-Agent: Mozilla/5.0"), plain)
	for _, header := range []string{
		"authorization: abcdef", "Proxy-Authorization: abcdef", "X-Auth: abcdef", "apikey: abcdef", "X-API-KEY: abcdef", "Private-Token: abcdef",
		"X-Client-Secret: abcdef", "X-Upstream: Bearer a", "X-Team: hcaik01hq3v8xk2m9",
	} {
		s.holds(s.text(s.plan(requestWith(header), plain)), "blocked", "params.headers: secrets cannot be stored without a key")
	}
}

func TestOnlyEditorsSeeACredentialInAURLOrABody(t *testing.T) {
	s := requestSite(t)
	s.apply(strings.Replace(requestWith(""), "/a'", `/a?day=monday&access_token=hunter2', body: '{"user": "annabel", "password": "hun\"ter2"}'`, 1), plain)
	s.holds(s.export(true), "access_token=hunter2", `hun\"ter2`)
	masked := s.export(false)
	s.holds(masked, "?day=monday&access_token=********", `{"user": "annabel", "password": "********"}`)
	s.holds(s.text(s.plan(masked, plain)), "params.url: holds a mask", "params.body: holds a mask")
}
