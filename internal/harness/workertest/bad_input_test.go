package workertest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/params"
)

func TestABadRegistrationIsRefusedWithItsCause(t *testing.T) {
	s := start(t, 0)
	var fetches atomic.Int64
	schemas := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { fetches.Add(1) }))
	defer schemas.Close()
	c := s.caller()
	for schema, cause := range map[string]string{
		`"text"`:                             "must be a JSON Schema",
		`{"type":"string"}`:                  "must describe an object",
		`{"properties":{"n":{"type":"in"}}}`: "is not a valid JSON Schema: /properties/n/type",
		`{"$ref":"` + schemas.URL + `"}`:     "Nothing is fetched",
		`{"$schema":"` + schemas.URL + `"}`:  "nothing is fetched",
	} {
		c.post("", registration("box", "report", schema, ""), http.StatusUnprocessableEntity, "handlers[0].params_schema", cause)
	}
	same(t, fetches.Load(), 0)
	c.post("", registration("", "a key", "{}", `"a":"b c"`), http.StatusUnprocessableEntity, `"name"`, `"labels"`, "handlers[0].key")
	c.post("", `{"name":"box","handlers":[]}`, http.StatusUnprocessableEntity, "from 1 to 500 handlers")
	c.post("", registration("box", "demo.noop", "{}", ""), http.StatusConflict, "nodes have the handler")
	c.post("", registration("box", "http.request", "{}", ""), http.StatusConflict, "nodes have the handler")
	c.at(s.join(portaltest.Options{ReadOnly: true})).post("", registration("box", "report", "{}", ""), http.StatusForbidden, "read-only")

	limited := s.caller("billing.*")
	limited.post("", registration("box", "report", "{}", ""), http.StatusForbidden, "may not serve")
	limited.post("", `{"name":"box","handlers":[{"key":"billing.run","formerly":["report"]}]}`, http.StatusForbidden, "may not serve")
	workers, err := s.Scheduler.Workers(t.Context())
	s.Must(err)
	same(t, len(workers), 0)
	limited.register(registration("box", "billing.run", "{}", ""))
}

func TestNoWorkerActsForAnother(t *testing.T) {
	s := start(t, 0)
	w, other := s.worker("box"), s.worker("other")
	e := s.Begin(s.AddJob("daily", "report", nil).ID)
	a := w.take()
	same(t, len(other.beat(a, `,"lines":[{"number":1,"text":"not mine"}]`).Cancel), 1)
	other.finish(a, "FAILED", "", http.StatusConflict)
	other.id = w.id
	other.post("poll", "", http.StatusNotFound)
	other.finish(a, "FAILED", "", http.StatusNotFound)
	w.post("finish", `{"token":"nonsense","status":"SUCCESS"}`, http.StatusConflict)
	w.finish(a, "DONE", "", http.StatusUnprocessableEntity)
	w.post("poll", `{"wait":"soon"}`, http.StatusUnprocessableEntity, "wait")
	w.finish(a, "SUCCESS", "", http.StatusNoContent)
	s.endsAs(e.ID, "SUCCESS: SUCCESS")
	same(t, len(s.logOf(e.ID)), 0)
}

func TestATokenThatIsRevokedDuringAPollIsGivenNothing(t *testing.T) {
	s := start(t, 0)
	w := s.worker("box")
	j := s.AddJob("daily", "report", nil)
	answered := make(chan int, 1)
	go func() {
		status, _ := w.send(http.MethodPost, "/"+w.id+"/poll", `{"wait":"50s"}`)
		answered <- status
	}()
	w.getsNothing()
	tokens, err := s.Access.Tokens(t.Context(), s.user.ID)
	s.Must(err)
	s.Must(s.Access.RevokeToken(s.As("dana"), s.user.ID, tokens[0].ID))
	e := s.Begin(j.ID)
	same(t, <-answered, http.StatusUnauthorized)
	w = s.worker("next")
	w.finish(w.take(), "SUCCESS", "", http.StatusNoContent)
	s.endsAs(e.ID, "SUCCESS: SUCCESS")
}

func TestSecretsReachTheWorkerAndNothingThatItWrites(t *testing.T) {
	s := start(t, 0)
	w := s.caller().register(registration("box", "report",
		`{"properties":{"own":{"type":"string","writeOnly":true},"named":{"type":"string","format":"password"}}}`, ""))
	_, err := s.Scheduler.CreateSecret(s.As("dana"), scheduler.SecretDefinition{Name: "KEY", Value: "named-s3cret", Handlers: []string{"report"}})
	s.Must(err)
	j := s.AddJob("daily", "report", params.Values{"own": "own-s3cret", "named": "${secret:KEY}"})
	e := s.Begin(j.ID)
	a := w.take()
	same(t, fmt.Sprint(a.Params), "map[named:named-s3cret own:own-s3cret]")
	// What was given stays hidden, whatever becomes of the named secret.
	s.Must(s.Stores.DB.Exec("DELETE FROM belfry_secrets").Error)
	w.beat(a, `,"lines":[{"number":1,"text":"own-s3cret and named-s3cret"}]`)
	w.finish(a, "FAILED", `,"error":"named-s3cret was refused","result":{"used":"\u006fwn-s3cret"}`, http.StatusNoContent)
	ended := s.endsAs(e.ID, "FAILED: FAILED")
	same(t, fmt.Sprint(s.logOf(e.ID), ended.Result, ended.Attempts[0].Error), `[[secret] and [secret]]{"used":"[secret]"}[secret] was refused`)
}

func TestAHugeLogKeepsItsStartAndItsEnd(t *testing.T) {
	s := start(t, 0)
	w := s.worker("box")
	e := s.Begin(s.AddJob("daily", "report", nil).ID)
	a := w.take()
	linesFrom := func(first, count, length int) string {
		lines := make([]string, count)
		for i := range lines {
			lines[i] = fmt.Sprintf(`{"number":%d,"text":"%d %s"}`, first+i, first+i, strings.Repeat("x", length))
		}
		return `,"lines":[` + strings.Join(lines, ",") + "]"
	}
	heartbeat := func(rest string) string { return fmt.Sprintf(`{"attempts":[{"token":%q%s}]}`, a.Token, rest) }
	w.post("heartbeat", heartbeat(linesFrom(1, 1, 9<<20)), http.StatusRequestEntityTooLarge, "8 MiB")
	w.post("heartbeat", heartbeat(linesFrom(1, 10_001, 0)), http.StatusRequestEntityTooLarge, "10000 lines")
	w.post("heartbeat", heartbeat(linesFrom(0, 1, 0)), http.StatusUnprocessableEntity, "numbered from 1")
	for _, first := range []int{1, 351, 351, 701} {
		w.beat(a, linesFrom(first, map[bool]int{true: 350, false: 50}[first < 701], 17<<10))
	}
	lines, size := s.logOf(e.ID), 0
	for _, line := range lines {
		size += len(line)
	}
	same(t, len(lines), 641)
	contains(t, lines[0], "1 xx", "[cut from")
	contains(t, lines[320], "[110 lines cut")
	contains(t, lines[640], "750 xx")
	same(t, size, 10<<20+len(lines[320]))
}
