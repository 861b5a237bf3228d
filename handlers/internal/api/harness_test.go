package api_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler/builtin"
	"github.com/belfry/belfry/scheduler/job"
)

const prefix = "/belfry/api/v1"

// node is the API of a running scheduler, mounted under a base path.
type node struct {
	*portaltest.Portal
	t     *testing.T
	token string // An admin's, but see as.
}

type echoParams struct {
	Text    string            `json:"text"`
	N       int64             `json:"n"`
	Headers map[string]string `json:"headers" masked:"true"`
	Key     job.Secret        `json:"key" sentto:"text"`
}

func (p echoParams) Validate() error {
	if p.Text == "panic" {
		panic("an inner detail")
	}
	return nil
}

func echo(ctx context.Context, p echoParams) error {
	job.From(ctx).SetResult(fmt.Sprintf("%s %d %d", p.Text, p.N, len(p.Key)))
	return nil
}

func start(t *testing.T) *node {
	t.Helper()
	request, err := builtin.HTTPRequest(nil)
	if err != nil {
		t.Fatal(err)
	}
	echoing := job.NewHandler("echo", "Echoes", echo)
	p := portaltest.Start(t, portaltest.Options{Node: "a", BasePath: "/belfry", ManualRuns: 2, Definitions: []job.Definition{
		request, echoing, echoing.SystemJob("declared", job.Manual(), echoParams{}),
	}})
	return (&node{t: t, Portal: p}).as("admin")
}

// as returns the node as a new user with that role sees it. The user is named after the role.
func (n *node) as(role string) *node {
	n.t.Helper()
	user, err := n.Access.AddUser(n.t.Context(), rbac.NewUser{Name: role, Password: "a long enough password", Grants: rbac.ForAllGroups(role)})
	if err != nil {
		n.t.Fatal(err)
	}
	other := *n
	if _, other.token, err = n.Access.IssueToken(n.t.Context(), rbac.NewToken{UserID: user.ID, Name: "test"}); err != nil {
		n.t.Fatal(err)
	}
	return &other
}

// withOnly is as, for a new role.
func (n *node) withOnly(permissions ...rbac.Permission) *node {
	n.t.Helper()
	if err := n.Access.CreateRole(n.t.Context(), rbac.Role{Name: "custom", Permissions: permissions}); err != nil {
		n.t.Fatal(err)
	}
	return n.as("custom")
}

type reply struct {
	t    *testing.T
	call string
	*httptest.ResponseRecorder
}

// do makes a call such as "GET /jobs".
func (n *node) do(call, body string) reply {
	method, path, _ := strings.Cut(call, " ")
	request := httptest.NewRequestWithContext(n.t.Context(), method, prefix+path, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded") // As curl -d does.
	if n.token != "" {
		request.Header.Set("Authorization", "Bearer "+n.token)
	}
	r := reply{n.t, call, httptest.NewRecorder()}
	n.ServeHTTP(r.ResponseRecorder, request)
	return r
}

// create makes a manual job, and returns its address.
func (n *node) create(name, handler, params string) string {
	n.t.Helper()
	body := fmt.Sprintf(`{"name":%q,"handler":%q,"params":%s,"schedule":{"kind":"manual"}}`, name, handler, params)
	return "/jobs/" + n.do("POST /jobs", body).is(201).text("id")
}

// run makes a call that starts an execution, waits for its status, and returns its address.
func (n *node) run(call, body, status string) string {
	n.t.Helper()
	address := "/executions/" + n.do(call, body).is(202).text("id")
	n.await(address, status)
	return address
}

func (n *node) await(execution, status string) {
	n.t.Helper()
	testserver.Eventually(n.t, execution+" is "+status, func() bool {
		return n.do("GET "+execution, "").is(200).text("status") == status
	})
}

// is checks the status, that an error is a problem, and that the body holds each piece of JSON.
func (r reply) is(status int, pieces ...string) reply {
	r.t.Helper()
	if r.Code != status {
		r.t.Fatalf("%s: got %d, want %d: %.2000s", r.call, r.Code, status, r.Body)
	}
	if status >= 400 {
		if got := r.Header().Get("Content-Type"); got != "application/problem+json" {
			r.t.Errorf("%s: the problem is sent as %s", r.call, got)
		}
		pieces = append(pieces, fmt.Sprintf(`"title":%q,"status":%d,"detail":"`, http.StatusText(status), status))
	}
	for _, piece := range pieces {
		if !strings.Contains(r.Body.String(), piece) {
			r.t.Errorf("%s: %s is not in %.2000s", r.call, piece, r.Body)
		}
	}
	return r
}

func (r reply) lacks(pieces ...string) reply {
	r.t.Helper()
	for _, piece := range pieces {
		if strings.Contains(r.Body.String(), piece) {
			r.t.Errorf("%s: %s is in %.2000s", r.call, piece, r.Body)
		}
	}
	return r
}

func (r reply) into(target any) {
	r.t.Helper()
	if err := json.Unmarshal(r.Body.Bytes(), target); err != nil {
		r.t.Fatalf("%s: %v", r.call, err)
	}
}

func (r reply) text(key string) string {
	r.t.Helper()
	var object map[string]any
	r.into(&object)
	text, ok := object[key].(string)
	if !ok {
		r.t.Fatalf("%s: %s is not a string in %.2000s", r.call, key, r.Body)
	}
	return text
}

// walk follows a list's cursors, and returns one key of every item.
func (n *node) walk(address, key string) string {
	n.t.Helper()
	var values []any
	for cursor := ""; ; {
		var list struct {
			Items []map[string]any `json:"items"`
			Next  string           `json:"next_cursor"`
		}
		n.do("GET "+address+"&cursor="+cursor, "").is(200, `"items":[`).into(&list)
		for _, item := range list.Items {
			values = append(values, item[key])
		}
		if cursor = list.Next; cursor == "" {
			return fmt.Sprint(values)
		}
	}
}

func equal(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
