package rbac

import (
	"slices"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/phrase"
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
		JobList, LogList, JobRun, JobChangeStatus, JobRunWithParams, JobAdd, JobEdit, JobRemove, LogRemove,
		AgentManage, AlertManage, CalendarManage, PoolManage, SecretManage, WorkerConnect, UserManage, RoleManage, AuditList,
	}
}

var permissionLabels = map[Permission]phrase.Phrase{
	JobList:          phrase.New("See jobs"),
	LogList:          phrase.New("See executions and logs"),
	JobRun:           phrase.New("Run and cancel"),
	JobChangeStatus:  phrase.New("Enable and disable jobs"),
	JobRunWithParams: phrase.New("Run with other params"),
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

// Principal is who is behind a request, with what they may do worked out once.
type Principal struct {
	UserID      int64
	Name        string
	Roles       []string
	Permissions []Permission

	// TokenID is the API token that the request came with, if it did, and Handlers are that token's.
	TokenID  int64
	Handlers HandlerPatterns

	signIn string // The hash of the sign-in that the request came with, if it did.
}

// Can reports whether any of the principal's roles has the permission.
func (p Principal) Can(permission Permission) bool {
	return slices.Contains(p.Permissions, permission)
}

// GroupsFor gives the job groups in which the principal has every one of the permissions.
func (p Principal) GroupsFor(permissions ...Permission) authority.Groups {
	for _, permission := range permissions {
		if !p.Can(permission) {
			return authority.Groups{}
		}
	}
	return authority.AllGroups()
}

// Grant gives a role for some job groups, or for all if it names none.
type Grant struct {
	Role   string
	Groups []string
}
