package handlers

import (
	"cmp"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/views"
)

func (s *Server) accountRoutes() {
	s.handle(views.AccountRoute, s.account)
	s.handle(views.ChangePasswordRoute, storedUserOnly(s.changePassword))
	s.handle(views.CreateTokenRoute, storedUserOnly(s.createToken))
	s.handle(views.RevokeTokenRoute, storedUserOnly(withID(s.revokeToken)))
}

func (s *Server) account(c *gin.Context) error { return s.renderAccount(c, views.Account{}) }

func (s *Server) renderAccount(c *gin.Context, account views.Account) (err error) {
	who := viewerOf(c).Principal
	if who.HostID != "" {
		return s.render(c, views.HostAccountPage())
	}
	account.PasswordForm = cmp.Or(account.PasswordForm, views.NewForm(nil))
	account.Tokens.Owner = who
	if err := s.loadTokens(c.Request.Context(), &account.Tokens); err != nil {
		return err
	}
	if account.Identity, err = s.Access.IdentityOf(c.Request.Context(), viewerOf(c).Principal.UserID); err != nil {
		return err
	}
	return s.render(c, views.AccountPage(account))
}

// storedUserOnly keeps a user of the host from the password and tokens of a stored user of the same name.
func storedUserOnly(serve func(*gin.Context) error) func(*gin.Context) error {
	return func(c *gin.Context) error {
		if viewerOf(c).Principal.HostID != "" {
			return problem.New(problem.Forbidden, "your account is kept by the program that signed you in")
		}
		return serve(c)
	}
}

func (s *Server) changePassword(c *gin.Context) error {
	var err error = problem.InField(problem.Invalid, "again", "does not match the password")
	if c.PostForm("again") == c.PostForm("password") {
		err = s.Access.ChangePassword(c.Request.Context(), viewerOf(c).Principal, c.PostForm("current_password"), c.PostForm("password"))
	}
	if err != nil {
		return s.renderAccount(c, views.Account{PasswordForm: s.refused(c, err)})
	}
	return s.goTo(c, views.AccountRoute.To(), phrase.New("Your password is changed, and your other sign-ins have ended."))
}

func (s *Server) createToken(c *gin.Context) error {
	return s.renderAccount(c, views.Account{Tokens: s.issueTypedToken(c, viewerOf(c).Principal)})
}

func (s *Server) revokeToken(c *gin.Context, id scheduler.ID) error {
	if err := s.Access.RevokeToken(c.Request.Context(), viewerOf(c).Principal.UserID, int64(id)); err != nil {
		return err
	}
	return s.done(c, phrase.New("The token is revoked."))
}
