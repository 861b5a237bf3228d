package handlers

import (
	"net/url"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/views"
)

func (s *Server) signInLinkRoutes() {
	s.handle(views.SignInLinkPageRoute, s.signInLinkPage)
	s.handle(views.SignInByLinkRoute, s.signInByLink)
}

// signInLinkPage waits for a click, so that a chat's preview of the link does not use it up.
func (s *Server) signInLinkPage(c *gin.Context) error {
	name, err := s.Access.CheckSignInLink(c.Request.Context(), c.Query("token"))
	if err != nil {
		return err
	}
	return s.render(c, views.SignInByLink(name, views.NewForm(url.Values{"token": {c.Query("token")}})))
}

func (s *Server) signInByLink(c *gin.Context) error {
	value, err := s.Access.SignInByLink(c.Request.Context(), c.PostForm("token"))
	if err != nil {
		return err
	}
	s.setCookie(c, signInCookie, value, rbac.SignInLifetime)
	return s.goTo(c, views.OverviewRoute.To(), phrase.Phrase{})
}
