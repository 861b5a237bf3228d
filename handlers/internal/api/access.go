package api

import (
	"context"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/handlers/internal/web"
	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/rbac"
)

type principalKey struct{}

// anyToken is what a call needs in place of a permission, if it is about the caller's own things.
const anyToken rbac.Permission = "any token"

func callerOf(ctx context.Context) rbac.Principal { return ctx.Value(principalKey{}).(rbac.Principal) }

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
	c.Request = c.Request.WithContext(authority.With(ctx, web.AuthorityOf(principal, needs)))
	if needs == anyToken {
		return nil
	}
	return require(ctx, needs)
}

func require(ctx context.Context, permission rbac.Permission) error {
	return web.Require(ctx.Value(principalKey{}).(rbac.Principal), permission)
}

// requireForAllGroups is for the second permission of a call whose first concerns the whole installation.
func requireForAllGroups(ctx context.Context, permission rbac.Permission) error {
	if err := require(ctx, permission); err != nil {
		return err
	}
	if !ctx.Value(principalKey{}).(rbac.Principal).GroupsFor(permission).All() {
		return problem.New(problem.Forbidden, "this concerns every group, and your role allows it only in some")
	}
	return nil
}
