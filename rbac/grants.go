package rbac

import (
	"context"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/problem"
)

// SetPermission gives a role one permission or takes it away, whatever else changes meanwhile.
func (s *Service) SetPermission(ctx context.Context, name string, permission Permission, granted bool) error {
	if _, _, err := checkRole(Role{Name: name, Permissions: []Permission{permission}}); err != nil {
		return err
	}
	return s.change(ctx, func(tx *gorm.DB) error {
		row, err := findEditableRole(tx, name)
		if err != nil {
			return err
		}
		held, err := objectsOf(tx, grant, roleSubject(row.Name))
		if err != nil || slices.Contains(held, string(permission)) == granted {
			return err
		}
		if held = slices.DeleteFunc(held, func(p string) bool { return p == string(permission) }); granted {
			held = append(held, string(permission))
		}
		return grantExactly(ctx, tx, row, held, "role.update")
	})
}

func grantExactly(ctx context.Context, tx *gorm.DB, role roleRow, permissions []string, action string) error {
	before, err := objectsOf(tx, grant, roleSubject(role.Name))
	if err != nil {
		return err
	}
	if err := (adapter{tx}).replace(grant, roleSubject(role.Name), permissions); err != nil {
		return err
	}
	if err := stampVersion(tx, &role); err != nil {
		return err
	}
	return audit.Record(ctx, tx, role.entry(action, difference(before, permissions)))
}

// assignRoles gives a user exactly these roles, and returns their names as they are stored.
func assignRoles(tx *gorm.DB, userID int64, given []string) ([]string, error) {
	if len(given) == 0 {
		return nil, problem.InField(problem.Invalid, "roles", "choose at least one role")
	}
	var names, subjects []string
	for _, name := range slices.Compact(slices.Sorted(slices.Values(given))) {
		role, err := findRole(tx, name)
		if problem.Is(err, problem.NotFound) {
			var wrong problem.Fields
			wrong.Nest("roles", err)
			err = wrong.Err()
		}
		if err != nil {
			return nil, err
		}
		if !slices.Contains(names, role.Name) {
			names, subjects = append(names, role.Name), append(subjects, roleSubject(role.Name))
		}
	}
	return names, adapter{tx}.replace(membership, userSubject(userID), subjects)
}

// objectsOf gives a role's permissions, or the names of a user's roles, as the transaction sees them.
func objectsOf(tx *gorm.DB, kind, subject string) (objects []string, err error) {
	err = tx.Model(&ruleRow{}).Where(&ruleRow{Kind: kind, Subject: subject}).Order("object").Pluck("object", &objects).Error
	for i, object := range objects {
		objects[i] = strings.TrimPrefix(object, rolePrefix)
	}
	return objects, err
}

// difference tells the audit trail what was given and taken, as in "+editor, −support".
func difference(before, after []string) string {
	var changes []string
	for _, name := range after {
		if !slices.Contains(before, name) {
			changes = append(changes, "+"+name)
		}
	}
	for _, name := range before {
		if !slices.Contains(after, name) {
			changes = append(changes, "−"+name)
		}
	}
	return strings.Join(changes, ", ")
}
