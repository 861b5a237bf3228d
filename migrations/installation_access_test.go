package migrations_test

import (
	"crypto/rand"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/openid"
	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
)

var (
	shopEditors = rbac.Grant{Role: "editor", Groups: []string{"shop"}}
	shopLimit   = scheduler.LimitLists{Handlers: []string{"demo.*"}, URLs: []string{"https://shop.example/hooks"}}
)

func fillTeams(t *testing.T, p *portaltest.Portal) {
	ctx := p.As("ann")
	got(p.Scheduler.CreateGroupLimit(ctx, scheduler.GroupLimitDefinition{Group: "shop", LimitLists: shopLimit}))(t)
	robot := got(p.Access.AddUser(ctx, rbac.NewUser{Name: "shop-ci", ServiceAccount: true, Grants: []rbac.Grant{shopEditors}}))(t)
	_, token, err := p.Access.IssueToken(ctx, rbac.NewToken{
		UserID: robot.ID, Name: "releases", Scope: rbac.TokenScope{Permissions: []rbac.Permission{rbac.JobList, rbac.JobRun}},
	})
	must(t, err)
	// The token is stored only as a hash, so a description carries it to the test.
	p.AddJob("restock", "demo.noop", nil, func(d *scheduler.Definition) { d.Group, d.Description = "shop", "Run it with "+token })
}

func checkTeams(t *testing.T, p *portaltest.Portal) {
	ctx, restock := p.As("ann"), jobsByName(t, p)["restock"]
	robot := got(p.Access.UserNamed(ctx, "shop-ci"))(t)
	same(t, "a service account", []any{robot.ServiceAccount, robot.Grants}, []any{true, []rbac.Grant{shopEditors}})
	caller := got(p.Access.ByToken(ctx, strings.TrimPrefix(restock.Description, "Run it with ")))(t)
	same(t, "where its token may run jobs", caller.GroupsFor(rbac.JobRun).Names(), []string{"shop"})
	same(t, "its token may edit jobs", caller.Can(rbac.JobEdit), false)

	limit := got(p.Scheduler.GroupLimits(ctx))(t)[0]
	same(t, "a group's limit", []any{limit.Group, limit.Handlers, limit.URLs}, []any{"shop", shopLimit.Handlers, shopLimit.URLs})
	restock.Handler = postKey
	wantError(t, p.Scheduler.CheckJob(ctx, restock.ID, restock.Definition), "shop", postKey)
}

// signInMei does what the portal does once the provider has vouched for her.
func signInMei(t *testing.T, p *portaltest.Portal) rbac.Principal {
	mei := openid.Identity{
		Issuer: "https://sso.example", Subject: "248289761001", State: rand.Text(),
		Claims: openid.Claims{"preferred_username": {"mei"}, "groups": {"shop-team"}},
	}
	cookie := got(p.Access.SignInAs(t.Context(), mei, time.Hour, time.Hour))(t)
	return got(p.Access.BySignIn(t.Context(), cookie, false))(t)
}

func fillSingleSignOn(t *testing.T, p *portaltest.Portal) {
	ctx := p.As("ann")
	got(p.Access.CreateMapping(ctx, rbac.Mapping{Claim: "groups", Value: "shop-team", Grant: shopEditors}))(t)
	signInMei(t, p)
	got(p.Access.SignInLink(ctx, got(p.Access.UserNamed(ctx, "ann"))(t).ID))(t)
}

func checkSingleSignOn(t *testing.T, p *portaltest.Portal) {
	mapping := got(p.Access.Mappings(t.Context()))(t)[0]
	same(t, "a mapping, and how many match it", []any{mapping.Value, mapping.Grant, mapping.Users}, []any{"shop-team", shopEditors, 1})
	known := got(p.Access.UserNamed(t.Context(), "mei"))(t)
	returning := signInMei(t, p)
	same(t, "the user whom she signs in as", returning.UserID, known.ID)
	same(t, "where she may edit jobs", returning.GroupsFor(rbac.JobEdit).Names(), []string{"shop"})
}
