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
	delete(j.Params, "headers")
	leaves("map[X-Api-Key:********] [headers]")(s.UpdateJob(s.Context(), j.ID, 0, j.Definition))
	j.Params["headers"] = nil
	leaves("<nil> []")(s.UpdateJob(s.Context(), j.ID, 0, j.Definition))
	leaves("map[Accept:text/html X-Api-Key:********] [headers]")(s.RestoreVersion(s.Context(), j.ID, 2, 0, nil))
	leaves("map[Accept:text/csv] []")(s.RestoreVersion(s.Context(), j.ID, 1, 0, nil))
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

func TestNobodyExportsACredentialInAURLOrABody(t *testing.T) {
	s := requestSite(t)
	s.apply(strings.Replace(requestWith(""), "/a'", `/a?day=monday&access_token=hunter2', body: '{"user": "annabel", "password": "hun\"ter2"}'`, 1), plain)
	s.holds(s.export(true), "?day=monday&access_token=********", `{"user": "annabel", "password": "********"}`)
	s.equal(s.apply(s.export(true), plain), "0 created, 0 updated, 1 unchanged, 0 left out")
	closed := s.export(false)
	s.holds(closed, "url: http://127.0.0.1:9/********", "body: '********'")
	s.holds(s.text(s.plan(closed, plain)), "blocked", "params.url: ", "params.body: ")
}

// sealed gives the sealed params of the only job.
func (s site) sealed() string {
	s.Helper()
	var sealed string
	s.ok(s.stores.DB.Table("belfry_jobs").Select("secrets").Scan(&sealed).Error)
	opened, err := s.stores.Sealer.Open(sealed)
	s.ok(err)
	return strings.ReplaceAll(string(opened), `\u0026`, "&")
}

func requestOf(values string) string {
	return strings.Replace(jobs("name: call, params: {"+values+"}"), "test.send", "http.request", 1)
}

func TestAnImportErasesNoSecret(t *testing.T) {
	s := requestSite(t)
	s.apply(requestOf("url: 'http://127.0.0.1:9/a?token=hunter1', headers: {X-Api-Key: hunter2}, authorization: hunter3"), plain)
	for _, rest := range []string{"headers: {Accept: text/csv}", "headers: {}, authorization: ''", "headers: null, authorization: null"} {
		s.apply(requestOf("url: 'http://127.0.0.1:9/a?day=2&token=********', "+rest), plain)
		s.holds(s.sealed(), "/a?day=2&token=hunter1", `"X-Api-Key":"hunter2"`, `"authorization":"hunter3"`)
	}
	s.holds(s.text(s.plan(requestOf("url: 'http://127.0.0.1:9/a?day=2'"), plain)), "blocked", `would erase the stored secret "token"`)
	s.holds(s.text(s.with(send).plan(jobs("name: call"), plain)), "blocked", "would erase the job's secrets")
}

// typing gives the options that type a secret for each need of a plan's first entry.
func typing(plan *transfer.Plan) transfer.Options {
	options := transfer.Options{Enable: true, Secrets: map[string]string{}}
	for _, need := range plan.Items[0].Needs() {
		options.Secrets[need.ID] = "new&" + need.Slot.String()
	}
	return options
}

func TestASecretThatAPlanNeedsCanBeTypedThere(t *testing.T) {
	from, to := requestSite(t), requestSite(t)
	from.apply(requestOf("url: 'http://127.0.0.1:9/a?token=hunter1', headers: {X-Api-Key: hunter2}, authorization: hunter3"), transfer.Options{Enable: true})
	file := from.export(true)
	moved := strings.Replace(file, "/a?", "/b?", 1)
	for _, file := range []string{file, moved} {
		seen := to.plan(file, transfer.Options{Enable: true})
		to.holds(to.text(seen), `"needs":["authorization","headers.X-Api-Key","url.token"]`)
		_, err := to.plan(file, typing(seen)).Apply(to.Context(), transfer.Choices{Seen: seen.Fingerprint()})
		to.ok(err)
		to.holds(to.sealed(), "?token=new%26url.token", `"X-Api-Key":"new&headers.X-Api-Key"`, `"authorization":"new&authorization"`)
		to.equal(fmt.Sprint(to.named("call").Enabled), "true")
	}
	to.holds(to.sealed(), "/b?")

	elsewhere := strings.Replace(file, "/a?", "/c?", 1)
	to.holds(to.text(to.plan(elsewhere, typing(to.plan(file, plain)))), "blocked", "must be entered again", "/c?token=********")
}

