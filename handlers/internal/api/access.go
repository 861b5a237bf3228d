package api

import (
	"context"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/handlers/internal/web"
	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/rbac"
)

type principalKey struct{}

// admit takes only a bearer token. No cookie counts, so no other site can act through a browser.
func (s *server) admit(c *gin.Context, needs rbac.Permission) error {
	token, err := web.BearerToken(c.Request)
	if err != nil {
		return err
	}
	ctx := c.Request.Context()
	byToken := s.Access.ByToken
	if needs == rbac.WorkerConnect {
		ctx, byToken = context.WithValue(ctx, bearerKey{}, token), s.sharedPrincipal
		outlastWriteTimeout(c)
	}
	principal, err := byToken(ctx, token)
	if err != nil {
		return err
	}
	actor := audit.ActorOf(ctx)
	actor.Name, actor.UserID = principal.Name, principal.UserID
	ctx = context.WithValue(audit.WithActor(ctx, actor), principalKey{}, principal)
	c.Request = c.Request.WithContext(web.WithAuthorityOf(ctx, principal))
	return require(ctx, needs)
}

func require(ctx context.Context, permission rbac.Permission) error {
	return web.Require(ctx.Value(principalKey{}).(rbac.Principal), permission)
}
