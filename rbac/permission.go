package rbac

import (
	"slices"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
)

// Permission is one thing that a role may do.
type Permission string

// The permissions.
const (
	JobList          Permission = "monitor:job:list"
	JobRun           Permission = "monitor:job:run"
	JobRunWithParams Permission = "monitor:job:runWithParams"
	JobChangeStatus  Permission = "monitor:job:changeStatus"
	JobAdd           Permission = "monitor:job:add"
	JobEdit          Permission = "monitor:job:edit"
	JobRemove        Permission = "monitor:job:remove"
	LogList          Permission = "monitor:job:log:list"
	LogRemove        Permission = "monitor:job:log:remove"
	TaskAdd          Permission = "monitor:task:add"
	AgentManage      Permission = "monitor:agent:manage"
	AlertManage      Permission = "monitor:alert:manage"
	CalendarManage   Permission = "monitor:calendar:manage"
	SecretManage     Permission = "monitor:secret:manage"
	PoolManage       Permission = "monitor:pool:manage"
	WorkerConnect    Permission = "monitor:worker:connect"
	UserManage       Permission = "system:user:manage"
	RoleManage       Permission = "system:role:manage"
	AuditList        Permission = "system:audit:list"
)

// Permissions lists them all, from the mildest up.
func Permissions() []Permission {
	return []Permission{
		JobList, LogList, JobRun, JobChangeStatus, JobRunWithParams, TaskAdd, JobAdd, JobEdit, JobRemove, LogRemove,
		AgentManage, AlertManage, CalendarManage, PoolManage, SecretManage, WorkerConnect, UserManage, RoleManage, AuditList,
	}
}

var permissionLabels = map[Permission]phrase.Phrase{
	JobList:          phrase.New("See jobs"),
	LogList:          phrase.New("See executions and logs"),
	JobRun:           phrase.New("Run and cancel"),
	JobChangeStatus:  phrase.New("Enable and disable jobs"),
	JobRunWithParams: phrase.New("Run with other params"),
	TaskAdd:          phrase.New("Enqueue tasks"),
	JobAdd:           phrase.New("Create jobs"),
	JobEdit:          phrase.New("Edit jobs"),
	JobRemove:        phrase.New("Delete jobs"),
	LogRemove:        phrase.New("Delete history"),
	AgentManage:      phrase.New("Manage agents"),
	AlertManage:      phrase.New("Manage alert channels"),
	CalendarManage:   phrase.New("Manage calendars"),
	SecretManage:     phrase.New("Manage secrets"),
	PoolManage:       phrase.New("Manage pools"),
	WorkerConnect:    phrase.New("Connect a worker"),
	UserManage:       phrase.New("Manage users"),
	RoleManage:       phrase.New("Manage roles"),
	AuditList:        phrase.New("See the audit trail"),
}

// Label says in a few words what the permission allows.
func (p Permission) Label() phrase.Phrase { return permissionLabels[p] }

// PerGroup reports whether the permission can be held for some groups only. The others concern the
// whole installation.
func (p Permission) PerGroup() bool {
	return slices.Contains([]Permission{JobList, LogList, JobRun, JobChangeStatus, JobRunWithParams, TaskAdd, JobAdd, JobEdit, JobRemove, LogRemove}, p)
}

func checkPermissions(wrong *problem.Fields, permissions []Permission) {
	for _, permission := range permissions {
		if !slices.Contains(Permissions(), permission) {
			wrong.Add("permissions", "%q is not a permission", string(permission))
			return
		}
	}
}