func TestOnlyAMaskThatIsClearKeepsACredential(t *testing.T) {
	s := requestSite(t)
	body := func(text string) string { return requestOf("url: 'http://127.0.0.1:9/a', body: '" + text + "'") }
	s.apply(body(`[{"token": "hunter1"}, {"token": "hunter2"}]`), plain)
	s.apply(body(`[{"n": 1, "token": "********"}, {"token": "********"}]`), plain)
	s.holds(s.sealed(), `1, \"token\": \"hunter1\"}, {\"token\": \"hunter2`)
	j := s.named("call")
	j.Params["body"] = `[{"token": "********"}]`
	_, err := s.UpdateJob(s.Context(), j.ID, 0, j.Definition)
	s.refused(err, problem.Invalid, "not clear which stored value")
	j = s.named("call")
	j.Params["url"] = "http://127.0.0.1:9/b"
	_, err = s.UpdateJob(s.Context(), j.ID, 0, j.Definition)
	s.refused(err, problem.Invalid, `params.body: the value of "token" must be entered again or removed, because url has changed`)
}

func TestACredentialInAURLInsideJSONIsASecret(t *testing.T) {
	s := requestSite(t)
	s.apply(requestOf(`url: 'http://127.0.0.1:9/a', body: '{"callback": "https://crm.example/?access_token=hunter2&day=1"}'`), plain)
	file := s.export(true)
	s.holds(file, `{"callback": "https://crm.example/?access_token=********&day=1"}`)
	s.apply(strings.Replace(file, "day=1", "day=2", 1), plain)
	s.holds(s.sealed(), "?access_token=hunter2&day=2")
}

// withKey is the same installation, as a process with another key or none finds it.
func (s site) withKey(sealer *seal.Sealer) site {
	request, err := builtin.HTTPRequest([]string{"http://127.0.0.1:9"})
	s.ok(err)
	other := *s.stores
	other.Sealer = sealer
	s.stores = &other
	return s.with(request)
}

func TestAnImportErasesNoSecretThatItCannotRead(t *testing.T) {
	otherKey, err := seal.New(seal.NewKey())
	if err != nil {
		t.Fatal(err)
	}
	for stored, without := range map[string]string{
		"url: 'http://127.0.0.1:9/a', headers: {X-Api-Key: hunter2}": "url: 'http://127.0.0.1:9/a', headers: {Accept: text/csv}",
		"url: 'http://127.0.0.1:9/a', authorization: hunter2":        "url: 'http://127.0.0.1:9/a?day=2', authorization: ''",
		"url: 'http://127.0.0.1:9/a?token=hunter2'":                  "url: 'http://127.0.0.1:9/a'",
	} {
		s := requestSite(t)
		s.apply(requestOf(stored), plain)
		export := s.export(true)
		edited := strings.Replace(export, "  handler:", "  description: edited\n  handler:", 1)
		for says, sealer := range map[string]*seal.Sealer{"cannot be read without its key": {}, "sealed with another key": otherKey} {
			blind := s.withKey(sealer)
			for _, file := range []string{edited, requestOf(without)} {
				blind.holds(blind.text(blind.plan(file, plain)), "blocked", says)
			}
			blind.holds(blind.text(blind.plan(export, plain)), `"action":"unchanged"`)
		}
		s.equal(fmt.Sprint(s.withKey(&seal.Sealer{}).plan(export, plain).Items[0].Needs()), "[]")
		retyped := s.withKey(otherKey)
		step := retyped.plan(requestOf(strings.Replace(stored, "hunter2", "hunter3", 1)), plain).Items[0]
		s.equal(string(step.Action), string(transfer.Update))
	}
}

func TestANodeWithNoKeyDoesNotRestoreAVersionWithoutItsSecrets(t *testing.T) {
	s := requestSite(t)
	s.apply(requestWith("X-Api-Key: hunter1"), plain)
	s.apply(requestWith("X-Api-Key: hunter2"), plain)
	_, err := s.withKey(&seal.Sealer{}).RestoreVersion(s.Context(), s.named("call").ID, 1, 0, &scheduler.Retyped{})
	s.refused(err, problem.Conflict, "this node has no secret key")
	s.holds(s.sealed(), "hunter2")
}
