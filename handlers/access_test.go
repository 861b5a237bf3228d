package handlers_test

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"testing"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/views"
)

func TestNoRouteServesAPageThatWasDrawnForSomeoneElse(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	first, second := signedIn(t, p, rbac.Editor), signedIn(t, p, rbac.Admin)
	drawnFor := strconv.FormatInt(first.user.ID, 10)
	first.get("/account").says(`data-drawn-for="`+drawnFor+`"`, `action="/account/tokens?drawn_for=`+drawnFor+`"`)
	routes, _ := p.Server.Routes()
	for _, route := range routes {
		if slices.Contains(route.Needs, views.Anyone) {
			continue
		}
		second.asHTMX("jobs").with("Belfry-Drawn-For", drawnFor).send(route.Method, anyPath(route), nil).sets("HX-Redirect", "/login")
		if route.Method == http.MethodPost {
			second.post(anyPath(route)+"?drawn_for="+drawnFor, nil).sets("Location", "/login")
		}
	}
	second.get("/").is(http.StatusOK).says("“admin” is signed in now", "was not done")
	second.get("/").omits("was not done")
}

func TestEveryonesTokensComeInPages(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	admin, ann := signedIn(t, p, rbac.Admin), p.AddUser("ann", rbac.Support)
	for i := range 52 {
		_, _, err := p.Access.IssueToken(p.As("ann"), rbac.NewToken{UserID: ann.ID, Name: fmt.Sprintf("script-%02d", i)})
		p.Must(err)
	}
	admin.get("/users/tokens").says("script-51", "script-02", "/users/tokens?cursor=2").omits("script-01")
	admin.get("/users/tokens?cursor=2").says("script-01", "script-00").omits("script-02", "Next page")
	admin.get("/users/tokens?q=ann+-07").says("script-07").omits("script-08")
	admin.get("/users/tokens?user=admin").says("No token matches")
	admin.post("/users/tokens/99/revoke", nil).is(http.StatusNotFound)
}
