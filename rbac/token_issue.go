package rbac

import (
	"context"
	"crypto/rand"
	"time"

	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
)

// MaxTokens is how many tokens one user may have.
const MaxTokens = 1000

// NewToken is what a token is made from.
type NewToken struct {
	UserID   int64
	Name     string
	Lifetime time.Duration // With zero it never expires.
	Scope    TokenScope
	Handlers HandlerPatterns
}

// IssueToken makes a token that acts with whatever grants its user has at the time of use, within its
// scope. Its refusals blame the fields name, lifetime, permissions, groups and handlers.
func (s *Service) IssueToken(ctx context.Context, wanted NewToken) (token Token, secret string, err error) {
	return s.issueToken(ctx, Principal{}, wanted)
}

// IssueTokenAs is IssueToken on someone's request. They may make one for themselves, and for a service
// account if they manage users. If they came with a token, the new one takes from it each limit that
// it does not set itself, and cannot be wider.
func (s *Service) IssueTokenAs(ctx context.Context, who Principal, wanted NewToken) (token Token, secret string, err error) {
	if wanted.UserID != who.UserID {
		if !who.Can(UserManage) {
			return Token{}, "", problem.New(problem.Forbidden, "only someone who manages users can make a token for another user")
		}
		owner, err := s.User(ctx, wanted.UserID)
		if err != nil {
			return Token{}, "", err
		}
		if !owner.ServiceAccount {
			return Token{}, "", problem.New(problem.Forbidden, "%s is no service account, and makes their own tokens", owner.Name)
		}
	}
	return s.issueToken(ctx, who, wanted)
}

func (s *Service) issueToken(ctx context.Context, maker Principal, wanted NewToken) (Token, string, error) {
	row, err := s.newTokenRow(maker, wanted)
	if err != nil {
		return Token{}, "", err
	}
	if err := s.checkScope(ctx, wanted); err != nil {
		return Token{}, "", err
	}
	secret := "belfry_" + rand.Text() // The prefix lets secret scanners recognise it.
	row.Hash = digest(secret)
	if row.Scope.Narrow() {
		row.Hash = narrowHash(row.Hash)
	}
	var token Token
	err = s.changeUser(ctx, wanted.UserID, func(tx *gorm.DB, user userRow) error {
		if user.Disabled {
			return problem.New(problem.Conflict, "%s is disabled, and cannot have tokens", user.Name)
		}
		var held int64
		if err := tx.Model(&tokenRow{}).Where("user_id = ?", user.ID).Count(&held).Error; err != nil {
			return err
		}
		if held >= MaxTokens {
			return problem.New(problem.Conflict, "a user can have at most %d tokens: revoke one first", MaxTokens)
		}
		if err := tx.Create(&row).Error; err != nil {
			return err
		}
		token = row.token(user.Name)
		return audit.Record(ctx, tx, row.entry("token.create", user))
	})
	if err != nil {
		return Token{}, "", err
	}
	return token, secret, nil
}

func (s *Service) newTokenRow(maker Principal, wanted NewToken) (tokenRow, error) {
	var wrong problem.Fields
	name := typed.Name(&wrong, "name", wanted.Name)
	wanted.Handlers.check(&wrong)
	if wanted.Lifetime < 0 {
		wrong.Add("lifetime", "must not be negative")
	}
	checkPermissions(&wrong, wanted.Scope.Permissions)
	checkGroups(&wrong, "groups", wanted.Scope.Groups)
	if err := wrong.Err(); err != nil {
		return tokenRow{}, err
	}

	scope, handlers := wanted.Scope.tidy(), wanted.Handlers
	if len(scope.Permissions) == 0 {
		scope.Permissions = maker.tokenScope.Permissions
	}
	if len(scope.Groups) == 0 {
		scope.Groups = maker.tokenScope.Groups
	}
	if len(handlers) == 0 {
		handlers = maker.Handlers
	}
	if field := maker.exceededBy(scope, handlers); field != "" {
		return tokenRow{}, problem.InField(problem.Forbidden, field, "must not be wider than those of the token that makes this request")
	}
	expiry, err := s.expiryOf(maker, wanted.Lifetime)
	return tokenRow{UserID: wanted.UserID, Name: name, Scope: scope, Handlers: handlers.String(), CreatedAt: s.now(), ExpiresAt: expiry}, err
}

// expiryOf keeps a token from outliving the one that made it. A token that manages users without
// limits is let off, so that it can replace tokens before they expire: it could make a user anyway.
func (s *Service) expiryOf(maker Principal, lifetime time.Duration) (int64, error) {
	bounded := !maker.tokenExpiry.IsZero() && (maker.tokenScope.Narrow() || !maker.Can(UserManage))
	switch {
	case lifetime == 0 && bounded:
		return maker.tokenExpiry.UnixMilli(), nil
	case lifetime == 0:
		return 0, nil
	case bounded && s.after(lifetime) > maker.tokenExpiry.UnixMilli():
		return 0, problem.InField(problem.Forbidden, "lifetime", "must not outlast the token that makes this request")
	}
	return s.after(lifetime), nil
}

func (s *Service) checkScope(ctx context.Context, wanted NewToken) error {
	if !wanted.Scope.Narrow() {
		return nil
	}
	user, err := s.User(ctx, wanted.UserID)
	if err != nil {
		return err
	}
	owner, err := s.PrincipalFor(ctx, user)
	if err != nil {
		return err
	}
	var wrong problem.Fields
	wanted.Scope.checkAgainst(&wrong, owner)
	return wrong.Err()
}
