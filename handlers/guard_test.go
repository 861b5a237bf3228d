package handlers_test

import (
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/jonboulle/clockwork"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/views"
)

func TestEveryRouteDeclaresItsPermission(t *testing.T) {
	guarded, served := portaltest.Start(t, portaltest.Options{}).Server.Routes()
	var open []string
	for _, route := range guarded {
		if len(route.Needs) == 0 {
			t.Errorf("%s %s declares no permission", route.Method, route.Pattern)
		}
		if slices.Contains(route.Needs, views.Anyone) {
			open = append(open, route.Pattern)
		}
	}
	if want := []string{"/login", "/setup", "/login/oidc", "/login/oidc/callback", "/login/link"}; !slices.Equal(slices.Compact(open), want) {
		t.Errorf("open to anyone: %v, want %v", open, want)
	}
	// The API and the metrics check tokens by themselves.
	unguarded := regexp.MustCompile(`^/(healthz|readyz|metrics|static/.*|api/v1.*)$`)
	for _, route := range served {
		isIt := func(r views.Route) bool { return r.Method == route.Method && r.Pattern == route.Path }
		if !slices.ContainsFunc(guarded, isIt) && !unguarded.MatchString(route.Path) {
			t.Errorf("%s %s is served with no guard", route.Method, route.Path)
		}
	}
}

func anyPath(route views.Route) string {
	return regexp.MustCompile(`:\w+`).ReplaceAllString(route.Pattern, "1")
}

func needsPermission(route views.Route) bool {
	return slices.ContainsFunc(route.Needs, func(need rbac.Permission) bool { return need != views.Anyone && need != views.AnyUser })
}

func TestEveryRouteTurnsAwayThoseWithoutThePermission(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	p.Must(p.Access.CreateRole(p.As("dana"), rbac.Role{Name: "guest"}))
	nobody, guest, support := stranger(t, p), signedIn(t, p, "guest"), signedIn(t, p, rbac.Support)
	routes, _ := p.Server.Routes()
	for _, route := range routes {
		if slices.Contains(route.Needs, views.Anyone) {
			continue
		}
		if to := nobody.send(route.Method, anyPath(route), nil).is(http.StatusSeeOther).header.Get("Location"); !strings.HasPrefix(to, "/login") {
			t.Errorf("%s sends a stranger to %q", route.Pattern, to)
		}
		if route.Pattern == views.OverviewRoute.Pattern {
			guest.get("/").sets("Location", "/account")
		} else if needsPermission(route) {
			guest.send(route.Method, anyPath(route), nil).is(http.StatusForbidden)
		}
		if needsPermission(route) && route.Changes() {
			support.send(route.Method, anyPath(route), nil).is(http.StatusForbidden)
			support.asHTMX("jobs").send(route.Method, anyPath(route), nil).is(http.StatusForbidden).says("Your role does not allow this")
		}
	}
}

func TestSupportSeesNoButtonThatChangesAnything(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	failing, busy := p.AddJob("failing", "demo.fail", nil), p.AddJob("busy", "demo.progress", map[string]any{"duration": "1h"})
	job := "/jobs/" + failing.ID.String()
	pages := []string{"/", "/jobs", job, job + "/why", job + "/versions", "/executions"}
	for _, execution := range []string{p.Run(failing.ID).ID.String(), p.Begin(busy.ID).ID.String(), p.Run(busy.ID).ID.String()} {
		pages = append(pages, "/executions/"+execution)
	}
	changing := regexp.MustCompile(`hx-post="[^"]*"|href="[^"]*/(new|edit|disable|pause|clear|delete|run-with-params)\b`)
	support, admin := signedIn(t, p, rbac.Support), signedIn(t, p, rbac.Admin)
	for _, page := range pages {
		if found := changing.FindAllString(support.get(page).is(http.StatusOK).body, -1); !slices.Equal(found, []string{`hx-post="/logout"`}) {
			t.Errorf("%s offers support %q", page, found)
		}
		if len(changing.FindAllString(admin.get(page).body, -1)) < 2 {
			t.Errorf("%s offers an admin nothing, so this test sees nothing", page)
		}
	}
}

func TestAReadOnlyNodeExplainsItselfAndChangesNothing(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	p.AddJob("report", "demo.noop", nil)
	readOnly := portaltest.Start(t, portaltest.Options{Stores: p.Stores, Node: "viewer", ReadOnly: true})
	p.AddUser("ada", rbac.Admin)
	admin := stranger(t, readOnly)
	admin.post("/login", url.Values{"username": {"ada"}, "password": {portaltest.Password}}).is(http.StatusSeeOther)
	admin.get("/jobs").says("report", "This node is read-only").omits(`hx-post="/jobs`)
	routes, _ := readOnly.Server.Routes()
	for _, route := range routes {
		if route.Changes() {
			admin.send(route.Method, anyPath(route), nil).is(http.StatusForbidden).says("read-only")
		}
	}
}

