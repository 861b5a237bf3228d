package rbac

import (
	"context"
	"slices"

	"gorm.io/gorm"
)

// UserUpdate is all that can be changed about a user.
type UserUpdate struct {
	Grants   []Grant
	Disabled bool
	Password string // Empty keeps the one that they have.
}

// UpdateUser makes the whole of an update or none of it, and audits each part that changes something.
// Its refusals blame the fields roles and password.
func (s *Service) UpdateUser(ctx context.Context, id int64, version int, update UserUpdate) (User, error) {
	var hash string
	if update.Password != "" {
		var err error
		if hash, err = s.hashNewPassword(ctx, update.Password); err != nil {
			return User{}, err
		}
	}
	err := s.editUser(ctx, id, version, func(tx *gorm.DB, user userRow) error {
		if err := regrantIfChanged(ctx, tx, user, update.Grants); err != nil {
			return err
		}
		if hash != "" {
			if err := storePassword(ctx, tx, user, hash, "", "user.reset_password"); err != nil {
				return err
			}
		}
		switch {
		case update.Disabled == user.Disabled:
			return nil
		case update.Disabled:
			return disable(ctx, tx, user)
		}
		return enable(ctx, tx, user)
	})
	if err != nil {
		return User{}, err
	}
	return s.User(ctx, id)
}

func regrantIfChanged(ctx context.Context, tx *gorm.DB, user userRow, given []Grant) error {
	before, err := storedGrants(tx, user.ID)
	if err != nil {
		return err
	}
	if slices.EqualFunc(before, mergeGrants(given), Grant.equal) {
		return nil
	}
	if err := refuseIfManagedByProvider(tx, user); err != nil {
		return err
	}
	return regrant(ctx, tx, user, given)
}
