package api

import (
	"context"
	"net/http"
	"slices"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/rbac"
)

// Role is a named set of permissions. Calls that take one ignore its read-only fields.
type Role struct {
	ID          string            `json:"id" readOnly:"true" doc:"The same as its name."`
	Name        string            `json:"name" required:"false" doc:"Required by POST. Unique, ignoring case, and it cannot change."`
	Description string            `json:"description" required:"false"`
	Permissions []rbac.Permission `json:"permissions" nullable:"false"`
	BuiltIn     bool              `json:"built_in" readOnly:"true"`
	Users       int               `json:"users" readOnly:"true" doc:"How many have it, for whatever groups."`
	Version     int               `json:"version" required:"false" minimum:"0" doc:"PUT is refused if the role has been edited since this version."`
}

func presentRole(r rbac.Role) Role {
	return Role{
		ID: r.Name, Name: r.Name, Description: r.Description, Permissions: append([]rbac.Permission{}, r.Permissions...),
		BuiltIn: r.BuiltIn, Users: r.Users, Version: r.Version,
	}
}

func (r Role) parse() rbac.Role {
	return rbac.Role{Name: r.Name, Description: r.Description, Permissions: r.Permissions, Version: r.Version}
}

// ByRoleName is the input of a call about one role.
type ByRoleName struct {
	Name string `path:"id" doc:"The role's name."`
}

func (s *server) roleOperations() {
	serve(s, operation{"listRoles", "GET /roles", "List roles", rbac.RoleManage, http.StatusOK}, s.listRoles)
	serve(s, operation{"createRole", "POST /roles", "Create a role", rbac.RoleManage, http.StatusCreated}, s.createRole)
	serve(s, operation{"getRole", "GET /roles/{id}", "Get a role", rbac.RoleManage, http.StatusOK}, s.getRole)
	serve(s, operation{"updateRole", "PUT /roles/{id}", "Change a role's description and permissions", rbac.RoleManage, http.StatusOK}, s.updateRole)
	serveEmpty(s, operation{"deleteRole", "DELETE /roles/{id}", "Delete a role that nobody has", rbac.RoleManage, http.StatusNoContent}, s.deleteRole)
}

func (s *server) listRoles(ctx context.Context, in Paging) (List[Role], error) {
	all, err := s.Access.Roles(ctx)
	if err != nil {
		return List[Role]{}, err
	}
	roles, err := pageOf(all, in)
	return listOf(roles, presentRole), err
}

func (s *server) createRole(ctx context.Context, in struct{ Body Role }) (Role, error) {
	if err := callerOf(ctx).CheckHandingOut(in.Body.Permissions); err != nil {
		return Role{}, err
	}
	if err := s.Access.CreateRole(ctx, in.Body.parse()); err != nil {
		return Role{}, err
	}
	return s.getRole(ctx, ByRoleName{in.Body.Name})
}

func (s *server) getRole(ctx context.Context, in ByRoleName) (Role, error) {
	found, err := s.Access.Role(ctx, in.Name)
	return presentRole(found), err
}

type roleEdit struct {
	ByRoleName
	Body Role
}

func (s *server) updateRole(ctx context.Context, in roleEdit) (Role, error) {
	stored, err := s.Access.Role(ctx, in.Name)
	if err != nil {
		return Role{}, err
	}
	if in.Body.Name != "" && typed.Fold(in.Body.Name) != typed.Fold(stored.Name) {
		return Role{}, problem.InField(problem.Invalid, "name", "cannot be changed")
	}
	if err := callerOf(ctx).CheckHandingOut(slices.Concat(stored.Permissions, in.Body.Permissions)); err != nil {
		return Role{}, err
	}
	edited := in.Body.parse()
	edited.Name = stored.Name
	if err := s.Access.UpdateRole(ctx, edited); err != nil {
		return Role{}, err
	}
	return s.getRole(ctx, in.ByRoleName)
}

type roleDeletion struct {
	ByRoleName
	Version int `query:"version" minimum:"0" doc:"Refuse if the role has been edited since this version."`
}

func (s *server) deleteRole(ctx context.Context, in roleDeletion) error {
	return s.Access.DeleteRole(ctx, in.Name, in.Version)
}
