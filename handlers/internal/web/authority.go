package web

import (
	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/rbac"
)

// AuthorityOf tells the services what the principal behind a request may do. needs are the permissions
// of the request's route, and one that names none reaches no group.
func AuthorityOf(principal rbac.Principal, needs ...rbac.Permission) authority.Authority {
	may := authority.Authority{
		Roles:       principal.Roles,
		ListJobs:    principal.GroupsFor(rbac.JobList),
		ListHistory: principal.GroupsFor(rbac.LogList),
		AddJobs:     principal.GroupsFor(rbac.JobAdd),
		EditJobs:    principal.GroupsFor(rbac.JobEdit),
		EnableJobs:  principal.GroupsFor(rbac.JobChangeStatus),
		RemoveJobs:  principal.GroupsFor(rbac.JobRemove),
		GiveParams:  principal.GroupsFor(rbac.JobRun, rbac.JobRunWithParams),
		AddTasks:    principal.GroupsFor(rbac.TaskAdd),

		ManageCalendars: principal.Can(rbac.CalendarManage),
		ManagePools:     principal.Can(rbac.PoolManage),
	}
	may.RolesOnlyIn = map[string]authority.Groups{}
	for _, grant := range principal.Grants {
		if len(grant.Groups) > 0 {
			may.RolesOnlyIn[grant.Role] = authority.GroupsNamed(grant.Groups...)
		}
	}
	if len(needs) > 0 {
		may.Reach = principal.GroupsFor(needs...)
	}
	return may
}
