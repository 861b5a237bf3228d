//go:build integration

package browsertest

import (
	"slices"
	"testing"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
)

func TestARoleIsGrantedForSomeGroupsAndATokenIsNarrowed(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	b, mei := visit(t, p, rbac.Admin), p.AddUser("mei", rbac.Support)
	changeRoles := func() {
		b.inRow("mei", "More actions")
		b.click("Change roles…")
		b.see("Roles of “mei”")
	}
	p.AddJob("settle", "demo.noop", nil, func(d *scheduler.Definition) { d.Group = "payments" })
	b.openSetting("Users")
	changeRoles()
	b.seeNo("Limit to some groups")
	b.click("Cancel")

	p.AddJob("mail", "demo.noop", nil, func(d *scheduler.Definition) { d.Group = "growth" })
	changeRoles()
	b.click("Limit to some groups")
	b.seeNo("Groups of “editor”")
	b.click("editor")
	b.fill("Groups of “editor”", "payments\n\nbilling\n")
	b.audit("grants-form")
	b.click("Save")
	b.see("editor in billing, payments")
	if now, err := p.Access.User(t.Context(), mei.ID); err != nil || !slices.Equal(rbac.DescribeGrants(now.Grants), []string{"editor (billing, payments)", "support"}) {
		t.Fatalf("got %v, %v", now.Grants, err)
	}
	changeRoles()
	b.seeValue("Groups of “editor”", "billing\npayments")
	b.click("Cancel")

	b.click("API tokens")
	b.click("New service account")
	b.fill("Name", "deploys")
	b.click("Create service account")
	b.see("A service account (support).")
	b.fill("Name", "dashboard")
	b.click("Limit what it may do")
	b.click("See jobs")
	b.fill("Groups", "growth")
	b.click("Create token")
	b.see("Only these permissions: See jobs.")
	b.audit("service-account")
	who, err := p.Access.ByToken(t.Context(), b.eval(`() => document.getElementById("new-token").textContent`))
	if err != nil || who.Name != "deploys" || who.Can(rbac.LogList) || !slices.Equal(who.GroupsFor(rbac.JobList).Names(), []string{"growth"}) {
		t.Errorf("the token is %+v: %v", who, err)
	}
	b.openSetting("Audit trail")
	b.see("Given: editor (billing, payments)")
	b.see("A token of deploys (growth, See jobs)")
	b.click("Users")
	b.resize(375, 700)
	b.audit("grants-phone")
}
