package handlers

import (
	"net/url"
	"strconv"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/views"
)

func (s *Server) roleRoutes() {
	s.handle(views.RolesRoute, s.roles)
	s.handle(views.NewRoleRoute, s.newRole)
	s.handle(views.CreateRoleRoute, s.createRole)
	s.handle(views.EditRoleRoute, s.editRole)
	s.handle(views.UpdateRoleRoute, s.updateRole)
	s.handle(views.GrantRoute, s.setPermission(true))
	s.handle(views.WithdrawRoute, s.setPermission(false))
	s.handle(views.DeleteRoleRoute, s.deleteRole)
}

func (s *Server) roles(c *gin.Context) error {
	hasTeams, err := s.hasTeams(c.Request.Context())
	if err != nil {
		return err
	}
	limits, err := s.Scheduler.GroupLimits(c.Request.Context())
	if err != nil {
		return err
	}
	return s.renderWithRoles(c, func(roles []rbac.Role) templ.Component { return views.Roles(roles, hasTeams || len(limits) > 0) })
}

func (s *Server) newRole(c *gin.Context) error {
	return s.render(c, views.RoleForm(rbac.Role{}, views.NewForm(url.Values{"permissions": {string(rbac.JobList), string(rbac.LogList)}})))
}

func (s *Server) findRole(c *gin.Context) (rbac.Role, error) {
	return s.Access.Role(c.Request.Context(), c.Query("role"))
}

func (s *Server) editRole(c *gin.Context) error {
	role, err := s.findRole(c)
	if err != nil {
		return err
	}
	values := url.Values{"description": {role.Description}, "version": {strconv.Itoa(role.Version)}}
	for _, permission := range role.Permissions {
		values.Add("permissions", string(permission))
	}
	return s.render(c, views.RoleForm(role, views.NewForm(values)))
}

func typedRole(c *gin.Context, name string) rbac.Role {
	role := rbac.Role{Name: name, Description: c.PostForm("description")}
	for _, permission := range c.PostFormArray("permissions") {
		role.Permissions = append(role.Permissions, rbac.Permission(permission))
	}
	return role
}

func (s *Server) createRole(c *gin.Context) error {
	role := typedRole(c, formOf(c).text("name"))
	if err := s.Access.CreateRole(c.Request.Context(), role); err != nil {
		return s.render(c, views.RoleForm(rbac.Role{}, s.refused(c, err)))
	}
	return s.done(c, phrase.New("“%s” is created.", role.Name))
}

func (s *Server) updateRole(c *gin.Context) error {
	role := typedRole(c, c.Query("role"))
	role.Version = formOf(c).version()
	if refusal := s.Access.UpdateRole(c.Request.Context(), role); refusal != nil {
		stored, err := s.findRole(c)
		if err != nil { // The form stays as it was typed, and the refusal says why.
			stored = rbac.Role{Name: role.Name}
		}
		return s.render(c, views.RoleForm(stored, s.refused(c, refusal)))
	}
	return s.doneToAccess(c, views.RolesRoute, phrase.New("“%s” is saved.", role.Name))
}

func (s *Server) setPermission(granted bool) func(*gin.Context) error {
	return func(c *gin.Context) error {
		role, permission := c.Query("role"), rbac.Permission(c.Query("permission"))
		if err := s.Access.SetPermission(c.Request.Context(), role, permission, granted); err != nil {
			return err
		}
		if granted {
			return s.doneToAccess(c, views.RolesRoute, phrase.New("“%s” now has the permission “%s”.", role, permission.Label()))
		}
		return s.doneToAccess(c, views.RolesRoute, phrase.New("“%s” no longer has the permission “%s”.", role, permission.Label()))
	}
}

func (s *Server) deleteRole(c *gin.Context) error {
	if err := s.Access.DeleteRole(c.Request.Context(), c.Query("role"), queryOf(c).version()); err != nil {
		return refreshOnConflict(c, err)
	}
	return s.done(c, phrase.New("“%s” is deleted.", c.Query("role")))
}
