package rbac

import (
	"context"
	"strconv"
	"time"

	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/openid"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/stores"
)

// ErrNoMapping refuses someone whose claims give them nothing.
var ErrNoMapping = problem.New(problem.Forbidden, "none of your claims gives a role")

// usedStateLifetime outlasts a flow by any node's clock.
const usedStateLifetime = 4 * openid.FlowLifetime

type usedStateRow struct {
	Hash      string `gorm:"primaryKey"`
	ExpiresAt int64
}

func (usedStateRow) TableName() string { return "belfry_used_states" }

// SignInAs signs in someone whom the provider has just vouched for, with the grants that their claims
// map to, and gives the value for a cookie. The sign-in and their tokens work for the given times.
// Like any sign-in, it works on a read-only node.
func (s *Service) SignInAs(ctx context.Context, person openid.Identity, signInLifetime, tokenLifetime time.Duration) (cookie string, err error) {
	var refusal error // It is not the transaction's error, since what a refusal takes away must commit.
	err = s.stores.Transact(ctx, func(tx *gorm.DB) error {
		if err := takeTurn(tx); err != nil {
			return err
		}
		if err := s.useState(tx, person.State); err != nil {
			return err
		}
		matched, err := mappingsMatching(tx, person.Claims)
		if err != nil {
			return err
		}
		user, err := userWithIdentity(tx, person)
		if err != nil {
			return err
		}
		switch {
		case len(matched) == 0:
			refusal = ErrNoMapping
			return shutOut(ctx, tx, user, person)
		case user.Disabled:
			refusal = problem.New(problem.Forbidden, "your user is disabled: ask an admin of Belfry")
			return audit.Record(actingAs(ctx, userRow{}), tx, user.entry("user.sign_in_failed", ""))
		case user.ID == 0:
			if user, err = s.insertPerson(ctx, tx, person); err != nil {
				return err
			}
		}
		if err := setMatches(actingAs(ctx, user), tx, user, matched); err != nil {
			return err
		}
		refusal = nil
		cookie, err = s.startBoundedSignIn(ctx, tx, user, signInLifetime, tokenLifetime)
		return err
	})
	if err != nil {
		return "", err
	}
	s.stores.Notices.Publish(ctx, noticeTopic, "")
	return cookie, refusal
}

// takeTurn puts a transaction in line with changes to users and roles. It leaves the policies' version
// alone, so that a sign-in that changes nothing does not make every node load them again.
func takeTurn(tx *gorm.DB) error {
	return tx.Model(&policyVersionRow{ID: 1}).Update("version", gorm.Expr("version")).Error
}

// useState refuses a replay, whether or not the provider would.
func (s *Service) useState(tx *gorm.DB, state string) error {
	err := tx.Create(&usedStateRow{Hash: digest(state), ExpiresAt: s.after(usedStateLifetime)}).Error
	if stores.IsDuplicate(err) {
		return problem.New(problem.Forbidden, "this sign-in was used already")
	}
	return err
}

func (s *Service) startBoundedSignIn(ctx context.Context, tx *gorm.DB, user userRow, signInLifetime, tokenLifetime time.Duration) (string, error) {
	cookie, err := s.startSignIn(ctx, tx, user)
	if err != nil {
		return "", err
	}
	bounds := map[string]any{"ends_at": s.after(signInLifetime), "expires_at": s.after(min(signInLifetime, SignInIdleTime))}
	if err := tx.Model(&signInRow{Hash: digest(cookie)}).Updates(bounds).Error; err != nil {
		return "", err
	}
	return cookie, tx.Model(&identityRow{}).Where("user_id = ?", user.ID).Update("tokens_end_at", s.after(tokenLifetime)).Error
}

// shutOut takes all that a person had, who is the zero user if they never had anything. The provider's
// word holds even for the last admin, since the command line can always add another.
func shutOut(ctx context.Context, tx *gorm.DB, user userRow, person openid.Identity) error {
	ctx = actingAs(ctx, userRow{})
	refused := audit.Entry{Action: "user.no_mapping", SubjectKind: "user", Subject: nameOf(person)}
	if user.ID != 0 {
		refused.SubjectID, refused.Subject = strconv.FormatInt(user.ID, 10), user.Name
		if err := setMatches(ctx, tx, user, nil); err != nil {
			return err
		}
		if err := tx.Where("user_id = ?", user.ID).Delete(&tokenRow{}).Error; err != nil {
			return err
		}
	}
	return audit.Record(ctx, tx, refused)
}

// refuseIfLapsed stops the token of someone whom the provider has not vouched for lately.
func (s *Service) refuseIfLapsed(token credential) error {
	if token.TokensEndAt != 0 && token.TokensEndAt <= s.now() {
		return problem.New(problem.Unauthenticated, "this token has stopped: its user must sign in to the portal again")
	}
	return nil
}
