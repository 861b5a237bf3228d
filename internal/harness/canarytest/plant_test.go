package canarytest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/belfry/belfry/scheduler/job"
)

// awkward follows a canary, so that the value changes when it is escaped.
const awkward = "+/=é"

type vaultParams struct {
	Key  job.Secret `json:"key"`
	Note string     `json:"note" masked:"true"`
}

// careless is a handler that repeats its params wherever it can.
func careless(sent *record) job.Definition {
	return job.NewHandler("careless", "Repeats its params", func(ctx context.Context, p vaultParams) error {
		told := p.Key.Reveal() + " " + p.Note
		_, _ = fmt.Fprintln(sent, told)
		run := job.From(ctx)
		run.Log.Info("using "+told, "params", p, "key", p.Key.Reveal())
		run.SetResult("used " + told)
		return errors.New("refused " + told)
	})
}

// planter types canaries as an admin.
type planter struct {
	*visitor
	receiver *receiver
}

func (p planter) closed(place string) string { return p.flock.plant(editors, place) }
func (p planter) secret(place string) string { return p.flock.plant(nobody, place) }

func definition(name, handler string, params object) object {
	return object{"name": name, "handler": handler, "params": params, "schedule": object{"kind": "manual"}}
}

// run starts a job. The test waits for all outcomes at once.
func (p planter) run(id string, oneOff object) {
	p.t.Helper()
	if oneOff == nil {
		p.must(http.MethodPost, "/jobs/"+id+"/run", nil)
		return
	}
	p.must(http.MethodPost, "/jobs/"+id+"/run", object{"params": oneOff})
}

func (p planter) addAndRun(name, handler string, params object) (id string) {
	p.t.Helper()
	whole := definition(name, handler, params)
	whole["overlap"] = "allow" // Its runs must not skip each other.
	id = p.create("/jobs", whole)
	p.run(id, nil)
	return id
}

// request has a canary in each part of a request but the body.
func (p planter) request(name, path string) object {
	in := func(part string) string { return "the " + part + " of " + name }
	return object{
		"method": "POST",
		"url": p.receiver.URL + path + p.closed(in("path")) + "?sig=" + p.closed(in("query")) + url.QueryEscape(awkward) +
			"&access_token=" + p.secret(in("token in the query")) + url.QueryEscape(awkward),
		"headers": object{
			"X-Tenant": p.closed(in("plain header")), "X-Api-Key": p.secret(in("key header")) + "+/=",
			"Cookie": "id=" + p.secret(in("cookie")), "X-Callback": "https://shop.example/done?token=" + p.secret(in("URL in a header")),
		},
		"authorization": "Bearer " + p.secret(in("authorization")),
	}
}

func (p planter) plantRequests() {
	for _, echo := range slices.Sorted(maps.Keys(echoes)) {
		p.addAndRun(echo, "http.request", p.request("the job that is echoed as "+echo, "/refuse/"+echo+"/"))
	}
	for _, ending := range []string{"accept", "redirect", "hang-up"} {
		p.addAndRun(ending, "http.request", p.request("the job whose receiver will "+ending, "/"+ending+"/"))
	}
}

func (p planter) plantBodies() {
	for name, body := range map[string]string{
		"xml":  "<login><pin>" + p.closed("an XML body") + "</pin></login>",
		"yaml": "login:\n  pass: " + p.closed("a YAML body") + awkward,
		"form": "pass=" + p.closed("a form body") + "&client_secret=" + p.secret("a form body's secret") + url.QueryEscape(awkward),
		"json": fmt.Sprintf(`{"login": {"pin": [%q], "password": %q}}`, p.closed("a JSON body"), p.secret("a JSON body's password")+awkward),
	} {
		p.addAndRun(name+" body", "http.request", object{"method": "POST", "url": p.receiver.URL + "/refuse/plain/", "body": body})
	}
}

func (p planter) plantNamedSecrets() {
	named := object{"name": "crm", "value": p.secret("a named secret") + "+/=", "send_to": []string{p.receiver.URL}, "handlers": []string{"careless"}}
	id := p.create("/secrets", named)
	// These hold nothing private, and are here for their pages to show.
	p.create("/group-limits", object{"group": "limited", "handlers": []string{"demo.*"}})
	p.create("/claim-mappings", object{"claim": "groups", "value": "staff", "role": "support"})
	p.create("/pools", object{"name": "db", "limit": 1})
	p.create("/freezes", object{"from": "2999-01-01T00:00:00Z", "until": "2999-01-02T00:00:00Z"})
	request := p.addAndRun("named", "http.request", object{
		"method": "POST", "url": p.receiver.URL + "/refuse/plain/${secret:crm}?code=${secret:crm}",
		"headers": object{"X-Tenant": "${secret:crm}"}, "body": "${secret:crm}", "authorization": "Bearer ${secret:crm}",
	})
	p.addAndRun("named param", "careless", object{"key": "${secret:crm}"})
	p.awaitOutcomes()

	named["value"] = p.secret("a rotated named secret")
	p.must(http.MethodPut, "/secrets/"+id, named)
	p.run(request, nil)
}

