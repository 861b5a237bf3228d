package rbac

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/casbin/casbin/v2"
	"github.com/casbin/casbin/v2/model"
	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/stores"
)

// Permissions are compared with ==. Casbin's pattern matchers read ":list" as a wildcard.
const casbinModel = `
[request_definition]
r = sub, obj
[policy_definition]
p = sub, obj
[role_definition]
g = _, _
[policy_effect]
e = some(where (p.eft == allow))
[matchers]
m = r.obj == p.obj && g(r.sub, p.sub)
`

// policy is one version of the rules, and never changes. Each request reads the version along
// with its sign-in, so a revoked permission is gone at once, even if the notice was lost.
type policy struct {
	version  int64
	enforcer *casbin.SyncedEnforcer
	allowed  sync.Map // Subject → []Permission.
}

type policyVersionRow struct {
	ID      int
	Version int64
}

func (policyVersionRow) TableName() string { return "belfry_policy_version" }

func advancePolicyVersion(tx *gorm.DB) error {
	return tx.Model(&policyVersionRow{ID: 1}).Update("version", gorm.Expr("version + 1")).Error
}

func (s *Service) currentPolicy(ctx context.Context) (*policy, error) {
	var row policyVersionRow
	if err := s.db(ctx).Take(&row).Error; err != nil {
		return nil, stores.Explain(err)
	}
	return s.policyAt(ctx, row.Version)
}

// policyAt gives rules at least as new as a version that the caller has just read from SQL.
func (s *Service) policyAt(ctx context.Context, version int64) (*policy, error) {
	if held := s.policy.Load(); held != nil && held.version == version {
		return held, nil
	}
	s.loading.Lock()
	defer s.loading.Unlock()
	if held := s.policy.Load(); held != nil && held.version == version {
		return held, nil
	}
	definition, err := model.NewModelFromString(casbinModel)
	if err != nil {
		return nil, err
	}
	enforcer, err := casbin.NewSyncedEnforcer(definition, adapter{s.db(ctx)})
	if err != nil {
		return nil, stores.Explain(err)
	}
	loaded := &policy{version: version, enforcer: enforcer}
	s.policy.Store(loaded)
	return loaded, nil
}

func (p *policy) permissionsOf(subject string) ([]Permission, error) {
	if known, ok := p.allowed.Load(subject); ok {
		return slices.Clone(known.([]Permission)), nil
	}
	var permissions []Permission
	for _, permission := range Permissions() {
		allowed, err := p.enforcer.Enforce(subject, string(permission))
		if err != nil {
			return nil, err
		}
		if allowed {
			permissions = append(permissions, permission)
		}
	}
	p.allowed.Store(subject, slices.Clone(permissions))
	return permissions, nil
}

func (p *policy) rolesOf(userID int64) ([]string, error) {
	subjects, err := p.enforcer.GetRolesForUser(userSubject(userID))
	roles := make([]string, len(subjects))
	for i, subject := range subjects {
		roles[i] = strings.TrimPrefix(subject, rolePrefix)
	}
	slices.Sort(roles)
	return roles, err
}

// credential is a sign-in or a token, joined with what a request needs to know besides.
type credential struct {
	UserID     int64
	UserName   string
	Version    int64
	CreatedAt  int64
	ExpiresAt  int64
	LastUsedAt int64
	// Only a token has these.
	ID       int64
	Handlers string
}

// findCredential gives the zero credential for a secret that is unknown or whose user is disabled.
func (s *Service) findCredential(ctx context.Context, table, hash string) (found credential, err error) {
	err = s.db(ctx).Table(table+" AS c").Select("c.*, u.name AS user_name, v.version").
		Joins("JOIN belfry_users u ON u.id = c.user_id").Joins("CROSS JOIN belfry_policy_version v").
		Where("c.hash = ? AND NOT u.disabled", hash).Scan(&found).Error
	return found, stores.Explain(err)
}

func (s *Service) principalOf(ctx context.Context, c credential) (Principal, error) {
	rules, err := s.policyAt(ctx, c.Version)
	if err != nil {
		return Principal{}, err
	}
	roles, err := rules.rolesOf(c.UserID)
	if err != nil {
		return Principal{}, err
	}
	permissions, err := rules.permissionsOf(userSubject(c.UserID))
	return Principal{UserID: c.UserID, Name: c.UserName, Roles: roles, Permissions: permissions}, err
}
