//go:build integration

package browsertest

import (
	"fmt"
	"testing"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
)

// inRow presses the button with a name in the table row or card that holds some text.
func (b *tab) inRow(text, name string) {
	b.t.Helper()
	b.until(text+" has a "+name, `(text, name) => {
		const button = [...document.querySelectorAll("tbody tr, thead th, section")].filter((part) => part.innerText.includes(text))
			.flatMap((part) => [...part.querySelectorAll("a, button")]).find((button) => (button.ariaLabel ?? button.innerText) === name);
		if (!button) return false;
		button.click();
		return true;
	}`, text, name)
}

// confirm answers the question that an action asks, which must hold the text.
func (b *tab) confirm(question, answer string) {
	b.t.Helper()
	b.see(question)
	b.click(answer)
}

func TestAnAdminLooksAfterUsers(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	b := visit(t, p, rbac.Admin)
	b.expectErrors("status of 422", "status of 409")
	const name = "<b>Mei</b>"
	b.openSetting("Users")
	b.click("New user")
	b.fill("Username", name)
	b.fill("Password", "short")
	b.click("Create user")
	b.seeFocus("Password")
	b.seeValue("Username", name)
	b.audit("new-user")
	b.fill("Password", portaltest.Password)
	b.click("Create user")
	b.see("“" + name + "” is created.")

	b.inRow(name, "More actions")
	b.click("Reset password…")
	b.fill("New password", "another long password")
	b.click("Reset password")
	b.see("has a new password")
	mei := newTab(t, p.URL)
	mei.open("/login")
	mei.signIn(name, "another long password")
	mei.open("/jobs")
	mei.seeNo("New job")

	b.inRow(name, "More actions")
	b.click("Change roles…")
	b.click("editor")
	b.click("Save")
	b.see("is saved")
	mei.open("/jobs")
	mei.see("New job")

	b.inRow(name, "More actions")
	b.click("Disable")
	b.confirm("signed out at once", "Disable")
	mei.see("Sign in to Belfry")

	b.open("/users")
	b.inRow("You", "More actions")
	b.click("Change roles…")
	b.click("support")
	b.click("admin")
	b.click("Save")
	b.see("is the last admin")
	b.click("Cancel")
	b.inRow(name, "More actions")
	b.click("Delete")
	b.confirm("cannot be undone", "Delete")
	b.until("one user is left", `() => document.querySelectorAll("tbody tr").length === 1`)

	b.openSetting("Audit trail")
	b.see("Given: editor")
	b.choose("Who", name+" (deleted)")
	b.until("only the sign-in is listed", `() => /^[^\t]+\t\s*<b>Mei<\/b> \(deleted\)\s+Portal.*\s+Signed in\s+<b>Mei<\/b>/.test(document.querySelector("tbody").innerText) &&
		document.querySelectorAll("tbody tr").length === 1`)
}

func TestAnAdminEditsThePermissionMatrix(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	b := visit(t, p, rbac.Admin)
	const role = "ops/audit & co"
	b.openSetting("Roles")
	b.click("New role")
	b.fill("Name", role)
	b.audit("new-role")
	b.click("Create role")
	b.see("is created")
	auditor := visit(t, p, role)
	auditor.expectErrors("status of 403")
	auditor.open("/audit")
	auditor.see("Not allowed")

	b.inRow("See the audit trail", role+": See the audit trail")
	b.see("now has the permission “See the audit trail”")
	b.inRow("See executions and logs", role+": See executions and logs")
	b.see("no longer has")
	auditor.open("/audit")
	auditor.see("Given: See the audit trail")
	auditor.seeNo("Executions")

	b.inRow(role, "More actions")
	b.click("Edit")
	b.fill("Description", "Reads the trail")
	b.click("Save")
	b.see("is saved")
	user, err := p.Access.UserNamed(t.Context(), role)
	p.Must(err)
	roles, err := p.Access.Roles(t.Context())
	p.Must(err)
	if got := roles[len(roles)-1]; got.Description != "Reads the trail" || fmt.Sprint(got.Permissions) != "[monitor:job:list system:audit:list]" {
		t.Errorf("got %+v", got)
	}
	p.Must(p.Access.DeleteUser(t.Context(), user.ID, rbac.AnyVersion))
	b.open("/roles")
	b.inRow(role, "More actions")
	b.click("Delete")
	b.confirm("cannot be undone", "Delete")
	b.see("is deleted")
}