// plantHistory leaves canaries that the job no longer has: in a version, a one-off run and a deleted job.
func (p planter) plantHistory() {
	backfilled := definition("backfilled", "http.request", p.request("a backfill", "/refuse/plain/"))
	backfilled["schedule"] = object{"kind": "cron", "cron": "0 0 1 1 *"}
	p.must(http.MethodPost, "/jobs/"+p.create("/jobs", backfilled)+"/backfill", object{"from": "2020-01-01T00:00:00Z", "to": "2020-01-01T00:00:00Z"})

	id := p.addAndRun("edited", "http.request", p.request("a first version", "/refuse/plain/"))
	p.run(id, p.request("a one-off run", "/refuse/plain/"))
	p.awaitOutcomes()
	p.must(http.MethodPut, "/jobs/"+id, definition("edited", "http.request", p.request("a second version", "/refuse/plain/")))
	p.run(id, nil)
	p.awaitOutcomes()
	p.must(http.MethodPost, "/jobs/"+id+"/versions/1/restore", nil)

	deleted := p.addAndRun("deleted", "http.request", p.request("a deleted job", "/refuse/plain/"))
	p.awaitOutcomes()
	p.must(http.MethodDelete, "/jobs/"+deleted, nil)
}

func (p planter) plantThroughAnImport() {
	entry := definition("imported", "http.request", p.request("an imported job", "/refuse/plain/"))
	delete(entry["params"].(object), "authorization") // A file holds no secret param.
	p.flock.canaries = p.flock.canaries[:len(p.flock.canaries)-1]
	file := object{"version": 2, "jobs": []object{entry}}
	p.must(http.MethodPost, "/import?dry_run=true", file)
	p.must(http.MethodPost, "/import", file)
	p.run(p.list("/jobs?search=imported")[0]["id"].(string), nil)
}

func (p planter) plantThroughTheForm() {
	form := url.Values{
		"name": {"typed"}, "handler": {"http.request"}, "schedule.kind": {"manual"}, "description": {p.flock.plant(everyone, "a description")},
		"params.url":           {p.receiver.URL + "/refuse/plain/" + p.closed("the form's URL")},
		"params.authorization": {p.secret("the form's authorization")},
	}
	p.submit("/jobs/new", form)
	p.run(p.list("/jobs?search=typed")[0]["id"].(string), nil)
	p.submit("/jobs/new", form) // The name is taken, so the form comes back.
}

func (p planter) plantParams() {
	p.addAndRun("vault", "careless", object{"key": p.secret("a secret param") + awkward, "note": p.closed("a masked param")})
}

func (p planter) plantParts() {
	whole := definition("fanned", "careless", object{"key": p.secret("a part's secret param"), "note": p.closed("a part's masked param")})
	whole["fan_out"] = object{"items": []string{p.flock.plant(everyone, "an item")}}
	p.run(p.create("/jobs", whole), nil)
}

func (p planter) plantAnAgent() {
	p.create("/agents", object{"name": "analyst", "base_url": p.receiver.URL + "/refuse/plain/v1", "model": "any", "api_key": p.secret("an agent's key")})
	p.addAndRun("digest", "agent.prompt", object{"agent": "analyst", "input": "Write a digest."})
}

// plantChannels makes a channel that hears of every failure, and one whose receiver quotes its address.
func (p planter) plantChannels() {
	p.create("/alert-channels", object{
		"name": "ops", "kind": "webhook", "all_jobs": true,
		"url": p.receiver.URL + "/alerts/" + p.secret("a webhook's URL"), "secret": p.secret("a webhook's secret"),
	})
	refused := p.create("/alert-channels", object{
		"name": "chat", "kind": "slack", "all_jobs": true, "url": p.receiver.URL + "/refuse/plain/" + p.secret("a chat's URL"),
	})
	p.call(http.MethodPost, "/alert-channels/"+refused+"/test", nil)
}

// plantRefusals types secrets that Belfry turns down.
func (p planter) plantRefusals() {
	p.call(http.MethodPost, "/jobs", definition("refused", "http.request", object{
		"url": "http://belfry.invalid/?token=" + p.secret("a refused URL"), "authorization": p.secret("a refused authorization") + "\n",
	}))
	p.call(http.MethodPost, "/secrets", object{"name": "no good", "value": p.secret("a refused named secret")})
	p.submit("/secrets/new", url.Values{"name": {"no good"}, "value": {p.secret("a refused named secret in the form")}})
	p.submit("/users/new", url.Values{"username": {"admin"}, "password": {p.secret("a refused password") + " and more"}})
	p.submit("/account/password", url.Values{"current_password": {p.secret("a wrong password")}})
}
