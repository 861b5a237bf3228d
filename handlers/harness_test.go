package handlers_test

import (
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
)

// visitor is a browser that follows no redirect and runs no script.
type visitor struct {
	t      *testing.T
	base   string
	client *http.Client
	header http.Header
	user   rbac.User
}

func stranger(t *testing.T, p *portaltest.Portal) *visitor {
	jar, err := cookiejar.New(nil)
	p.Must(err)
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &visitor{t: t, base: p.URL, client: &http.Client{Jar: jar, CheckRedirect: stay}, header: http.Header{}}
}

// signedIn signs a new user in, who is named after their role.
func signedIn(t *testing.T, p *portaltest.Portal, role string) *visitor {
	t.Helper()
	v := stranger(t, p)
	v.user = p.AddUser(role, role)
	v.post("/login", url.Values{"username": {role}, "password": {portaltest.Password}}).is(http.StatusSeeOther)
	return v
}

// with gives the same visitor, sending one more header.
func (v *visitor) with(name, value string) *visitor {
	other := *v
	other.header = v.header.Clone()
	other.header.Set(name, value)
	return &other
}

// asHTMX asks for the fragment with an id.
func (v *visitor) asHTMX(target string) *visitor {
	return v.with("HX-Request-Type", "partial").with("HX-Target", "div#"+target)
}

// on gives the same visitor at another node, which shares the host and so the cookies.
func (v *visitor) on(p *portaltest.Portal) *visitor {
	other := *v
	other.base = p.URL
	return &other
}

func (v *visitor) open(method, path string, form url.Values) *http.Response {
	v.t.Helper()
	request, err := http.NewRequestWithContext(v.t.Context(), method, v.base+path, strings.NewReader(form.Encode()))
	if err != nil {
		v.t.Fatal(err)
	}
	request.Header = v.header.Clone()
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := v.client.Do(request)
	if err != nil {
		v.t.Fatal(err)
	}
	return response
}

func (v *visitor) send(method, path string, form url.Values) answer {
	v.t.Helper()
	response := v.open(method, path, form)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		v.t.Fatal(err)
	}
	return answer{t: v.t, to: method + " " + path, status: response.StatusCode, header: response.Header, body: string(body)}
}

func (v *visitor) get(path string) answer {
	v.t.Helper()
	return v.send(http.MethodGet, path, nil)
}

func (v *visitor) post(path string, form url.Values) answer {
	v.t.Helper()
	return v.send(http.MethodPost, path, form)
}

type answer struct {
	t      *testing.T
	to     string
	status int
	header http.Header
	body   string
}

func (a answer) is(status int) answer {
	a.t.Helper()
	if a.status != status {
		a.t.Errorf("%s: status %d, want %d", a.to, a.status, status)
	}
	return a
}

func (a answer) says(texts ...string) answer {
	a.t.Helper()
	for _, text := range texts {
		if !strings.Contains(html.UnescapeString(a.body), text) {
			a.t.Errorf("%s does not say %q", a.to, text)
		}
	}
	return a
}

func (a answer) omits(texts ...string) answer {
	a.t.Helper()
	for _, text := range texts {
		if strings.Contains(a.body, text) {
			a.t.Errorf("%s has %q", a.to, text)
		}
	}
	return a
}

func (a answer) sets(header, value string) answer {
	a.t.Helper()
	if got := a.header.Get(header); got != value {
		a.t.Errorf("%s: %s is %q, want %q", a.to, header, got, value)
	}
	return a
}