func TestSupportReadsNodesAndHandlersAndKeepsTheirAccount(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	p.AddJob("Reindex", "demo.progress", nil)
	b := visit(t, p, rbac.Support)
	b.expectErrors("status of 422", "status of 403")
	b.click("Nodes")
	b.see("Leader")
	b.seeNo("Drain")
	b.click("Handlers")
	b.fill("Search handlers", "PROGRESS")
	b.seeNo("demo.noop")
	b.click("demo.progress")
	b.see("Reindex")
	b.see("Whole number")
	b.seeNo("New job")
	for _, path := range []string{"/users", "/roles", "/audit", "/agents"} {
		b.open(path)
		b.see("Not allowed")
	}

	b.openSetting("Account")
	b.fill("Name", "nightly script")
	b.click("Create token")
	b.see("It will not be shown again")
	b.see("in 90 days")
	b.audit("new-token")
	token := b.eval(`() => document.getElementById("new-token").innerText`)
	_, err := p.Access.ByToken(t.Context(), token)
	p.Must(err)
	b.open("/account")
	b.seeNo(token)
	b.click("Revoke")
	b.confirm("stops working at once", "Revoke")
	b.see("No tokens yet")
	if _, err := p.Access.ByToken(t.Context(), token); !problem.Is(err, problem.Unauthenticated) {
		t.Errorf("the revoked token gave %v", err)
	}

	b.fill("Current password", "not the password")
	b.fill("New password", "another long password")
	b.fill("Password again", "another long password")
	b.click("Change password")
	b.seeFocus("Current password")
	b.fill("Current password", portaltest.Password)
	b.click("Change password")
	b.see("Your password is changed")
	_, err = p.Access.SignIn(t.Context(), rbac.Support, "another long password")
	p.Must(err)
}

func TestAnOperatorDrainsANodeAndPutsItBack(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	portaltest.Start(t, portaltest.Options{Stores: p.Stores, Node: "node-2"})
	j := p.AddJob("Reindex", "demo.noop", nil)
	b := visit(t, p, rbac.Operator)
	b.click("Nodes")
	b.see("2 nodes are taking work")
	b.inRow("node-1", "Drain")
	b.confirm("will finish what it is running", "Drain")
	b.see("1 node is taking work")
	b.audit("nodes-drained")
	if ran := p.Run(j.ID); ran.Node != "node-2" || ran.Status != scheduler.Success {
		t.Errorf("got %+v", ran)
	}
	b.inRow("node-2", "Drain")
	b.confirm("are missed", "Back")
	b.click("Put back")
	b.see("2 nodes are taking work")
}

func TestTheAuditTrailIsFilteredAndPaged(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	b := visit(t, p, rbac.Admin)
	for i := range 52 {
		p.Must(audit.Record(p.As("dana"), p.Stores.DB, audit.Entry{Action: "role.create", SubjectKind: "role", SubjectID: fmt.Sprint(i), Subject: fmt.Sprintf("team-%02d", i)}))
	}
	b.open("/audit")
	b.choose("What", "Created a role")
	b.seeAt("/audit?action=role.create")
	b.see("team-51")
	b.seeNo("team-01")
	b.click("Next page")
	b.until("the rest are listed", `() => document.querySelectorAll("tbody tr").length === 2`)
	b.click("All events of team-00")
	b.see("One subject only")
	b.seeNo("team-01")
	b.fill("To", "2020-01-01")
	b.see("No event matches")
}
