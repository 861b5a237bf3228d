package rbac

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/stores"
)

// Token describes an API token. The token itself is shown once, and never stored.
type Token struct {
	ID         int64
	Name       string
	UserID     int64
	UserName   string
	Scope      TokenScope
	Handlers   HandlerPatterns
	CreatedAt  time.Time
	ExpiresAt  time.Time // Zero if never.
	LastUsedAt time.Time // Zero if never; to the minute.
}

type tokenRow struct {
	ID         int64
	UserID     int64
	Name       string
	Hash       string
	Scope      TokenScope `gorm:"embedded"`
	Handlers   string     // Patterns, with spaces between.
	CreatedAt  int64      `gorm:"autoCreateTime:false"`
	ExpiresAt  int64
	LastUsedAt int64
}

func (tokenRow) TableName() string { return "belfry_tokens" }

func (t tokenRow) entry(action string, owner userRow) audit.Entry {
	detail := owner.Name
	if t.Scope.Narrow() {
		detail += " (" + t.Scope.String() + ")"
	}
	return audit.Entry{Action: action, SubjectKind: "token", SubjectID: strconv.FormatInt(t.ID, 10), Subject: t.Name, Detail: detail}
}

func (t tokenRow) token(userName string) Token {
	return Token{
		ID: t.ID, Name: t.Name, UserID: t.UserID, UserName: userName, Scope: t.Scope, Handlers: strings.Fields(t.Handlers),
		CreatedAt: timeOf(t.CreatedAt), ExpiresAt: timeOf(t.ExpiresAt), LastUsedAt: timeOf(t.LastUsedAt),
	}
}

// Tokens lists a user's tokens, newest first.
func (s *Service) Tokens(ctx context.Context, userID int64) ([]Token, error) {
	return findTokens(s.db(ctx).Where("t.user_id = ?", userID))
}

// AllTokens lists everyone's tokens, newest first.
func (s *Service) AllTokens(ctx context.Context) ([]Token, error) { return findTokens(s.db(ctx)) }

// Token gives the token with an id, whoever has it.
func (s *Service) Token(ctx context.Context, id int64) (Token, error) {
	tokens, err := findTokens(s.db(ctx).Where("t.id = ?", id))
	if err != nil {
		return Token{}, err
	}
	if len(tokens) == 0 {
		return Token{}, noSuchToken()
	}
	return tokens[0], nil
}

// TokensSeenBy lists the tokens that someone oversees, newest first.
func (s *Service) TokensSeenBy(ctx context.Context, who Principal) ([]Token, error) {
	if who.Can(UserManage) {
		return s.AllTokens(ctx)
	}
	tokens, err := s.Tokens(ctx, who.UserID)
	return slices.DeleteFunc(tokens, func(token Token) bool { return !who.Oversees(token) }), err
}

// TokenSeenBy is Token, but does not find one that someone does not oversee.
func (s *Service) TokenSeenBy(ctx context.Context, who Principal, id int64) (Token, error) {
	token, err := s.Token(ctx, id)
	if err == nil && !who.Oversees(token) {
		return Token{}, noSuchToken()
	}
	return token, err
}

func noSuchToken() error { return problem.New(problem.NotFound, "there is no such token") }

func findTokens(query *gorm.DB) ([]Token, error) {
	var rows []struct {
		Token    tokenRow `gorm:"embedded"`
		UserName string
	}
	err := query.Table("belfry_tokens AS t").Select("t.*, u.name AS user_name").
		Joins("JOIN belfry_users u ON u.id = t.user_id").Order("t.id DESC").Scan(&rows).Error
	if err != nil {
		return nil, stores.Explain(err)
	}
	tokens := make([]Token, len(rows))
	for i, row := range rows {
		tokens[i] = row.Token.token(row.UserName)
	}
	return tokens, nil
}

// RevokeToken ends one of a user's tokens. Another user's is not found.
func (s *Service) RevokeToken(ctx context.Context, userID, tokenID int64) error {
	return s.changeUser(ctx, userID, func(tx *gorm.DB, user userRow) error {
		var row tokenRow
		if err := tx.Where("id = ? AND user_id = ?", tokenID, userID).Take(&row).Error; errors.Is(err, gorm.ErrRecordNotFound) {
			return noSuchToken()
		} else if err != nil {
			return err
		}
		if err := tx.Delete(&row).Error; err != nil {
			return err
		}
		return audit.Record(ctx, tx, row.entry("token.revoke", user))
	})
}

// ByToken says whose token this is.
func (s *Service) ByToken(ctx context.Context, token string) (Principal, error) {
	hash := digest(token)
	found, err := s.findCredential(ctx, tokenRow{}.TableName(), hash, narrowHash(hash))
	if err != nil {
		return Principal{}, err
	}
	if found.UserID == 0 || (found.ExpiresAt != 0 && found.ExpiresAt <= s.now()) {
		return Principal{}, problem.New(problem.Unauthenticated, "the token is wrong, has expired or was revoked")
	}
	if err := s.refuseIfLapsed(found); err != nil {
		return Principal{}, err
	}
	if s.now()-found.LastUsedAt >= usePrecision.Milliseconds() {
		if err := s.db(ctx).Model(&tokenRow{}).Where("id = ?", found.ID).Update("last_used_at", s.now()).Error; err != nil {
			return Principal{}, stores.Explain(err)
		}
	}
	principal, err := s.principalOf(ctx, found)
	principal.TokenID, principal.Handlers = found.ID, strings.Fields(found.Handlers)
	principal.tokenExpiry = timeOf(found.ExpiresAt)
	return principal, err
}
