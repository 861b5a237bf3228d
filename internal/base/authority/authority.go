// Package authority carries what a caller may do to the services, in the context. A route checks
// the permission that it always needs. A service asks here when only it can tell what a request
// needs, as when an import turns out to edit a job.
package authority

import (
	"context"
	"slices"

	"github.com/belfry/belfry/internal/base/audit"
)

// AdminRole is the role that passes every check for a role.
const AdminRole = "admin"

// Authority is what a caller may do. The zero value allows nothing.
type Authority struct {
	Roles      []string
	ListJobs   bool
	AddJobs    bool
	EditJobs   bool // This includes seeing the params that are masked for others.
	EnableJobs bool
	GiveParams bool // One-off params, for a single run.

	ManageCalendars bool
	ManagePools     bool
}

// HasRole reports whether the caller has one of the roles, or is an admin.
func (a Authority) HasRole(roles ...string) bool {
	return slices.ContainsFunc(a.Roles, func(role string) bool { return role == AdminRole || slices.Contains(roles, role) })
}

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
		return Authority{Roles: []string{AdminRole}, ListJobs: true, AddJobs: true, EditJobs: true, EnableJobs: true, GiveParams: true, ManageCalendars: true, ManagePools: true}
	}
	return Authority{}
}