func TestPagesSayWhichStoreIsDown(t *testing.T) {
	opened := testserver.Connect(t, testserver.Embedded(t))
	p := portaltest.Start(t, portaltest.Options{Stores: opened})
	admin := signedIn(t, p, rbac.Admin)
	admin.get("/readyz").is(http.StatusOK)

	opened.EmbeddedRedis.SetError("LOADING the data set")
	testserver.Eventually(t, "the node notices", func() bool { return !p.Scheduler.Health().Redis })
	admin.get("/").is(http.StatusOK).says("Redis is unreachable").omits("Nothing is wrong")
	admin.asHTMX("jobs").get("/jobs").says("Redis is unreachable")
	admin.get("/readyz").is(http.StatusServiceUnavailable)
	admin.get("/healthz").is(http.StatusOK)

	opened.EmbeddedRedis.SetError("")
	testserver.Eventually(t, "the node is back", func() bool { return p.Scheduler.Health().Ready })
	admin.get("/").omits("unreachable")
}

func TestRequestsAreBounded(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	admin, run := signedIn(t, p, rbac.Admin), "/jobs/"+p.AddJob("report", "demo.noop", nil).ID.String()+"/run"
	admin.with("Sec-Fetch-Site", "cross-site").post(run, nil).is(http.StatusForbidden).says("another site")
	admin.post("/jobs/new", url.Values{"name": {strings.Repeat("x", 1<<20)}}).is(http.StatusRequestEntityTooLarge).says("1 MiB")
	admin.get(run).is(http.StatusNotFound)
	for path, cause := range map[string]string{
		"/jobs/abc":                   "is not an id",
		"/jobs?state=sleepy":          "must be one of",
		"/jobs?cursor=!":              "is not one that this list gave",
		"/executions?from=yesterday":  "must be a date and a time",
		"/executions?job_id=x":        "is not an id",
		"/executions.csv?status=FINE": "must be one of",
		"/nowhere":                    "no page at this address",
	} {
		if a := admin.get(path).says(cause); a.status != http.StatusNotFound {
			a.is(http.StatusUnprocessableEntity)
		}
	}
	page := admin.get("/jobs").sets("Cache-Control", "no-store").omits("<style", " style=", "<script>")
	if policy := page.header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
}

func TestSigningIn(t *testing.T) {
	clock := clockwork.NewFakeClockAt(time.Now())
	p := portaltest.Start(t, portaltest.Options{BasePath: "/ops", Access: []rbac.Option{rbac.WithClock(clock)}})
	p.AddUser("ada", rbac.Admin)
	v, right := stranger(t, p), url.Values{"username": {"ada"}, "password": {portaltest.Password}}

	v.get("/jobs?q=a").sets("Location", "/ops/login?next=%2Fops%2Fjobs%3Fq%3Da")
	v.post("/login", url.Values{"username": {"ada"}, "password": {"a wrong guess"}}).
		is(http.StatusUnauthorized).says("Wrong username or password", `value="ada"`).omits("a wrong guess")
	for next, want := range map[string]string{
		"/ops/jobs?q=a": "/ops/jobs?q=a", "https://example.com/": "/ops/", "//example.com/ops/": "/ops/", `/\example.com`: "/ops/",
	} {
		v.post("/login?next="+url.QueryEscape(next), right).sets("Location", want)
	}
	for proto, secure := range map[string]bool{"http": false, "https": true} {
		set, err := http.ParseSetCookie(stranger(t, p).with("X-Forwarded-Proto", proto).post("/login", right).header.Get("Set-Cookie"))
		if err != nil || set.Secure != secure || !set.HttpOnly || set.Path != "/ops/" {
			t.Errorf("over %s the cookie is %v (%v)", proto, set, err)
		}
	}

	poll := v.asHTMX("jobs").with("Belfry-Poll", "true").with("Referer", p.URL+"/jobs")
	clock.Advance(rbac.SignInIdleTime - time.Hour)
	v.get("/jobs").is(http.StatusOK)
	clock.Advance(rbac.SignInIdleTime - time.Hour)
	poll.get("/jobs").is(http.StatusOK).omits("<html")
	clock.Advance(2 * time.Hour)
	poll.get("/jobs").sets("HX-Redirect", "/ops/login?next=%2Fops%2Fjobs")

	v.post("/login", right)
	v.post("/logout", nil).sets("Location", "/ops/login")
	v.get("/").is(http.StatusSeeOther)
}

func TestAMonitorCanAskForTheStartPage(t *testing.T) {
	v := stranger(t, portaltest.Start(t, portaltest.Options{}))
	v.send(http.MethodHead, "/", nil).sets("Location", "/login")
	v.send(http.MethodHead, "/login", nil).is(http.StatusOK)
	v.send(http.MethodHead, "/healthz", nil).is(http.StatusOK)
	v.post("/", nil).is(http.StatusNotFound)
}

func TestGinIsLeftInItsModeAndPrintsNothing(t *testing.T) {
	var printed strings.Builder
	defer func(mode string, out io.Writer) { gin.SetMode(mode); gin.DefaultWriter = out }(gin.Mode(), gin.DefaultWriter)
	gin.SetMode(gin.DebugMode)
	gin.DefaultWriter = &printed
	v := stranger(t, portaltest.Start(t, portaltest.Options{BasePath: "/ops"}))
	for path, want := range map[string]string{"": "/ops/", "/jobs/?q=a": "/ops/jobs?q=a", "/healthz/": "/ops/healthz"} {
		v.get(path).is(http.StatusTemporaryRedirect).sets("Location", want)
	}
	v.get("/api/v1/nothing").is(http.StatusNotFound)
	if !gin.IsDebugging() || printed.Len() > 0 {
		t.Errorf("Gin is in %s mode, and printed %.200q", gin.Mode(), &printed)
	}
}
