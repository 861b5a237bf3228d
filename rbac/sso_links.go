package rbac

import (
	"context"
	"crypto/rand"
	"time"

	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/stores"
)

// SignInLinkLifetime is how long a sign-in link works.
const SignInLinkLifetime = 15 * time.Minute

type signInLinkRow struct {
	UserID    int64
	Hash      string
	ExpiresAt int64
}

func (signInLinkRow) TableName() string { return "belfry_sign_in_links" }

// SignInLink makes the token of a link that signs a user in once, in place of any earlier link. It
// is the way in when passwords are off and the provider is down.
func (s *Service) SignInLink(ctx context.Context, userID int64) (string, error) {
	token := rand.Text()
	err := s.changeUser(ctx, userID, func(tx *gorm.DB, user userRow) error {
		if user.Disabled || user.PasswordHash == "" {
			return problem.New(problem.Conflict, "%s is disabled or has no password, and so cannot have a link: add another user", user.Name)
		}
		if err := tx.Where("user_id = ?", userID).Delete(&signInLinkRow{}).Error; err != nil {
			return err
		}
		if err := tx.Create(&signInLinkRow{UserID: userID, Hash: digest(token), ExpiresAt: s.after(SignInLinkLifetime)}).Error; err != nil {
			return err
		}
		return audit.Record(ctx, tx, user.entry("user.sign_in_link", ""))
	})
	if err != nil {
		return "", err
	}
	return token, nil
}

// CheckSignInLink gives the name of the user whom a link would sign in.
func (s *Service) CheckSignInLink(ctx context.Context, token string) (name string, err error) {
	user, err := s.userOfLink(s.db(ctx), token)
	return user.Name, stores.Explain(err)
}

// SignInByLink uses a link up, and gives the value for a cookie.
func (s *Service) SignInByLink(ctx context.Context, token string) (cookie string, err error) {
	err = s.stores.Transact(ctx, func(tx *gorm.DB) error {
		if err := takeTurn(tx); err != nil {
			return err
		}
		user, err := s.userOfLink(tx, token)
		if err != nil {
			return err
		}
		if err := tx.Where("user_id = ?", user.ID).Delete(&signInLinkRow{}).Error; err != nil {
			return err
		}
		cookie, err = s.startSignIn(ctx, tx, user)
		return err
	})
	return cookie, err
}

func (s *Service) userOfLink(db *gorm.DB, token string) (user userRow, err error) {
	err = db.Joins("JOIN belfry_sign_in_links l ON l.user_id = belfry_users.id").
		Where("l.hash = ? AND l.expires_at > ? AND NOT disabled", digest(token), s.now()).Find(&user).Error
	if err == nil && user.ID == 0 {
		err = problem.New(problem.Forbidden, "this sign-in link is wrong, was used already or has expired")
	}
	return user, err
}
