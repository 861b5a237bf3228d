package cli

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"time"

	"github.com/belfry/belfry/internal/base/terminal"
	"github.com/belfry/belfry/rbac"
)

type tokenCreateCommand struct {
	User       string            `arg:"" help:"The user whose roles the token has."`
	TokenName  string            `default:"command line" help:"What the portal lists the token as."`
	ExpiresIn  time.Duration     `placeholder:"90d" help:"How long the token lasts (default: until it is revoked)."`
	Permission []rbac.Permission `placeholder:"PERMISSION" env:"-" help:"Give the token only this permission of its user's, such as monitor:job:run. Repeatable."`
	Group      []string          `placeholder:"GROUP" sep:"none" env:"-" help:"Let the token reach only this job group. Repeatable."`
	Handler    []string          `placeholder:"PATTERN" env:"-" help:"Let a worker with the token serve only these handler keys, such as billing.*. Repeatable."`
	Stores     storeFlags        `embed:"" group:"Stores:"`
}

func (c *tokenCreateCommand) Run(ctx context.Context, log *slog.Logger) error {
	return withAccess(ctx, c.Stores.existing(), log, func(ctx context.Context, access *rbac.Service) error {
		found, err := access.UserNamed(ctx, c.User)
		if err != nil {
			return err
		}
		_, token, err := access.IssueToken(ctx, rbac.NewToken{
			UserID: found.ID, Name: c.TokenName, Lifetime: c.ExpiresIn,
			Scope: rbac.TokenScope{Permissions: c.Permission, Groups: c.Group}, Handlers: c.Handler,
		})
		if err == nil {
			_, err = fmt.Println(token)
		}
		return err
	})
}

type tokenListCommand struct {
	User   string     `arg:"" optional:"" help:"List only this user's."`
	Stores storeFlags `embed:"" group:"Stores:"`
}

func (c *tokenListCommand) Run(ctx context.Context, log *slog.Logger) error {
	return withAccess(ctx, c.Stores.existing(), log, func(ctx context.Context, access *rbac.Service) error {
		tokens, err := c.tokens(ctx, access)
		if err != nil {
			return err
		}
		rows := [][]string{{"ID", "USER", "NAME", "LIMITED TO", "ADDED", "LAST USED", "EXPIRES", "HANDLERS"}}
		for _, token := range tokens {
			rows = append(rows, []string{
				strconv.FormatInt(token.ID, 10), token.UserName, token.Name, cmp.Or(token.Scope.String(), "-"),
				timeOrNever(token.CreatedAt), timeOrNever(token.LastUsedAt), timeOrNever(token.ExpiresAt), cmp.Or(token.Handlers.String(), "any"),
			})
		}
		return terminal.WriteTable(os.Stdout, rows)
	})
}

func (c *tokenListCommand) tokens(ctx context.Context, access *rbac.Service) ([]rbac.Token, error) {
	if c.User == "" {
		return access.AllTokens(ctx)
	}
	found, err := access.UserNamed(ctx, c.User)
	if err != nil {
		return nil, err
	}
	return access.Tokens(ctx, found.ID)
}

func timeOrNever(at time.Time) string {
	if at.IsZero() {
		return "never"
	}
	return at.Format(time.RFC3339)
}

type tokenRevokeCommand struct {
	ID     int64      `arg:"" help:"The token's id, as token list shows it."`
	Stores storeFlags `embed:"" group:"Stores:"`
}

func (c *tokenRevokeCommand) Run(ctx context.Context, log *slog.Logger) error {
	return withAccess(ctx, c.Stores.existing(), log, func(ctx context.Context, access *rbac.Service) error {
		token, err := access.Token(ctx, c.ID)
		if err != nil {
			return err
		}
		if err := access.RevokeToken(ctx, token.UserID, token.ID); err != nil {
			return err
		}
		_, err = fmt.Printf("Revoked the token %q of %s.\n", token.Name, token.UserName)
		return err
	})
}
