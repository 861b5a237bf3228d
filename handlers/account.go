package handlers

import (
	"cmp"
	"net/url"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/views"
)

func (s *Server) accountRoutes() {
	s.handle(views.AccountRoute, s.account)
	s.handle(views.ChangePasswordRoute, s.changePassword)
	s.handle(views.CreateTokenRoute, s.createToken)
	s.handle(views.RevokeTokenRoute, withID(s.revokeToken))
}

func (s *Server) account(c *gin.Context) error { return s.renderAccount(c, views.Account{}) }

func (s *Server) renderAccount(c *gin.Context, account views.Account) (err error) {
	account.PasswordForm = cmp.Or(account.PasswordForm, views.NewForm(nil))
	account.TokenForm = cmp.Or(account.TokenForm, views.NewForm(url.Values{"lifetime": {"90d"}}))
	if account.Tokens, err = s.Access.Tokens(c.Request.Context(), viewerOf(c).Principal.UserID); err != nil {
		return err
	}
	if account.Identity, err = s.Access.IdentityOf(c.Request.Context(), viewerOf(c).Principal.UserID); err != nil {
		return err
	}
	return s.render(c, views.AccountPage(account))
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
	in := formOf(c)
	lifetime := in.duration("lifetime")
	token, err := "", in.wrong.Err()
	if err == nil {
		token, err = s.Access.CreateToken(c.Request.Context(), viewerOf(c).Principal.UserID, in.Get("name"), lifetime)
	}
	if err != nil {
		return s.renderAccount(c, views.Account{TokenForm: s.refused(c, err)})
	}
	c.Header("HX-Trigger", "refresh")
	return s.renderAccount(c, views.Account{NewToken: token})
}

func (s *Server) revokeToken(c *gin.Context, id scheduler.ID) error {
	if err := s.Access.RevokeToken(c.Request.Context(), viewerOf(c).Principal.UserID, int64(id)); err != nil {
		return err
	}
	return s.done(c, phrase.New("The token is revoked."))
}
