// Package authority carries what a caller may do to the services, in the context. A route checks
// that the caller has the permissions that it always needs, in some group. The services then keep the
// request to the groups in which that is so, and ask here when only they can tell what else it needs,
// as when an import turns out to edit a job.
package authority

import (
	"context"
	"slices"

	"github.com/belfry/belfry/internal/base/audit"
)

// AdminRole is the role that passes every check for a role.
const AdminRole = "admin"

// Authority is what a caller may do, and in which groups. The zero value allows nothing.
type Authority struct {
	Roles []string
	// RolesOnlyIn has the groups of those of the roles that are not held in all.
	RolesOnlyIn map[string]Groups

	// Reach is where the caller has all the permissions that their request needs. What the request
	// names or changes must be in one of these groups.
	Reach Groups

	ListJobs    Groups
	ListHistory Groups
	AddJobs     Groups
	EditJobs    Groups // This includes seeing the params that are masked for others.
	EnableJobs  Groups
	RemoveJobs  Groups
	GiveParams  Groups // One-off params, for a single run.
	AddTasks    Groups // This includes retrying a task, and running it again.

	ManageCalendars bool
	ManagePools     bool
}

// HasRole reports whether the caller has one of the roles, or is an admin.
func (a Authority) HasRole(roles ...string) bool {
	return slices.ContainsFunc(a.Roles, func(role string) bool { return role == AdminRole || slices.Contains(roles, role) })
}

// HasRoleIn is HasRole for one group.
func (a Authority) HasRoleIn(group string, roles ...string) bool {
	return a.HasRole(slices.DeleteFunc(slices.Clone(roles), func(role string) bool {
		only, limited := a.RolesOnlyIn[role]
		return limited && !only.Has(group)
	})...)
}

// Visible gives the groups whose jobs may be listed or named in the answer to the request.
func (a Authority) Visible() Groups { return a.Reach.Union(a.ListJobs) }

type contextKey struct{}

// With says what whoever acts under the context may do.
func With(ctx context.Context, authority Authority) context.Context {
	return context.WithValue(ctx, contextKey{}, authority)
}

// Of gives the context's authority. If none was set, Belfry itself and the command line may do
// everything, since they hold the database's credentials, and anyone else may do nothing.
func Of(ctx context.Context) Authority {
	if authority, ok := ctx.Value(contextKey{}).(Authority); ok {
		return authority
	}
	if via := audit.ActorOf(ctx).Via; via == audit.CLI || via == audit.System {
		return Full()
	}
	return Authority{}
}

// Full is the authority to do everything.
func Full() Authority {
	all := AllGroups()
	return Authority{
		Roles: []string{AdminRole}, Reach: all, ListJobs: all, ListHistory: all, AddJobs: all, EditJobs: all, EnableJobs: all, GiveParams: all,
		AddTasks: all, RemoveJobs: all, ManageCalendars: true, ManagePools: true,
	}
}

// Reader is the authority to read the jobs and history of some groups, with params masked.
func Reader(groups Groups) Authority {
	return Authority{Reach: groups, ListJobs: groups, ListHistory: groups}
}
