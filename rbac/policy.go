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
r = sub, dom, obj
[policy_definition]
p = sub, obj
[role_definition]
g = _, _, _
[policy_effect]
e = some(where (p.eft == allow))
[matchers]
m = r.obj == p.obj && g(r.sub, p.sub, r.dom)
`

// policy is one version of the rules, and never changes. Each request reads the version along
// with its sign-in, so a revoked permission is gone at once, even if the notice was lost.
type policy struct {
	version  int64
	enforcer *casbin.SyncedEnforcer
	allowed  sync.Map // Role → []Permission.
	granted  sync.Map // User id → []Grant.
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

func (p *policy) permissionsOf(role string) ([]Permission, error) {
	subject := roleSubject(role)
	if known, ok := p.allowed.Load(subject); ok {
		return slices.Clone(known.([]Permission)), nil
	}
	var permissions []Permission
	for _, permission := range Permissions() {
		allowed, err := p.enforcer.Enforce(subject, allGroups, string(permission))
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

// grantsOf gives the roles that a user has in each of their domains. Callers share the result.
func (p *policy) grantsOf(userID int64) ([]Grant, error) {
	if known, ok := p.granted.Load(userID); ok {
		return known.([]Grant), nil
	}
	// Casbin adds a name to its graph while it asks about it, so two such questions must not overlap.
	p.enforcer.GetLock().Lock()
	defer p.enforcer.GetLock().Unlock()
	domains, err := p.enforcer.GetDomainsForUser(userSubject(userID))
	if err != nil {
		return nil, err
	}
	var grants []Grant
	for _, domain := range domains {
		var groups []string
		if domain != allGroups {
			groups = []string{strings.TrimPrefix(domain, groupPrefix)}
		}
		for _, role := range p.enforcer.Enforcer.GetRolesForUserInDomain(userSubject(userID), domain) {
			grants = append(grants, Grant{Role: strings.TrimPrefix(role, rolePrefix), Groups: groups})
		}
	}
	grants = mergeGrants(grants)
	p.granted.Store(userID, grants)
	return grants, nil
}

// holdersOf says how many users have a role, in whatever domain.
func (p *policy) holdersOf(role string) (int, error) {
	rules, err := p.enforcer.GetFilteredGroupingPolicy(1, roleSubject(role))
	users := map[string]bool{}
	for _, rule := range rules {
		users[rule[0]] = true
	}
	return len(users), err
}
