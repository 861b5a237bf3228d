package handlers_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/builtin"
	"github.com/belfry/belfry/scheduler/job"
)

func idIn(t *testing.T, body string) scheduler.ID {
	t.Helper()
	var object struct{ ID string }
	if err := json.Unmarshal([]byte(body), &object); err != nil {
		t.Fatal(err)
	}
	id, err := scheduler.ParseID(object.ID)
	if err != nil {
		t.Fatal(err)
	}
	return id
}

func TestEachPartSendsItsOwnRequestAndShowsOnThePage(t *testing.T) {
	var mu sync.Mutex
	var received []string
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		received = append(received, fmt.Sprint(r.Header.Get("Idempotency-Key"), " ", r.RequestURI, " ", string(body)))
		if strings.Contains(string(body), "<b>") {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	defer receiver.Close()
	request, err := builtin.HTTPRequest([]string{receiver.URL})
	p := portaltest.Start(t, portaltest.Options{Definitions: []job.Definition{request}})
	p.Must(err)
	admin := signedIn(t, p, "admin")
	api := apiOf(p, admin)
	created := api("POST /jobs", `{"name": "statements", "handler": "http.request", "schedule": {"kind": "manual"},
		"fan_out": {"items": ["华/东", 12345678901234567890, {"id": 7}, "<b>\"", ".."]},
		"params": {"method": "POST", "url": "`+receiver.URL+`/t/${item}/x?n=${shard}-${shards}", "headers": {"Content-Type": "application/json"}, "body": "[${item}]"}}`)
	e := p.Run(idIn(t, created.is(http.StatusCreated).body))

	slices.Sort(received)
	want := strings.ReplaceAll(`ID-0 /t/%E5%8D%8E%2F%E4%B8%9C/x?n=0-5 ["华/东"]
ID-1 /t/12345678901234567890/x?n=1-5 [12345678901234567890]
ID-2 /t/%7B%22id%22:7%7D/x?n=2-5 [{"id":7}]
ID-3 /t/%3Cb%3E%22/x?n=3-5 ["<b>\""]`, "ID", e.ID.String())
	if got := strings.Join(received, "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}

	address := "/executions/" + e.ID.String()
	page := admin.get(address).is(http.StatusOK).says("2 of 5 parts failed.").body
	if failed, succeeded := strings.Index(page, "&lt;b&gt;"), strings.Index(page, "华/东"); failed < 0 || failed > succeeded {
		t.Errorf("the failed part is at %d, and one that succeeded at %d", failed, succeeded)
	}
	admin.get(address + "?status=SUCCESS").is(http.StatusOK).says("华/东").omits("502")
	api("GET "+address, "").says(`"index":2,"item":"{\"id\":7}"`, `"part_counts":{"FAILED":2,"SUCCESS":3}`, `"attempts":[]`)
	var failed struct{ Items []json.RawMessage }
	p.Must(json.Unmarshal([]byte(api("GET "+address+"/parts?status=failed&limit=1", "").is(http.StatusOK).body), &failed))
	part := "/executions/" + idIn(t, string(failed.Items[0])).String()
	admin.get(part).is(http.StatusOK).says("502", e.ID.String()+"-3", "Attempt 1")
	api("GET "+part+"/logs", "").is(http.StatusOK).says("tail_cursor")
	api("DELETE "+part, "").is(http.StatusConflict).says("that is a part")
	api("GET /executions", "").omits(`"parts"`, `"id":"p`)

	admin.get(address).says("Resume…")
	admin.get(address+"/resume").is(http.StatusOK).says("Resume 2 parts", "<b>").omits("华/东")
	api("POST "+address+"/resume", "").is(http.StatusAccepted)
	testserver.Eventually(t, "the resumed parts have ended", func() bool {
		again, err := p.Scheduler.Execution(t.Context(), e.ID)
		return err == nil && again.Status.Finished()
	})
	admin.get(part).says("Attempt 1", "Attempt 2")
}

func TestAFanOutIsReadAsPeopleTypeIt(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	admin := signedIn(t, p, "admin")
	api := apiOf(p, admin)
	form := submitted(t, admin.get("/jobs/new?handler=demo.noop").body)
	for name, value := range map[string]string{
		"name": "typed", "schedule.kind": "manual", "labels": "region", "fan_out.by": "items", "fan_out.items": " \r\n", "fan_out.shards": "left over",
	} {
		form.Set(name, value)
	}
	admin.post("/jobs/new", form).says("must be KEY=VALUE", "Must have at least one item").omits("from 1 to")
	form.Set("labels", "region ＝ cn，")
	form.Set("fan_out.items", "\r\n acme \r\n\r\n\u3000华东\r\nacme\r\n")
	form.Set("fan_out.parallel", " ２ ")
	address := admin.post("/jobs/new", form).is(http.StatusSeeOther).header.Get("Location")
	api("GET "+address, "").says(`"labels":{"region":"cn"}`, `"fan_out":{"items":["acme","华东","acme"],"parallel":2}`)
	api("POST "+address+"/enable", "").is(http.StatusOK)
	admin.get(address).says("No live node has the labels region=cn", "A part for each of 3 items")
	admin.get("/jobs").says("No matching node")

	const file = "version: 2\njobs:\n- {name: filed, handler: demo.noop, schedule: {kind: manual}, labels: {gpu: yes, rack: 007}, fan_out: %s}\n"
	api("POST /import?dry_run=true", fmt.Sprintf(file, "{items: [007, no, {id: 1}]}")).
		says(`"labels":{"gpu":"yes","rack":"007"}`, `"items":["007","no","{\"id\":1}"]`)
	api("POST /import?dry_run=true", fmt.Sprintf(file, "{shard: 2}")).says(`"action":"blocked"`, "is not a field of a fan-out")
}

func TestAFanOutsSourceGoesByNameOnPagesAndInFiles(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	admin := signedIn(t, p, "admin")
	api := apiOf(p, admin)
	const file = `version: 2
jobs:
- {name: send, handler: demo.noop, schedule: {kind: after, jobs: [list]}, fan_out: {from: list}}
- {name: list, handler: demo.noop, schedule: {kind: manual}}
`
	api("POST /import", file).is(http.StatusOK).omits(`"action":"blocked"`)
	exported := api("GET /export", "").says("from: default/list").body
	api("POST /import?dry_run=true", exported).says(`"action":"unchanged"`).omits(`"action":"update"`, `"action":"blocked"`)

	found, err := p.Scheduler.Jobs(t.Context(), scheduler.JobFilter{Search: "send"})
	p.Must(err)
	send := found.Items[0]
	address := "/jobs/" + send.ID.String()
	admin.get(address).says("the result of default/list")
	form := submitted(t, admin.get(address+"/edit").body)
	for _, typed := range []string{form.Get("fan_out.from"), ""} {
		form.Set("fan_out.from", typed)
		admin.post(address+"/edit", form).is(http.StatusSeeOther)
		api("GET "+address, "").says(`"from":"`+send.FanOut.From+`"`, fmt.Sprintf(`"version":%d,`, send.Version))
	}
}
