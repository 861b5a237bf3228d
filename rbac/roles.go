package rbac

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/base/typed"
)

// The built-in roles. None can be deleted, and Admin cannot be edited either.
const (
	Support  = "support"
	Operator = "operator"
	Editor   = "editor"
	Admin    = "admin"
	Worker   = "worker"
)

var builtInRoles = []string{Support, Operator, Editor, Admin, Worker}

// Role is a named set of permissions.
type Role struct {
	Name        string
	Description string
	Permissions []Permission
	Version     int // Changes with each edit. UpdateRole takes it back.

	// These are ignored when saving.
	BuiltIn bool
	Users   int
}

type roleRow struct {
	Name        string `gorm:"primaryKey"`
	Description string
	Version     int
}

func (roleRow) TableName() string { return "belfry_roles" }

func (r roleRow) entry(action, detail string) audit.Entry {
	return audit.Entry{Action: action, SubjectKind: "role", SubjectID: r.Name, Subject: r.Name, Detail: detail}
}

// Roles lists the built-in roles from the mildest up, and then the others by name.
func (s *Service) Roles(ctx context.Context) ([]Role, error) {
	var rows []roleRow
	if err := s.db(ctx).Find(&rows).Error; err != nil {
		return nil, stores.Explain(err)
	}
	rules, err := s.currentPolicy(ctx)
	if err != nil {
		return nil, err
	}
	roles := make([]Role, len(rows))
	for i, row := range rows {
		permissions, err := rules.permissionsOf(row.Name)
		if err != nil {
			return nil, err
		}
		users, err := rules.holdersOf(row.Name)
		if err != nil {
			return nil, err
		}
		roles[i] = Role{row.Name, row.Description, permissions, row.Version, slices.Contains(builtInRoles, row.Name), users}
	}
	rank := func(role Role) int {
		if role.BuiltIn {
			return slices.Index(builtInRoles, role.Name)
		}
		return len(builtInRoles)
	}
	slices.SortFunc(roles, func(a, b Role) int {
		return cmp.Or(rank(a)-rank(b), strings.Compare(fold(a.Name), fold(b.Name)))
	})
	return roles, nil
}

// Role gives the role with a name, in any letter case.
func (s *Service) Role(ctx context.Context, name string) (Role, error) {
	roles, err := s.Roles(ctx)
	if err != nil {
		return Role{}, err
	}
	i := slices.IndexFunc(roles, func(role Role) bool { return fold(role.Name) == fold(name) })
	if i < 0 {
		return Role{}, problem.New(problem.NotFound, "there is no such role")
	}
	return roles[i], nil
}

// CreateRole adds a role. Its refusals blame the fields name, description and permissions.
func (s *Service) CreateRole(ctx context.Context, role Role) error {
	row, permissions, err := checkRole(role)
	if err != nil {
		return err
	}
	return s.change(ctx, func(tx *gorm.DB) error {
		if _, err := findRole(tx, row.Name); err == nil {
			return problem.InField(problem.Conflict, "name", "is already taken")
		} else if !problem.Is(err, problem.NotFound) {
			return err
		}
		if err := tx.Create(&row).Error; err != nil {
			return err
		}
		return grantExactly(ctx, tx, row, permissions, "role.create")
	})
}

// UpdateRole replaces the description and permissions of the role with that name.
func (s *Service) UpdateRole(ctx context.Context, role Role) error {
	edited, permissions, err := checkRole(role)
	if err != nil {
		return err
	}
	return s.change(ctx, func(tx *gorm.DB) error {
		row, err := findEditableRole(tx, edited.Name)
		if err != nil {
			return err
		}
		if err := row.refuseIfStale(role.Version); err != nil {
			return err
		}
		if err := tx.Model(&row).Update("description", edited.Description).Error; err != nil {
			return err
		}
		return grantExactly(ctx, tx, row, permissions, "role.update")
	})
}

// DeleteRole removes a role that is not built in and that nobody has.
func (s *Service) DeleteRole(ctx context.Context, name string, version int) error {
	return s.change(ctx, func(tx *gorm.DB) error {
		row, err := findRole(tx, name)
		if err != nil {
			return err
		}
		if err := row.refuseIfStale(version); err != nil {
			return err
		}
		if slices.Contains(builtInRoles, row.Name) {
			return problem.New(problem.Conflict, "a built-in role cannot be deleted")
		}
		if err := refuseIfMapped(tx, row.Name); err != nil {
			return err
		}
		users, err := countHolders(tx, row.Name)
		if err != nil {
			return err
		}
		if users > 0 {
			return &problem.Error{Kind: problem.Conflict, Message: phrase.Count(users,
				"%d user still has this role", "%d users still have this role", users)}
		}
		if err := tx.Delete(&row).Error; err != nil {
			return err
		}
		return grantExactly(ctx, tx, row, nil, "role.delete")
	})
}

func checkRole(role Role) (row roleRow, permissions []string, err error) {
	var wrong problem.Fields
	row = roleRow{Name: typed.Name(&wrong, "name", role.Name), Description: strings.TrimSpace(role.Description)}
	typed.Line(&wrong, "description", row.Description, MaxDescription)
	checkPermissions(&wrong, role.Permissions)
	for _, permission := range role.Permissions {
		permissions = append(permissions, string(permission))
	}
	slices.Sort(permissions)
	return row, slices.Compact(permissions), wrong.Err()
}

// findRole ignores letter case.
func findRole(tx *gorm.DB, name string) (roleRow, error) {
	var rows []roleRow
	if err := tx.Find(&rows).Error; err != nil {
		return roleRow{}, err
	}
	return roleAmong(rows, name)
}

func roleAmong(rows []roleRow, name string) (roleRow, error) {
	names := make([]string, len(rows))
	for i, row := range rows {
		if fold(row.Name) == fold(name) {
			return row, nil
		}
		names[i] = row.Name
	}
	slices.Sort(names)
	return roleRow{}, problem.New(problem.NotFound, "there is no role named %q; the roles are %s", name, strings.Join(names, ", "))
}

func findEditableRole(tx *gorm.DB, name string) (roleRow, error) {
	row, err := findRole(tx, name)
	if row.Name == Admin {
		err = problem.New(problem.Conflict, "the admin role always has every permission")
	}
	return row, err
}
