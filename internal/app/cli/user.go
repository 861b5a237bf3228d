package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strconv"
	"strings"

	"golang.org/x/term"

	"github.com/belfry/belfry/internal/base/terminal"
	"github.com/belfry/belfry/rbac"
)

type userAddCommand struct {
	Name           string     `arg:"" help:"The name to sign in with."`
	Role           []string   `required:"" placeholder:"ROLE" help:"support, operator, editor, admin or a role of your own. Repeatable."`
	Group          []string   `placeholder:"GROUP" sep:"none" env:"-" help:"Grant the roles for this job group only (default: all groups). Repeatable."`
	ServiceAccount bool       `env:"-" help:"Add a service account, which has tokens and no password."`
	Stores         storeFlags `embed:"" group:"Stores:"`
}

func (c *userAddCommand) Run(ctx context.Context, log *slog.Logger) error {
	return withAccess(ctx, c.Stores.config(), log, func(ctx context.Context, access *rbac.Service) (err error) {
		user := rbac.NewUser{Name: c.Name, ServiceAccount: c.ServiceAccount}
		for _, role := range c.Role {
			user.Grants = append(user.Grants, rbac.Grant{Role: role, Groups: c.Group})
		}
		if !c.ServiceAccount {
			if user.Password, err = readPassword(); err != nil {
				return err
			}
		}
		added, err := access.AddUser(ctx, user)
		if err == nil {
			fmt.Printf("Added %s as %s.\n", added.Name, strings.Join(rbac.DescribeGrants(added.Grants), ", "))
		}
		return err
	})
}

type userListCommand struct {
	Stores storeFlags `embed:"" group:"Stores:"`
}

func (c *userListCommand) Run(ctx context.Context, log *slog.Logger) error {
	return withAccess(ctx, c.Stores.existing(), log, func(ctx context.Context, access *rbac.Service) error {
		users, err := access.Users(ctx)
		if err != nil {
			return err
		}
		rows := [][]string{{"ID", "NAME", "KIND", "STATE", "LAST SIGN-IN", "ROLES"}}
		for _, user := range users {
			kind, state := "person", "enabled"
			if user.ServiceAccount {
				kind = "service"
			}
			if user.Disabled {
				state = "disabled"
			}
			rows = append(rows, []string{
				strconv.FormatInt(user.ID, 10), user.Name, kind, state, timeOrNever(user.LastSignInAt), strings.Join(rbac.DescribeGrants(user.Grants), ", "),
			})
		}
		return terminal.WriteTable(os.Stdout, rows)
	})
}

type userPasswdCommand struct {
	Name   string     `arg:"" help:"The user."`
	Stores storeFlags `embed:"" group:"Stores:"`
}

func (c *userPasswdCommand) Run(ctx context.Context, log *slog.Logger) error {
	return withAccess(ctx, c.Stores.existing(), log, func(ctx context.Context, access *rbac.Service) error {
		found, err := access.UserNamed(ctx, c.Name)
		if err != nil {
			return err
		}
		password, err := readPassword()
		if err != nil {
			return err
		}
		if err = access.ResetPassword(ctx, found.ID, rbac.AnyVersion, password); err == nil {
			fmt.Printf("Changed the password of %s.\n", found.Name)
		}
		return err
	})
}

// readPassword asks twice at a terminal, and otherwise takes the first line of standard input.
func readPassword() (string, error) {
	stdin := int(os.Stdin.Fd())
	if !term.IsTerminal(stdin) {
		line, err := bufio.NewReader(io.LimitReader(os.Stdin, 8*rbac.MaxPassword)).ReadString('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return "", err
		}
		return strings.TrimPrefix(strings.TrimRight(line, "\r\n"), "\uFEFF"), nil
	}
	var typed []string
	for _, prompt := range []string{"Password: ", "Again: "} {
		fmt.Fprint(os.Stderr, prompt)
		password, err := term.ReadPassword(stdin)
		fmt.Fprintln(os.Stderr)
		if err != nil {
			return "", err
		}
		typed = append(typed, string(password))
	}
	if typed[0] != typed[1] {
		return "", errors.New("password: the two entries differ")
	}
	return typed[0], nil
}
