//go:build integration

package browsertest

import (
	"slices"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
)

func TestAnAdminRevokesSomeoneElsesToken(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	b, mei := visit(t, p, rbac.Admin), p.AddUser("mei", rbac.Editor)
	_, leaked, err := p.Access.IssueToken(p.As("mei"), rbac.NewToken{UserID: mei.ID, Name: "deploys"})
	must(t, err)
	_, _, err = p.Access.IssueToken(p.As("li"), rbac.NewToken{UserID: p.AddUser("li", rbac.Support).ID, Name: "reports", Lifetime: 90 * 24 * time.Hour})
	must(t, err)
	b.openSetting("Users")
	b.click("API tokens")
	b.see("reports")
	b.audit("tokens")
	b.resize(375, 700)
	b.audit("tokens-phone")
	b.resize(1360, 860)
	b.click("Users")
	b.inRow("mei", "More actions")
	b.click("See their API tokens")
	b.seeNo("reports")
	b.inRow("deploys", "Revoke")
	b.confirm("“deploys” of “mei”", "Revoke")
	b.see("The token is revoked")
	b.seeNo("deploys")
	if _, err := p.Access.ByToken(t.Context(), leaked); !problem.Is(err, problem.Unauthenticated) {
		t.Errorf("the revoked token gave %v", err)
	}
	events, err := audit.List(t.Context(), p.Stores.DB, audit.Filter{Action: "token.revoke", Actor: rbac.Admin})
	if err != nil || len(events.Items) != 1 || events.Items[0].Detail != "mei" {
		t.Errorf("the trail has %+v: %v", events.Items, err)
	}
}

func TestAStaleDialogGivesNoRightBack(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	b, mei, colleague := visit(t, p, rbac.Admin), p.AddUser("mei", rbac.Editor, rbac.Support), p.As("dana")
	b.expectErrors("status of 409")
	hasRoles := func(want ...string) {
		t.Helper()
		if now, err := p.Access.User(t.Context(), mei.ID); err != nil || !slices.Equal(now.Roles, want) {
			t.Fatalf("got %v, %v, want %v", now.Roles, err, want)
		}
	}
	b.openSetting("Users")
	b.inRow("mei", "More actions")
	b.click("Change roles…")
	b.click("operator")
	must(t, p.Access.SetGrants(colleague, mei.ID, rbac.AnyVersion, rbac.Grant{Role: rbac.Support}))
	for range 2 { // Saving again is no way round it.
		b.click("Save")
		b.see("Their roles are now: support.")
		hasRoles(rbac.Support)
	}
	b.audit("stale-roles")
	b.click("editor")
	b.click("Replace the newer edit with mine")
	b.click("Save")
	b.see("“mei” is saved")
	hasRoles(rbac.Operator, rbac.Support)

	// An action from a stale list is refused once, and the list catches up.
	b.inRow("mei", "More actions")
	must(t, p.Access.SetGrants(colleague, mei.ID, rbac.AnyVersion, rbac.Grant{Role: rbac.Editor}))
	b.click("Delete")
	b.confirm("Deleting “mei”", "Delete")
	b.see("Someone else has changed “mei” meanwhile")
	hasRoles(rbac.Editor)
	b.inRow("mei", "More actions")
	b.click("Delete")
	b.confirm("Deleting “mei”", "Delete")
	b.see("“mei” is deleted")

	b.openSetting("Roles")
	b.inRow("operator", "More actions")
	b.click("Edit")
	b.fill("Description", "On call")
	must(t, p.Access.SetPermission(colleague, rbac.Operator, rbac.JobRun, false))
	b.click("Save")
	b.see("That would give the permission “Run and cancel”.")
	b.seeValue("Description", "On call")
	b.audit("stale-role")
	if roles, err := p.Access.Roles(t.Context()); err != nil || slices.Contains(roles[1].Permissions, rbac.JobRun) {
		t.Errorf("got %+v, %v", roles, err)
	}
}

// inAnotherTab has someone else sign in, in a second tab of the same browser.
func (b *tab) inAnotherTab(name string) {
	b.t.Helper()
	page, err := b.page.Browser().Page(proto.TargetCreateTarget{})
	must(b.t, err)
	_, err = page.EvalOnNewDocument(watcher)
	must(b.t, err)
	other := &tab{t: b.t, page: page, base: b.base}
	other.resize(1360, 860)
	other.open("/account")
	other.click("Sign out")
	other.signIn(name, portaltest.Password)
	must(b.t, page.Close())
}

func seeTokensOf(t *testing.T, p *portaltest.Portal, want ...string) {
	t.Helper()
	tokens, err := p.Access.AllTokens(t.Context())
	must(t, err)
	if !slices.EqualFunc(tokens, want, func(token rbac.Token, user string) bool { return token.UserName == user }) {
		t.Fatalf("got %+v, want tokens of %v", tokens, want)
	}
}

func TestAWaitingRequestDoesNotRunAsWhoeverSignsInNext(t *testing.T) {
	p, expire := withExpiry(t)
	p.AddUser("mei", rbac.Admin)
	b := visit(t, p, rbac.Support)
	b.open("/account")
	b.fill("Name", "asked for by support")
	expire()
	b.click("Create token")
	b.see("If someone other than “support” signs in")
	b.audit("sign-in-as-another")
	b.fill("Username", "mei")
	b.fill("Password", portaltest.Password)
	b.click("Sign in")
	b.see("“mei” is signed in now")
	b.seeAt("/")
	b.audit("signed-in-as-another")
	seeTokensOf(t, p)
}

func TestAPageDoesNotActAsWhoeverSignedInInAnotherTab(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	p.AddUser("mei", rbac.Admin)
	b := visit(t, p, rbac.Admin)
	b.open("/account")
	b.fill("Name", "asked for by admin")
	b.inAnotherTab("mei")
	b.click("Create token")
	b.see("Your sign-in has ended")
	seeTokensOf(t, p)
	b.signInAgain(portaltest.Password)
	b.see("Copy this token now")
	seeTokensOf(t, p, rbac.Admin)

	// With nothing typed, the page is drawn again for the newcomer.
	b.open("/users/tokens")
	b.seeNo("was not done")
	b.inAnotherTab("mei")
	b.inRow("asked for by admin", "Revoke")
	b.confirm("stops working at once", "Revoke")
	b.see("“mei” is signed in now")
	b.seeAt("/users/tokens")
	seeTokensOf(t, p, rbac.Admin)
}
