package rbac

import (
	"context"

	"github.com/belfry/belfry/internal/base/stores"
)

// credential is a sign-in or a token, joined with what a request needs to know besides.
type credential struct {
	UserID     int64
	UserName   string
	Version    int64
	CreatedAt  int64
	ExpiresAt  int64
	LastUsedAt int64
	// Only a user of single sign-on has these.
	EndsAt      int64
	TokensEndAt int64
	// Only a token has these.
	ID       int64
	Handlers string
	Scope    TokenScope `gorm:"embedded"`
}

// findCredential gives the zero credential for a secret that is unknown or whose user is disabled.
func (s *Service) findCredential(ctx context.Context, table string, hashes ...string) (found credential, err error) {
	err = s.db(ctx).Table(table+" AS c").Select("c.*, u.name AS user_name, v.version, COALESCE(i.tokens_end_at, 0) AS tokens_end_at").
		Joins("LEFT JOIN belfry_identities i ON i.user_id = c.user_id").
		Joins("JOIN belfry_users u ON u.id = c.user_id").Joins("CROSS JOIN belfry_policy_version v").
		Where("c.hash IN ? AND NOT u.disabled", hashes).Scan(&found).Error
	return found, stores.Explain(err)
}

func (s *Service) principalOf(ctx context.Context, c credential) (Principal, error) {
	rules, err := s.policyAt(ctx, c.Version)
	if err != nil {
		return Principal{}, err
	}
	grants, err := rules.grantsOf(c.UserID)
	if err != nil {
		return Principal{}, err
	}
	who, err := rules.principalWith(grants, c.Scope)
	who.UserID, who.Name = c.UserID, c.UserName
	return who, err
}
