package rbac_test

import (
	"errors"
	"testing"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/rbac"
)

func TestAStaleEditOfAUserIsRefused(t *testing.T) {
	c := newCluster(t)
	id := c.user("ann", rbac.Editor).ID
	edits := []func(version int) error{
		func(version int) error { return c.a.SetRoles(c.ctx, id, version, rbac.Support) },
		func(version int) error { return c.a.ResetPassword(c.ctx, id, version, password) },
		func(version int) error { return c.a.DisableUser(c.ctx, id, version) },
		func(version int) error { return c.a.EnableUser(c.ctx, id, version) },
		func(version int) error { return c.a.DeleteUser(c.ctx, id, version) },
	}
	for i, edit := range edits[:len(edits)-1] {
		seen, err := c.a.User(c.ctx, id)
		c.must(err)
		if i == 0 { // Using the account makes no edit stale.
			c.signIn("ann")
			c.token(seen)
		}
		c.must(edit(seen.Version))
		for _, stale := range edits {
			c.refused(stale(seen.Version), problem.Conflict, "someone else has changed")
		}
	}
}

func TestAStaleEditOfARoleIsRefused(t *testing.T) {
	c := newCluster(t)
	night := rbac.Role{Name: "night", Permissions: []rbac.Permission{rbac.JobList, rbac.JobRun}}
	c.must(c.a.CreateRole(c.ctx, night))
	for _, colleague := range []func(seen rbac.Role) error{
		func(rbac.Role) error {
			return errors.Join(c.a.DeleteRole(c.ctx, night.Name, rbac.AnyVersion), c.a.CreateRole(c.ctx, night))
		},
		func(rbac.Role) error { return c.a.SetPermission(c.ctx, night.Name, rbac.JobRun, false) },
		func(seen rbac.Role) error { return c.a.UpdateRole(c.ctx, seen) },
	} {
		roles, err := c.a.Roles(c.ctx)
		c.must(err)
		seen := roles[len(roles)-1]
		c.must(colleague(seen))
		c.refused(c.a.UpdateRole(c.ctx, seen), problem.Conflict, "someone else has changed")
		c.refused(c.a.DeleteRole(c.ctx, seen.Name, seen.Version), problem.Conflict, "someone else has changed")
	}
}
