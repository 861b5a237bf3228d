package handlers

import (
	"context"
	"net/url"
	"slices"
	"strconv"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/views"
)

func (s *Server) userRoutes() {
	s.handle(views.UsersRoute, s.users)
	s.handle(views.NewUserRoute, s.newUser)
	s.handle(views.CreateUserRoute, s.createUser)
	s.handle(views.UserRolesFormRoute, with(s.findUser, s.userRolesForm))
	s.handle(views.UserRolesRoute, with(s.findUser, s.setUserRoles))
	s.handle(views.ResetPasswordFormRoute, with(s.findUser, s.resetPasswordForm))
	s.handle(views.ResetPasswordRoute, with(s.findUser, s.resetPassword))
	s.handle(views.EndSignInsRoute, with(s.findUser, s.endSignIns))
	s.handle(views.DisableUserRoute, s.changeUser(s.Access.DisableUser, phrase.New("disabled")))
	s.handle(views.EnableUserRoute, s.changeUser(s.Access.EnableUser, phrase.New("enabled")))
	s.handle(views.DeleteUserRoute, s.changeUser(s.Access.DeleteUser, phrase.New("deleted")))
	s.serviceAccountRoutes()
}

// renderWithRoles renders a page that offers the roles.
func (s *Server) renderWithRoles(c *gin.Context, page func([]rbac.Role) templ.Component) error {
	roles, err := s.Access.Roles(c.Request.Context())
	if err != nil {
		return err
	}
	return s.render(c, page(roles))
}

func (s *Server) users(c *gin.Context) error {
	users, err := s.Access.Users(c.Request.Context())
	if err != nil {
		return err
	}
	return s.renderWithRoles(c, func(roles []rbac.Role) templ.Component { return views.Users(users, roles) })
}

func (s *Server) newUser(c *gin.Context) error {
	form := views.NewForm(url.Values{"roles": {rbac.Support}})
	return s.renderWithGrants(c, func(choices views.GrantChoices) templ.Component { return views.NewUser(form, choices) })
}

func (s *Server) createUser(c *gin.Context) error {
	wanted := rbac.NewUser{Name: c.PostForm("username"), Password: c.PostForm("password"), Grants: formOf(c).grants()}
	user, err := s.Access.AddUser(c.Request.Context(), wanted)
	if err != nil {
		return s.renderWithGrants(c, func(choices views.GrantChoices) templ.Component { return views.NewUser(s.refused(c, err), choices) })
	}
	return s.done(c, phrase.New("“%s” is created.", user.Name))
}

func (s *Server) findUser(ctx context.Context, id scheduler.ID) (rbac.User, error) {
	return s.Access.User(ctx, int64(id))
}

func (s *Server) userRolesForm(c *gin.Context, user rbac.User) error {
	form := views.NewForm(views.GrantValues(user.Grants))
	form.Values.Set("version", strconv.Itoa(user.Version))
	return s.renderWithGrants(c, func(choices views.GrantChoices) templ.Component { return views.UserRoles(user, form, choices) })
}

func (s *Server) setUserRoles(c *gin.Context, user rbac.User) error {
	if err := s.Access.SetGrants(c.Request.Context(), user.ID, formOf(c).version(), formOf(c).grants()...); err != nil {
		return s.renderWithGrants(c, func(choices views.GrantChoices) templ.Component {
			return views.UserRoles(user, s.refused(c, err), choices)
		})
	}
	return s.doneToAccess(c, views.UsersRoute, phrase.New("“%s” is saved.", user.Name))
}

func (s *Server) resetPasswordForm(c *gin.Context, user rbac.User) error {
	return s.render(c, views.ResetPassword(user, views.NewForm(url.Values{"version": {strconv.Itoa(user.Version)}})))
}

func (s *Server) resetPassword(c *gin.Context, user rbac.User) error {
	if err := s.Access.ResetPassword(c.Request.Context(), user.ID, formOf(c).version(), c.PostForm("password")); err != nil {
		return s.render(c, views.ResetPassword(user, s.refused(c, err)))
	}
	return s.done(c, phrase.New("“%s” has a new password.", user.Name))
}

func (s *Server) endSignIns(c *gin.Context, user rbac.User) error {
	if err := s.Access.EndSignIns(c.Request.Context(), user.ID); err != nil {
		return err
	}
	return s.done(c, phrase.New("“%s” is %s.", user.Name, phrase.New("signed out")))
}

func (s *Server) changeUser(change func(ctx context.Context, id int64, version int) error, outcome phrase.Phrase) func(*gin.Context) error {
	return with(s.findUser, func(c *gin.Context, user rbac.User) error {
		if err := change(c.Request.Context(), user.ID, queryOf(c).version()); err != nil {
			return refreshOnConflict(c, err)
		}
		return s.done(c, phrase.New("“%s” is %s.", user.Name, outcome))
	})
}

// doneToAccess is done for a change that may have altered what the viewer may do. If it has, the
// whole page is drawn anew, or another if they may no longer see it.
func (s *Server) doneToAccess(c *gin.Context, page views.Route, message phrase.Phrase) error {
	viewer := viewerOf(c)
	now, err := s.signedIn(c, false)
	if err != nil || slices.Equal(now.Permissions, viewer.Principal.Permissions) {
		return s.done(c, message)
	}
	viewer.Principal = now
	if page.Allows(viewer) {
		return s.goTo(c, page.To(), message)
	}
	return s.goHome(c, phrase.New("%s You may no longer see that page.", message))
}
