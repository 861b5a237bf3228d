package canarytest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
)

const api = "/api/v1"

// object is a JSON object.
type object = map[string]any

// visitor has a sign-in and a token, and checks every answer that it gets for canaries.
type visitor struct {
	t      *testing.T
	role   string
	lists  bool
	edits  bool
	portal *portaltest.Portal
	flock  *flock
	client *http.Client
	token  string
	seen   map[string]bool // The places of the canaries that it has read.
}

func newVisitor(t *testing.T, p *portaltest.Portal, f *flock, role rbac.Role) *visitor {
	jar, err := cookiejar.New(nil)
	p.Must(err)
	v := &visitor{
		t: t, role: role.Name, lists: slices.Contains(role.Permissions, rbac.JobList), edits: slices.Contains(role.Permissions, rbac.JobEdit),
		portal: p, flock: f, client: &http.Client{Jar: jar}, seen: map[string]bool{},
	}
	password := f.plant(nobody, "the password of "+role.Name)
	user, err := p.Access.AddUser(p.As("dana"), rbac.NewUser{Name: role.Name, Password: password + " and more", Grants: rbac.ForAllGroups(role.Name)})
	p.Must(err)
	_, v.token, err = p.Access.IssueToken(p.As(role.Name), rbac.NewToken{UserID: user.ID, Name: "script"})
	p.Must(err)
	f.adopt("the token of "+role.Name, v.token)
	v.submit("/login", url.Values{"username": {role.Name}, "password": {password + " and more"}})
	return v
}

func (v *visitor) send(method, path, body string) (status int, answer string) {
	v.t.Helper()
	request, err := http.NewRequestWithContext(v.t.Context(), method, v.portal.URL+path, strings.NewReader(body))
	v.portal.Must(err)
	if strings.HasPrefix(path, api) || path == "/metrics" {
		request.Header.Set("Authorization", "Bearer "+v.token)
	} else {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	response, err := v.client.Do(request)
	v.portal.Must(err)
	defer response.Body.Close()
	var whole strings.Builder
	v.portal.Must(response.Header.Write(&whole))
	headers := whole.Len()
	_, err = io.Copy(&whole, response.Body)
	v.portal.Must(err)
	v.judge(method+" "+path, whole.String())
	return response.StatusCode, whole.String()[headers:]
}

// judge reports each canary once for a role, since one leak shows on many pages.
func (v *visitor) judge(where, text string) {
	v.t.Helper()
	for _, c := range v.flock.foundIn(text) {
		if !v.seen[c.place] && (c.audience == nobody || c.audience == editors && !v.edits) {
			v.t.Errorf("%s reads %s in %s", v.role, c.place, where)
		}
		v.seen[c.place] = true
	}
}

func (v *visitor) submit(path string, form url.Values) {
	v.t.Helper()
	v.send(http.MethodPost, path, form.Encode())
}

// call makes an API call that may be refused.
func (v *visitor) call(method, path string, body any) (status int, answer string) {
	v.t.Helper()
	if body == nil {
		return v.send(method, api+path, "")
	}
	encoded, err := json.Marshal(body)
	v.portal.Must(err)
	return v.send(method, api+path, string(encoded))
}

// must makes an API call that has to succeed.
func (v *visitor) must(method, path string, body any) (answer object) {
	v.t.Helper()
	status, text := v.call(method, path, body)
	if status/100 != 2 {
		v.t.Fatalf("%s %s: status %d: %s", method, path, status, text)
	}
	if text != "" {
		v.portal.Must(json.Unmarshal([]byte(text), &answer))
	}
	return answer
}

func (v *visitor) create(path string, body any) (id string) {
	v.t.Helper()
	return v.must(http.MethodPost, path, body)["id"].(string)
}

// list gives the items of a list call.
func (v *visitor) list(path string) (items []object) {
	v.t.Helper()
	for _, item := range v.must(http.MethodGet, path, nil)["items"].([]any) {
		items = append(items, item.(object))
	}
	return items
}
