package rbac_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/rbac"
)

func TestBuiltInRolesHaveTheirPermissions(t *testing.T) {
	c := newCluster(t)
	support := []rbac.Permission{"monitor:job:list", "monitor:job:log:list"}
	operator := append(slices.Clip(support), "monitor:job:run", "monitor:job:changeStatus")
	editor := append(slices.Clip(operator), "monitor:job:runWithParams", "monitor:task:add", "monitor:job:add", "monitor:job:edit", "monitor:job:remove")
	// Each user is named like a stronger role, which must give them nothing.
	for _, want := range []struct {
		name, role  string
		permissions []rbac.Permission
	}{
		{"admin", rbac.Support, support},
		{"role:admin", rbac.Operator, operator},
		{"user:4", rbac.Editor, editor},
		{"root", rbac.Admin, rbac.Permissions()},
	} {
		c.user(want.name, want.role)
		if who := c.who(c.signIn(want.name)); !slices.Equal(who.Permissions, want.permissions) || !slices.Equal(who.Roles, []string{want.role}) {
			t.Errorf("%s: got %+v", want.role, who)
		}
	}
	for _, permission := range rbac.Permissions() {
		if permission.Label().IsZero() {
			t.Errorf("%s has no label", permission)
		}
	}
}

func TestBadUsersAreRefusedAndNothingIsStored(t *testing.T) {
	c := newCluster(t)
	c.user("Straße", "ADMIN", "admin")
	c.user("Strasze", rbac.Support)
	c.refused(errOf(c.a.CreateUser(c.ctx, "STRASSE", password, rbac.Support)), problem.Conflict, "username: is already taken")
	for wording, err := range map[string]error{
		"username: is required; password: must be at least 8": errOf(c.a.CreateUser(c.ctx, " ", "", rbac.Support)),
		"username: must be at most 128":                       errOf(c.a.CreateUser(c.ctx, strings.Repeat("钟", 129), password, rbac.Support)),
		"username: must be one line":                          errOf(c.a.CreateUser(c.ctx, "a\nb", password, rbac.Support)),
		"password: must be at most 1024":                      errOf(c.a.CreateUser(c.ctx, "ann", strings.Repeat("x", 1025), rbac.Support)),
		"roles: choose at least one":                          errOf(c.a.CreateUser(c.ctx, "ann", password)),
		`roles: there is no role named "boss"; the roles are`: errOf(c.a.CreateUser(c.ctx, "ann", password, "boss")),
	} {
		c.refused(err, problem.Invalid, wording)
	}
	c.user(strings.Repeat("🔔", 128), rbac.Support)
	if users, err := c.b.Users(c.ctx); err != nil || len(users) != 3 || !slices.Equal(users[0].Roles, []string{"admin"}) {
		t.Errorf("users = %+v, %v", users, err)
	}
	c.refused(errOf(c.a.UserNamed(c.ctx, "ann")), problem.NotFound, `"ann"`)
	c.refused(c.a.DisableUser(c.ctx, 0, rbac.AnyVersion), problem.NotFound, "no such user")
}

func TestDisabledAndDeletedUsersAreCutOffAtOnce(t *testing.T) {
	c := newCluster(t)
	ann := c.user("ann", rbac.Editor)
	cookie, token := c.signIn("ann"), c.token(ann)
	cutOff := func() {
		t.Helper()
		c.signedOut(cookie)
		c.refused(errOf(c.b.ByToken(c.ctx, token)), problem.Unauthenticated, "token")
	}
	c.must(c.a.DisableUser(c.ctx, ann.ID, rbac.AnyVersion))
	cutOff()
	c.refused(errOf(c.b.SignIn(c.ctx, "ann", password)), problem.Unauthenticated, "wrong")
	c.refused(errOf(c.b.CreateToken(c.ctx, ann.ID, "script", 0)), problem.Conflict, "disabled")
	c.must(c.a.EnableUser(c.ctx, ann.ID, rbac.AnyVersion))
	cutOff()

	cookie, token = c.signIn("ann"), c.token(ann)
	c.must(c.a.DeleteUser(c.ctx, ann.ID, rbac.AnyVersion))
	c.user("ann", rbac.Support)
	cutOff()
	if c.who(c.signIn("ann")).Can(rbac.JobEdit) {
		t.Error("a new user inherited a deleted one's role")
	}
}

func TestTheLastAdminStaysEvenInARace(t *testing.T) {
	c := newCluster(t)
	removals := []func(*rbac.Service, int64) error{
		func(s *rbac.Service, id int64) error { return s.DeleteUser(c.ctx, id, rbac.AnyVersion) },
		func(s *rbac.Service, id int64) error { return s.DisableUser(c.ctx, id, rbac.AnyVersion) },
		func(s *rbac.Service, id int64) error { return s.SetRoles(c.ctx, id, rbac.AnyVersion, rbac.Editor) },
	}
	last := c.user("first", rbac.Admin)
	for round := range 9 {
		other := c.user(fmt.Sprint("admin", round), rbac.Admin)
		raced := make(chan error)
		go func() { raced <- removals[round/3](c.b, other.ID) }()
		lastErr, otherErr := removals[round%3](c.a, last.ID), <-raced
		if lastErr == nil {
			last, lastErr, otherErr = other, otherErr, nil
		}
		c.must(otherErr)
		c.refused(lastErr, problem.Conflict, last.Name+" is the last admin")
	}
	if !c.who(c.signIn(last.Name)).Can(rbac.UserManage) {
		t.Error("the last admin lost their role")
	}
}

