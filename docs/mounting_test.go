package docs_test

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/harness/testserver"
)

type employee struct {
	Login   string
	Teams   []string
	IsAdmin bool
}

// currentEmployee stands for the sessions of the program that mounts Belfry.
func currentEmployee(r *http.Request) *employee {
	session, err := r.Cookie("session")
	if err != nil {
		return nil
	}
	return map[string]*employee{
		"ann": {Login: "ann", IsAdmin: true},
		"mei": {Login: "mei", Teams: []string{"payments"}},
		"new": {Login: "newcomer"},
	}[session.Value]
}

func mountedConfig() belfry.Config {
	config := belfry.Config{
		BasePath:  "/jobs",
		SignInURL: "/sign-in",
		Authenticate: func(r *http.Request) (*belfry.User, error) {
			person := currentEmployee(r) // Your own sessions.
			if person == nil {
				return nil, nil
			}
			grant := belfry.Grant{Role: "editor", Groups: person.Teams}
			if person.IsAdmin {
				grant = belfry.Grant{Role: "admin", AllGroups: true}
			}
			return &belfry.User{Name: person.Login, Grants: []belfry.Grant{grant}}, nil
		},
	}
	return config
}

type mounted struct {
	t   *testing.T
	app *belfry.App
}

func mount(t *testing.T, config belfry.Config) mounted {
	config.DataDir, config.Log = testserver.Embedded(t).DataDir, slog.New(slog.DiscardHandler)
	app, err := belfry.New(config)
	must(t, err)
	t.Cleanup(func() { must(t, app.Close()) })
	return mounted{t, app}
}

// ask makes a request such as "GET /users" in a session, with pairs of a header and its value. It checks
// the status and a piece of the page or of the address that it leads to.
func (m mounted) ask(session, call, form string, status int, piece string, headers ...string) string {
	m.t.Helper()
	method, path, _ := strings.Cut(call, " ")
	request := httptest.NewRequestWithContext(m.t.Context(), method, "/jobs"+path, strings.NewReader(form))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.AddCookie(&http.Cookie{Name: "session", Value: session})
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	answer := httptest.NewRecorder()
	m.app.ServeHTTP(answer, request)
	text := answer.Header().Get("Location") + answer.Body.String()
	if answer.Code != status || !strings.Contains(text, piece) {
		m.t.Errorf("%s as %q: got %d, want %d and %q", call, session, answer.Code, status, piece)
	}
	return text
}

func TestAProgramPassesItsOwnUsers(t *testing.T) {
	m := mount(t, mountedConfig())
	m.ask("", "GET /jobs?q=x", "", http.StatusSeeOther, "/sign-in?next=%2Fjobs%2Fjobs%3Fq%3Dx")
	m.ask("", "POST /roles/new", "name=night", http.StatusUnauthorized, "in another tab", "HX-Request-Type", "partial")
	m.ask("new", "GET /jobs", "", http.StatusForbidden, "does not allow")
	m.ask("mei", "GET /users", "", http.StatusForbidden, "does not allow")
	m.ask("ann", "GET /api/v1/users", "", http.StatusUnauthorized, "Bearer")
	m.ask("ann", "POST /account/tokens", "name=mine", http.StatusForbidden, "kept by the program")
	meisPage := m.ask("mei", "GET /account", "", http.StatusOK, "Signed in as mei (editor in payments)")
	if strings.Contains(meisPage, "/logout") {
		t.Error("the page offers to end a sign-in that is not Belfry's")
	}

	mei := regexp.MustCompile(`data-drawn-for="([^"]+)"`).FindStringSubmatch(meisPage)[1]
	m.ask("ann", "POST /roles/new", "name=night", http.StatusSeeOther, "/sign-in", "Belfry-Drawn-For", mei)
	m.ask("ann", "POST /roles/new", "name=night", http.StatusForbidden, "another site", "Sec-Fetch-Site", "cross-site")
	m.ask("ann", "GET /audit", "", http.StatusOK, "Nothing has been recorded yet")
	m.ask("ann", "POST /roles/new", "name=night", http.StatusSeeOther, "/jobs/", "Sec-Fetch-Site", "same-origin")
	m.ask("ann", "GET /audit?actor=ann%230", "", http.StatusOK, "night")
}

func TestAProgramsMistakeLetsNobodyIn(t *testing.T) {
	var user *belfry.User
	var failure error
	m := mount(t, belfry.Config{BasePath: "/jobs", Authenticate: func(*http.Request) (*belfry.User, error) { return user, failure }})
	m.ask("", "GET /roles", "", http.StatusSeeOther, "/jobs/login")
	user = &belfry.User{Name: "ann", Grants: []belfry.Grant{{Role: "boss", AllGroups: true}}}
	m.ask("", "GET /roles", "", http.StatusForbidden, "there is no role named")
	user = &belfry.User{Grants: []belfry.Grant{{Role: "admin", AllGroups: true}}}
	m.ask("", "GET /roles", "", http.StatusForbidden, "name: is required")
	user.Name, failure = "ann", io.ErrUnexpectedEOF
	m.ask("", "GET /roles", "", http.StatusInternalServerError, "went wrong")
}
