package handlers

import (
	"context"
	"net/url"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/views"
)

func (s *Server) serviceAccountRoutes() {
	s.handle(views.NewServiceAccountRoute, s.newServiceAccount)
	s.handle(views.CreateServiceAccountRoute, s.createServiceAccount)
	s.handle(views.ServiceTokensRoute, with(s.findServiceAccount, s.serviceTokens))
	s.handle(views.CreateServiceTokenRoute, with(s.findServiceAccount, s.createServiceToken))
}

func (s *Server) newServiceAccount(c *gin.Context) error {
	form := views.NewForm(url.Values{"roles": {rbac.Support}})
	return s.renderWithGrants(c, func(choices views.GrantChoices) templ.Component { return views.NewServiceAccount(form, choices) })
}

func (s *Server) createServiceAccount(c *gin.Context) error {
	wanted := rbac.NewUser{Name: c.PostForm("username"), ServiceAccount: true, Grants: formOf(c).grants()}
	account, err := s.Access.AddUser(c.Request.Context(), wanted)
	if err != nil {
		return s.renderWithGrants(c, func(choices views.GrantChoices) templ.Component {
			return views.NewServiceAccount(s.refused(c, err), choices)
		})
	}
	return s.goTo(c, views.ServiceTokensRoute.To(account.ID), phrase.New("“%s” is created.", account.Name))
}

func (s *Server) findServiceAccount(ctx context.Context, id scheduler.ID) (rbac.Principal, error) {
	user, err := s.findUser(ctx, id)
	if err != nil {
		return rbac.Principal{}, err
	}
	if !user.ServiceAccount {
		return rbac.Principal{}, problem.New(problem.NotFound, "%s is no service account, and makes their own tokens", user.Name)
	}
	return s.Access.PrincipalFor(ctx, user)
}

func (s *Server) serviceTokens(c *gin.Context, account rbac.Principal) error {
	return s.renderServiceTokens(c, views.OwnedTokens{Owner: account})
}

func (s *Server) createServiceToken(c *gin.Context, account rbac.Principal) error {
	return s.renderServiceTokens(c, s.issueTypedToken(c, account))
}

func (s *Server) renderServiceTokens(c *gin.Context, tokens views.OwnedTokens) error {
	if err := s.loadTokens(c.Request.Context(), &tokens); err != nil {
		return err
	}
	return s.render(c, views.ServiceTokens(tokens))
}