func TestCustomRoles(t *testing.T) {
	c := newCluster(t)
	night := rbac.Role{Name: "Night, shift", Permissions: []rbac.Permission{rbac.JobRun, rbac.JobRun}}
	c.must(c.a.CreateRole(c.ctx, night))
	ann := c.user("ann", "night, SHIFT", rbac.Support)
	cookie := c.signIn("ann")
	if got := c.who(cookie).Permissions; !slices.Equal(got, []rbac.Permission{rbac.JobList, rbac.LogList, rbac.JobRun}) {
		t.Errorf("permissions = %v", got)
	}
	night.Description, night.Permissions = "After hours", []rbac.Permission{rbac.AuditList}
	c.must(c.a.UpdateRole(c.ctx, night))
	if who := c.who(cookie); who.Can(rbac.JobRun) || !who.Can(rbac.AuditList) {
		t.Errorf("after the edit, permissions = %v", who.Permissions)
	}
	roles, err := c.b.Roles(c.ctx)
	c.must(err)
	roles[5].Version = 0 // It depends on how many changes came before.
	if got := fmt.Sprint(roles[0].Name, roles[0].BuiltIn, roles[4:]); got != "supporttrue [{worker  [monitor:worker:connect] 1 true 0} {Night, shift After hours [system:audit:list] 0 false 1}]" {
		t.Errorf("roles: %s", got)
	}

	c.refused(c.a.CreateRole(c.ctx, rbac.Role{Name: "Admin"}), problem.Conflict, "name: is already taken")
	c.refused(c.a.CreateRole(c.ctx, rbac.Role{Name: "x", Permissions: []rbac.Permission{"*"}}), problem.Invalid, "permissions: ")
	c.refused(c.a.UpdateRole(c.ctx, rbac.Role{Name: "ADMIN"}), problem.Conflict, "every permission")
	c.refused(c.a.DeleteRole(c.ctx, "Editor", rbac.AnyVersion), problem.Conflict, "built-in")
	c.refused(c.a.DeleteRole(c.ctx, night.Name, rbac.AnyVersion), problem.Conflict, "1 user still has")
	c.must(c.a.SetRoles(c.ctx, ann.ID, rbac.AnyVersion, rbac.Support))
	c.must(c.a.DeleteRole(c.ctx, night.Name, rbac.AnyVersion))
	c.refused(c.a.UpdateRole(c.ctx, night), problem.NotFound, "no role named")
}

func TestAReadOnlyNodeLetsPeopleInButChangesNothing(t *testing.T) {
	c := newCluster(t)
	node := c.node(rbac.ReadOnly(true))
	if link, err := node.SetupLink(c.ctx); link != "" || err != nil {
		t.Errorf("SetupLink gave %q, %v", link, err)
	}
	ann := c.user("ann", rbac.Admin)
	cookie, err := node.SignIn(c.ctx, "ann", password)
	c.must(err)
	for _, err := range []error{
		errOf(node.CreateUser(c.ctx, "bob", password, rbac.Support)),
		errOf(node.CreateToken(c.ctx, ann.ID, "script", 0)),
		node.ChangePassword(c.ctx, c.who(cookie), password, "a new password"),
		node.CreateRole(c.ctx, rbac.Role{Name: "night"}),
		node.DeleteUser(c.ctx, ann.ID, rbac.AnyVersion),
	} {
		c.refused(err, problem.Forbidden, "read-only")
	}
	c.must(node.SignOut(c.ctx, cookie))
	c.signedOut(cookie)
}

func TestChangesAreAuditedAndNoSecretIsStored(t *testing.T) {
	c := newCluster(t)
	link, err := c.a.SetupLink(c.ctx)
	c.must(err)
	cookie, err := c.a.CompleteSetup(c.ctx, link, "root", password)
	c.must(err)
	ann := c.user("ann", rbac.Support)
	token := c.token(ann)
	c.must(c.a.SetRoles(c.ctx, ann.ID, rbac.AnyVersion, rbac.Editor))
	c.refused(c.a.DisableUser(c.ctx, c.who(cookie).UserID, rbac.AnyVersion), problem.Conflict, "last admin")
	c.refused(errOf(c.a.SignIn(c.ctx, password, "root")), problem.Unauthenticated, "wrong")

	events, err := audit.List(c.ctx, c.stores.DB, audit.Filter{})
	c.must(err)
	var got []string
	for _, event := range slices.Backward(events.Items) {
		got = append(got, strings.Join([]string{event.Actor.Name, event.Action, event.Subject, event.Detail}, "|"))
	}
	want := []string{
		"root|user.create|root|admin", "root|user.sign_in|root|", "tester|user.create|ann|support",
		"tester|token.create|script|ann", "tester|user.roles|ann|+editor, −support", "|user.sign_in_failed||",
	}
	if !slices.Equal(got, want) {
		t.Errorf("audit trail:\n%s", strings.Join(got, "\n"))
	}

	for _, table := range []string{"users", "sign_ins", "sign_in_limits", "tokens", "setup_links", "audit_events"} {
		var rows []map[string]any
		c.must(c.stores.DB.Table("belfry_" + table).Find(&rows).Error)
		for _, secret := range []string{password, link, cookie, token} {
			if len(rows) == 0 || strings.Contains(fmt.Sprintf("%s", rows), secret) {
				t.Errorf("%s is empty or holds %q", table, secret)
			}
		}
	}
}

func TestAChangeThatCannotBeAuditedDoesNotHappen(t *testing.T) {
	c := newCluster(t)
	ann := c.user("ann", rbac.Support)
	cookie := c.signIn("ann")
	c.must(c.stores.DB.Exec("DROP TABLE belfry_audit_events").Error)
	if c.a.SetRoles(c.ctx, ann.ID, rbac.AnyVersion, rbac.Admin) == nil || c.who(cookie).Can(rbac.UserManage) {
		t.Error("the role changed without its audit event")
	}
}
