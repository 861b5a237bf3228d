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

// SetupLinkLifetime is how long a set-up link works.
const SetupLinkLifetime = time.Hour

type setupLinkRow struct {
	Hash      string `gorm:"primaryKey"`
	ExpiresAt int64
}

func (setupLinkRow) TableName() string { return "belfry_setup_links" }

// NeedsSetup reports whether there is no admin yet.
func (s *Service) NeedsSetup(ctx context.Context) (bool, error) {
	done, err := hasAdmin(s.db(ctx))
	return !done, stores.Explain(err)
}

// SetupLink makes the token of a link with which the first admin is created, on any node. It
// gives "" once there is an admin, and on a read-only node.
func (s *Service) SetupLink(ctx context.Context) (token string, err error) {
	if needed, err := s.NeedsSetup(ctx); err != nil || !needed || s.readOnly {
		return "", err
	}
	token = rand.Text()
	if err := s.db(ctx).Create(&setupLinkRow{Hash: digest(token), ExpiresAt: s.after(SetupLinkLifetime)}).Error; err != nil {
		return "", stores.Explain(err)
	}
	return token, nil
}

// CheckSetupLink says why a link will not work, if it will not.
func (s *Service) CheckSetupLink(ctx context.Context, token string) error {
	return stores.Explain(s.checkSetupLink(s.db(ctx), token))
}

func (s *Service) checkSetupLink(db *gorm.DB, token string) error {
	if done, err := hasAdmin(db); err != nil {
		return err
	} else if done {
		return problem.New(problem.Forbidden, "Belfry is already set up: sign in instead")
	}
	var links int64
	err := db.Model(&setupLinkRow{}).Where("hash = ? AND expires_at > ?", digest(token), s.now()).Count(&links).Error
	if err == nil && links == 0 {
		return problem.New(problem.Forbidden, "this set-up link is wrong or has expired: restart Belfry for a new one")
	}
	return err
}

// CompleteSetup creates the first admin and signs them in, which ends every set-up link. Its
// refusals blame the fields username and password.
func (s *Service) CompleteSetup(ctx context.Context, token, name, password string) (cookie string, err error) {
	if err := s.CheckSetupLink(ctx, token); err != nil { // Before the costly hash.
		return "", err
	}
	user, err := s.newUserRow(ctx, NewUser{Name: name, Password: password})
	if err != nil {
		return "", err
	}
	err = s.change(ctx, func(tx *gorm.DB) error {
		if err := s.checkSetupLink(tx, token); err != nil {
			return err
		}
		created, err := insertUser(tx, &user, ForAllGroups(Admin))
		if err != nil {
			return err
		}
		if err := audit.Record(actingAs(ctx, user), tx, created); err != nil {
			return err
		}
		cookie, err = s.startSignIn(ctx, tx, user)
		return err
	})
	return cookie, err
}
