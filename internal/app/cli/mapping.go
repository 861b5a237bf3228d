package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"strings"

	"github.com/belfry/belfry/internal/base/terminal"
	"github.com/belfry/belfry/rbac"
)

type mappingCommands struct {
	Add    mappingAddCommand    `cmd:"" help:"Give a role to whoever signs in through the provider with a claim."`
	List   mappingListCommand   `cmd:"" help:"List the claim mappings."`
	Delete mappingDeleteCommand `cmd:"" help:"Delete a claim mapping, and take away what it gave."`
}

type mappingAddCommand struct {
	Claim  string     `arg:"" help:"The claim and its value, as in groups=payments-team."`
	Role   string     `required:"" placeholder:"ROLE" help:"support, operator, editor, admin or a role of your own."`
	Group  []string   `placeholder:"GROUP" env:"-" sep:"none" help:"Give the role for this job group only (default: all groups). Repeatable."`
	Stores storeFlags `embed:"" group:"Stores:"`
}

func (c *mappingAddCommand) Run(ctx context.Context, log *slog.Logger) error {
	claim, value, found := strings.Cut(c.Claim, "=")
	if !found {
		return errors.New("claim: must look like groups=payments-team")
	}
	return withAccess(ctx, c.Stores.config(), log, func(ctx context.Context, access *rbac.Service) error {
		added, err := access.CreateMapping(ctx, rbac.Mapping{Claim: claim, Value: value, Grant: rbac.Grant{Role: c.Role, Groups: c.Group}})
		if err == nil {
			fmt.Printf("Added mapping %d: %s gives %s.\n", added.ID, added.Condition(), added.Grant)
		}
		return err
	})
}

type mappingListCommand struct {
	Stores storeFlags `embed:"" group:"Stores:"`
}

func (c *mappingListCommand) Run(ctx context.Context, log *slog.Logger) error {
	return withAccess(ctx, c.Stores.existing(), log, func(ctx context.Context, access *rbac.Service) error {
		mappings, err := access.Mappings(ctx)
		if err != nil {
			return err
		}
		rows := [][]string{{"ID", "CLAIM", "ROLE", "GROUPS", "USERS"}}
		for _, m := range mappings {
			rows = append(rows, []string{
				strconv.FormatInt(m.ID, 10), m.Condition(), m.Grant.Role, cmp.Or(strings.Join(m.Grant.Groups, ", "), "all"), fmt.Sprint(m.Users),
			})
		}
		return terminal.WriteTable(os.Stdout, rows)
	})
}

type mappingDeleteCommand struct {
	ID     int64      `arg:"" help:"The mapping's id, as mapping list shows it."`
	Stores storeFlags `embed:"" group:"Stores:"`
}

func (c *mappingDeleteCommand) Run(ctx context.Context, log *slog.Logger) error {
	return withAccess(ctx, c.Stores.existing(), log, func(ctx context.Context, access *rbac.Service) error {
		err := access.DeleteMapping(ctx, c.ID, rbac.AnyVersion)
		if err == nil {
			fmt.Printf("Deleted mapping %d.\n", c.ID)
		}
		return err
	})
}
