package workertest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/protocol"
	"github.com/belfry/belfry/internal/base/seal"
	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
)

// shortLease is for the tests that wait for one to run out. In the others a lease is a minute.
const shortLease = 2 * time.Second

// site is a node, and a user for its workers.
type site struct {
	*portaltest.Portal
	t    *testing.T
	user rbac.User
}

func start(t *testing.T, lease time.Duration) *site {
	t.Parallel()
	config := testserver.Stores(t)
	config.SecretKey = seal.NewKey()
	p := portaltest.Start(t, portaltest.Options{Stores: testserver.Connect(t, config), Lease: lease, NoAgents: true})
	return &site{Portal: p, t: t, user: p.AddUser("fleet", rbac.Worker)}
}

func (s *site) join(options portaltest.Options) *portaltest.Portal {
	options.Stores, options.Node, options.NoAgents = s.Stores, "other", true
	return portaltest.Start(s.t, options)
}

// caller makes a worker's calls by hand.
type caller struct {
	t              *testing.T
	url, token, id string
}

func (s *site) caller(patterns ...string) caller {
	_, token, err := s.Access.IssueToken(s.t.Context(), rbac.NewToken{UserID: s.user.ID, Name: "workers", Handlers: patterns})
	s.Must(err)
	return caller{t: s.t, url: s.URL, token: token}
}

func (c caller) at(node *portaltest.Portal) caller {
	c.url = node.URL
	return c
}

func (c caller) send(method, path, body string) (status int, answer string) {
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.url+"/api/v1/workers"+path, strings.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	read, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(read)
}

// post checks a call's status, and that its answer has some pieces.
func (c caller) post(call, body string, want int, pieces ...string) string {
	c.t.Helper()
	if call != "" {
		call = "/" + c.id + "/" + call
	}
	status, answer := c.send(http.MethodPost, call, body)
	if status != want {
		c.t.Fatalf("POST /workers%s: got %d, want %d: %.1000s", call, status, want, answer)
	}
	contains(c.t, answer, pieces...)
	return answer
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewBufferString(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatal(err)
	}
	return value
}

func registration(name, key, schema, labels string) string {
	return fmt.Sprintf(`{"name":%q,"concurrency":3,"labels":{%s},"handlers":[{"key":%q,"params_schema":%s}]}`, name, labels, key, schema)
}

func (c caller) register(body string, pieces ...string) caller {
	c.t.Helper()
	c.id = decode[protocol.Welcome](c.t, c.post("", body, http.StatusCreated, pieces...)).ID
	return c
}

// worker registers one that has the handler "report", with any params.
func (s *site) worker(name string) caller {
	return s.caller().register(registration(name, "report", "null", ""))
}

func (c caller) poll(wait string, most int) []protocol.Assignment {
	c.t.Helper()
	return decode[protocol.Assignments](c.t, c.post("poll", fmt.Sprintf(`{"wait":%q,"max":%d}`, wait, most), http.StatusOK, `"items":[`)).Items
}

func (c caller) take() protocol.Assignment {
	c.t.Helper()
	items := c.poll("50s", 1)
	if len(items) != 1 {
		c.t.Fatalf("got %d attempts, want 1", len(items))
	}
	return items[0]
}

func (c caller) getsNothing() {
	c.t.Helper()
	if items := c.poll("700ms", 5); len(items) > 0 {
		c.t.Fatalf("got %+v, want no attempt", items)
	}
}

// beat names one attempt. The rest is more members of its object, each after a comma.
func (c caller) beat(a protocol.Assignment, rest string) protocol.Orders {
	c.t.Helper()
	return decode[protocol.Orders](c.t, c.post("heartbeat", fmt.Sprintf(`{"attempts":[{"token":%q%s}]}`, a.Token, rest), http.StatusOK, `"cancel":[`))
}

func (c caller) finish(a protocol.Assignment, status, rest string, want int) {
	c.t.Helper()
	c.post("finish", fmt.Sprintf(`{"token":%q,"status":%q%s}`, a.Token, status, rest), want)
}

func (s *site) execution(id scheduler.ID) scheduler.Execution {
	s.t.Helper()
	e, err := s.Scheduler.Execution(s.t.Context(), id)
	s.Must(err)
	return e
}

func (s *site) eventually(what string, holds func() bool) {
	s.t.Helper()
	testserver.Eventually(s.t, what, holds)
}

// endsAs waits for an outcome, and checks it together with the attempts' statuses.
func (s *site) endsAs(id scheduler.ID, want string) scheduler.Execution {
	s.t.Helper()
	s.eventually("the execution finishes", func() bool { return s.execution(id).Status.Finished() })
	e := s.execution(id)
	got := string(e.Status) + ":"
	for _, attempt := range e.Attempts {
		got += " " + string(attempt.Status)
	}
	same(s.t, got, want)
	return e
}

func (s *site) logOf(id scheduler.ID) (texts []string) {
	s.t.Helper()
	s.Must(s.Stores.DB.Table("belfry_log_lines").Where("execution_id = ?", int64(id)).Order("attempt, number").Pluck("text", &texts).Error)
	return texts
}

func same[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func contains(t *testing.T, text string, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if !strings.Contains(text, piece) {
			t.Errorf("%s is not in %.1000s", piece, text)
		}
	}
}

func retryOnce(d *scheduler.Definition) { d.MaxRetries, d.RetryInterval = 1, time.Second }
