package rbac

import (
	"context"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/audit"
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
		held, err := objectsOf(tx, permit, roleSubject(row.Name))
		if err != nil || slices.Contains(held, string(permission)) == granted {
			return err
		}
		held = slices.DeleteFunc(held, func(p string) bool { return p == string(permission) })
		if granted {
			held = append(held, string(permission))
		}
		return grantExactly(ctx, tx, row, held, "role.update")
	})
}

func grantExactly(ctx context.Context, tx *gorm.DB, role roleRow, permissions []string, action string) error {
	before, err := objectsOf(tx, permit, roleSubject(role.Name))
	if err != nil {
		return err
	}
	if err := replaceRules(tx, permit, roleSubject(role.Name), permissions); err != nil {
		return err
	}
	if err := stampVersion(tx, &role); err != nil {
		return err
	}
	return audit.Record(ctx, tx, role.entry(action, difference(before, permissions)))
}

// objectsOf gives a role's permissions, or the roles that a user has for all groups, as the transaction sees them.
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
