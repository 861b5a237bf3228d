package handlers

import (
	"cmp"
	"context"
	"net/url"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/views"
)

func (s *Server) tokenRoutes() {
	s.handle(views.TokensRoute, s.tokens)
	s.handle(views.RevokeAnyTokenRoute, withID(s.revokeAnyToken))
}

func (s *Server) tokens(c *gin.Context) error {
	tokens, err := s.Access.AllTokens(c.Request.Context())
	if err != nil {
		return err
	}
	return s.render(c, views.Tokens(tokens))
}

func (s *Server) revokeAnyToken(c *gin.Context, id scheduler.ID) error {
	token, err := s.Access.Token(c.Request.Context(), int64(id))
	if err != nil {
		return err
	}
	if err := s.Access.RevokeToken(c.Request.Context(), token.UserID, token.ID); err != nil {
		return err
	}
	return s.done(c, phrase.New("The token is revoked."))
}

// loadTokens fills in what the card of an owner's tokens shows.
func (s *Server) loadTokens(ctx context.Context, owned *views.OwnedTokens) error {
	tokens, err := s.Access.Tokens(ctx, owned.Owner.UserID)
	if err != nil {
		return err
	}
	groups, err := s.Scheduler.Groups(ctx)
	if err != nil {
		return err
	}
	owned.Tokens = tokens
	owned.Form = cmp.Or(owned.Form, views.NewForm(url.Values{"lifetime": {"90d"}}))
	owned.ByGroup = severalTeams(groups) || owned.Form.Values.Get("groups") != ""
	return nil
}

// issueTypedToken makes the token that a form asks for, and gives it or the refused form.
func (s *Server) issueTypedToken(c *gin.Context, owner rbac.Principal) views.OwnedTokens {
	in := formOf(c)
	wanted := rbac.NewToken{UserID: owner.UserID, Name: in.Get("name"), Lifetime: in.duration("lifetime")}
	wanted.Scope.Groups = in.groupNames("groups")
	for _, permission := range in.Values["permissions"] {
		wanted.Scope.Permissions = append(wanted.Scope.Permissions, rbac.Permission(permission))
	}
	if err := in.wrong.Err(); err != nil {
		return views.OwnedTokens{Owner: owner, Form: s.refused(c, err)}
	}
	_, secret, err := s.Access.IssueTokenAs(c.Request.Context(), viewerOf(c).Principal, wanted)
	if err != nil {
		return views.OwnedTokens{Owner: owner, Form: s.refused(c, err)}
	}
	c.Header("HX-Trigger", "refresh")
	return views.OwnedTokens{Owner: owner, NewToken: secret}
}
