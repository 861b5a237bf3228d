package handlers

import (
	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/phrase"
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
