package cli

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strings"

	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/views"
)

type userLinkCommand struct {
	Name      string     `arg:"" help:"The user."`
	PublicURL string     `name:"public-url" placeholder:"URL" help:"Where people reach the portal (default: http://127.0.0.1:8080)."`
	BasePath  string     `placeholder:"PATH" help:"The path that the portal is served under."`
	Stores    storeFlags `embed:"" group:"Stores:"`
}

func (c *userLinkCommand) Run(ctx context.Context, log *slog.Logger) error {
	// As for serve, the public address may have the base path already.
	base := strings.TrimSuffix("/"+strings.Trim(c.BasePath, "/"), "/")
	portal := strings.TrimSuffix(strings.TrimRight(cmp.Or(c.PublicURL, "http://127.0.0.1:8080"), "/"), base) + base
	return withAccess(ctx, c.Stores.existing(), log, func(ctx context.Context, access *rbac.Service) error {
		found, err := access.UserNamed(ctx, c.Name)
		if err != nil {
			return err
		}
		token, err := access.SignInLink(ctx, found.ID)
		if err == nil {
			_, err = fmt.Println(portal + views.SignInLinkPageRoute.Pattern + "?token=" + token)
		}
		return err
	})
}
