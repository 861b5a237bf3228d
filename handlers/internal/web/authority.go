package web

import (
	"context"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/rbac"
)

// WithAuthorityOf tells the services what the principal behind a request may do.
func WithAuthorityOf(ctx context.Context, principal rbac.Principal) context.Context {
	return authority.With(ctx, authority.Authority{
		Roles:      principal.Roles,
		ListJobs:   principal.Can(rbac.JobList),
		AddJobs:    principal.Can(rbac.JobAdd),
		EditJobs:   principal.Can(rbac.JobEdit),
		EnableJobs: principal.Can(rbac.JobChangeStatus),
		GiveParams: principal.Can(rbac.JobRun) && principal.Can(rbac.JobRunWithParams),

		ManageCalendars: principal.Can(rbac.CalendarManage),
		ManagePools:     principal.Can(rbac.PoolManage),
	})
}
