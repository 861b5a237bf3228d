package rbac

import (
	"cmp"
	"context"
	"crypto/rand"
	"time"

	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/stores"
)

const (
	// SignInLifetime is how long a sign-in can last, however much it is used.
	SignInLifetime = 7 * 24 * time.Hour
	// SignInIdleTime is how long a sign-in lasts unused.
	SignInIdleTime = 12 * time.Hour

	// Use of a sign-in or token is written down no more often than this.
	usePrecision = time.Minute
)

type signInRow struct {
	Hash      string `gorm:"primaryKey"`
	UserID    int64
	CreatedAt int64 `gorm:"autoCreateTime:false"`
	ExpiresAt int64
}

func (signInRow) TableName() string { return "belfry_sign_ins" }

func wrongPassword() error { return problem.New(problem.Unauthenticated, "wrong username or password") }

// SignIn checks a password and gives the value for a cookie that works on any node. Attempts are
// limited by account, and by the address of the context's audit.Actor.
func (s *Service) SignIn(ctx context.Context, name, password string) (cookie string, err error) {
	user, right, err := s.tryPassword(ctx, name, password)
	if err != nil {
		return "", err
	}
	if !right {
		// A name that is no user's is left out: it may be a password typed in the wrong box.
		failure := audit.Entry{Action: "user.sign_in_failed", SubjectKind: "user"}
		if user.ID != 0 {
			failure = user.entry(failure.Action, "")
		}
		if err := audit.Record(actingAs(ctx, userRow{}), s.db(ctx), failure); err != nil {
			return "", stores.Explain(err)
		}
		return "", wrongPassword()
	}
	err = s.stores.Transact(ctx, func(tx *gorm.DB) error {
		cookie, err = s.startSignIn(ctx, tx, user)
		return err
	})
	return cookie, err
}

func (s *Service) startSignIn(ctx context.Context, tx *gorm.DB, user userRow) (cookie string, err error) {
	// The user may have been disabled, or given a new password, while the old one was being checked.
	still := tx.Model(&user).Where("password_hash = ? AND NOT disabled", user.PasswordHash).Update("last_sign_in_at", s.now())
	if still.Error != nil {
		return "", still.Error
	}
	if still.RowsAffected == 0 {
		return "", wrongPassword()
	}
	cookie = rand.Text()
	row := signInRow{Hash: digest(cookie), UserID: user.ID, CreatedAt: s.now(), ExpiresAt: s.after(SignInIdleTime)}
	if err := tx.Create(&row).Error; err != nil {
		return "", err
	}
	return cookie, audit.Record(actingAs(ctx, user), tx, user.entry("user.sign_in", ""))
}

// actingAs names the actor of a request that came without a sign-in.
func actingAs(ctx context.Context, user userRow) context.Context {
	actor := audit.ActorOf(ctx)
	actor.Name, actor.UserID = user.Name, user.ID
	return audit.WithActor(ctx, actor)
}

// BySignIn says whose cookie this is. Requests that a person made prolong it; polls must not.
func (s *Service) BySignIn(ctx context.Context, cookie string, prolong bool) (Principal, error) {
	hash := digest(cookie)
	found, err := s.findCredential(ctx, signInRow{}.TableName(), hash)
	if err != nil {
		return Principal{}, err
	}
	if found.ExpiresAt <= s.now() {
		return Principal{}, problem.New(problem.Unauthenticated, "your sign-in has ended: sign in again")
	}
	expiry := min(s.after(SignInIdleTime), cmp.Or(found.EndsAt, found.CreatedAt+SignInLifetime.Milliseconds()))
	if prolong && expiry-found.ExpiresAt >= usePrecision.Milliseconds() {
		if err := s.db(ctx).Model(&signInRow{Hash: hash}).Update("expires_at", expiry).Error; err != nil {
			return Principal{}, stores.Explain(err)
		}
	}
	who, err := s.principalOf(ctx, found)
	who.signIn = hash
	return who, err
}

// SignOut ends a sign-in on every node. One that has already ended is no error.
func (s *Service) SignOut(ctx context.Context, cookie string) error {
	hash := digest(cookie)
	found, err := s.findCredential(ctx, signInRow{}.TableName(), hash)
	if err != nil || found.UserID == 0 {
		return err
	}
	user := userRow{ID: found.UserID, Name: found.UserName}
	err = s.stores.Transact(ctx, func(tx *gorm.DB) error {
		if err := tx.Delete(&signInRow{Hash: hash}).Error; err != nil {
			return err
		}
		return audit.Record(actingAs(ctx, user), tx, user.entry("user.sign_out", ""))
	})
	if err == nil {
		s.stores.Notices.Publish(ctx, noticeTopic, "")
	}
	return err
}

// EndSignIns signs a user out everywhere.
func (s *Service) EndSignIns(ctx context.Context, id int64) error {
	return s.changeUser(ctx, id, func(tx *gorm.DB, user userRow) error {
		if err := tx.Where("user_id = ?", id).Delete(&signInRow{}).Error; err != nil {
			return err
		}
		return audit.Record(ctx, tx, user.entry("user.end_sign_ins", ""))
	})
}
