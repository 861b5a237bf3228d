package rbac

import (
	"context"
	"time"

	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/problem"
)

// ResetPassword gives a user a new password, ends their sign-ins and lifts their account's limit
// on attempts. Its refusals blame the field password.
func (s *Service) ResetPassword(ctx context.Context, id int64, version int, password string) error {
	return s.setPassword(ctx, id, version, password, "", "user.reset_password")
}

// ChangePassword changes one's own password, and ends one's other sign-ins. Guesses at the current
// one count as sign-in attempts. Its refusals blame the fields current_password and password.
func (s *Service) ChangePassword(ctx context.Context, who Principal, current, password string) error {
	if err := s.refuseIfReadOnly(); err != nil {
		return err
	}
	_, right, err := s.tryPassword(ctx, who.Name, current)
	if err != nil {
		return err
	}
	if !right {
		return problem.InField(problem.Invalid, "current_password", "is not your current password")
	}
	return s.setPassword(ctx, who.UserID, AnyVersion, password, who.signIn, "user.change_password")
}

func (s *Service) setPassword(ctx context.Context, id int64, version int, password, keptSignIn, action string) error {
	hash, err := s.hashNewPassword(ctx, password)
	if err != nil {
		return err
	}
	return s.editUser(ctx, id, version, func(tx *gorm.DB, user userRow) error {
		return storePassword(ctx, tx, user, hash, keptSignIn, action)
	})
}

func (s *Service) hashNewPassword(ctx context.Context, password string) (string, error) {
	var wrong problem.Fields
	checkPassword(&wrong, password)
	if err := wrong.Err(); err != nil {
		return "", err
	}
	return s.hasher.hash(ctx, password)
}

func storePassword(ctx context.Context, tx *gorm.DB, user userRow, hash, keptSignIn, action string) error {
	if err := refuseIfManagedByProvider(tx, user); err != nil {
		return err
	}
	if user.ServiceAccount {
		return problem.InField(problem.Invalid, "password", "a service account has no password")
	}
	if err := tx.Model(&user).Update("password_hash", hash).Error; err != nil {
		return err
	}
	if err := tx.Where("user_id = ? AND hash <> ?", user.ID, keptSignIn).Delete(&signInRow{}).Error; err != nil {
		return err
	}
	if err := accountLimit(user.Name).lift(tx); err != nil {
		return err
	}
	return audit.Record(ctx, tx, user.entry(action, ""))
}

// tryPassword is the one place where a password can be guessed. The attempt is counted before it
// is checked, so that parallel guesses cannot pass the limit, and is given back if it was right.
func (s *Service) tryPassword(ctx context.Context, name, password string) (user userRow, right bool, err error) {
	account, address := accountLimit(name), addressLimit(audit.ActorOf(ctx).Address)
	if err := refuseIfSpent(s.db(ctx), s.clock.Now(), address, account); err != nil {
		return user, false, err
	}
	if err := s.guesses.enter(ctx); err != nil {
		return user, false, err
	}
	var rest time.Duration
	defer func() { s.guesses.leave(rest) }()
	// Those who were ahead in the line may have spent the rest.
	if err := refuseIfSpent(s.db(ctx), s.clock.Now(), address, account); err != nil {
		return user, false, err
	}
	err = s.stores.Transact(ctx, func(tx *gorm.DB) error {
		for _, limit := range []limit{address, account} {
			if err := limit.spend(tx, s.clock.Now()); err != nil {
				return err
			}
		}
		return tx.Where("folded_name = ?", fold(name)).Find(&user).Error
	})
	if err != nil {
		return user, false, err
	}
	began := time.Now()
	right, err = s.hasher.matches(ctx, user.PasswordHash, password)
	if err != nil || !right || user.Disabled {
		rest = min(time.Since(began), longestRest)
		return user, false, err
	}
	return user, true, s.stores.Transact(ctx, func(tx *gorm.DB) error {
		if err := address.refund(tx); err != nil {
			return err
		}
		return account.lift(tx)
	})
}
