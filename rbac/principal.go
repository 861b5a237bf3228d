package rbac

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/belfry/belfry/internal/base/authority"
)

// Principal is who is behind a request, with what they may do worked out once.
type Principal struct {
	UserID int64
	Name   string
	Grants []Grant
	// Roles are those of the grants, but Admin is among them only if it is granted for all groups.
	Roles []string
	// Permissions are those held in at least one group.
	Permissions []Permission

	// HostID is set, and UserID is not, for a user of the program that mounts Belfry.
	HostID string

	// TokenID is the API token that the request came with, if it did, and Handlers are that token's.
	TokenID  int64
	Handlers HandlerPatterns

	tokenScope  TokenScope
	tokenExpiry time.Time
	onlyIn      map[Permission]authority.Groups // The permissions that are not held in all groups.
	signIn      string                          // The hash of the sign-in that the request came with, if it did.
}

// Key tells the principal from every other, whoever signed them in.
func (p Principal) Key() string {
	if p.HostID != "" {
		return p.HostID
	}
	return strconv.FormatInt(p.UserID, 10)
}

// Can reports whether the principal has the permission in at least one group. One that concerns the
// whole installation is held only through a grant for all groups.
func (p Principal) Can(permission Permission) bool {
	return slices.Contains(p.Permissions, permission)
}

// GroupsFor gives the job groups in which the principal has every one of the permissions.
func (p Principal) GroupsFor(permissions ...Permission) authority.Groups {
	groups := authority.AllGroups()
	for _, permission := range permissions {
		if !p.Can(permission) {
			return authority.Groups{}
		}
		if some, limited := p.onlyIn[permission]; limited {
			groups = groups.Intersection(some)
		}
	}
	return groups
}

// principalWith works out what merged grants allow, within the scope of a token.
func (p *policy) principalWith(grants []Grant, scope TokenScope) (Principal, error) {
	who := Principal{tokenScope: scope, onlyIn: map[Permission]authority.Groups{}}
	held := map[Permission]authority.Groups{}
	for _, grant := range grants {
		groups := namedOrAll(grant.Groups).Intersection(namedOrAll(scope.Groups))
		if !groups.Any() {
			continue
		}
		who.Grants = append(who.Grants, Grant{Role: grant.Role, Groups: groups.Names()})
		if grant.Role != Admin || groups.All() {
			who.Roles = append(who.Roles, grant.Role)
		}
		permissions, err := p.permissionsOf(grant.Role)
		if err != nil {
			return Principal{}, err
		}
		for _, permission := range permissions {
			if earlier, found := held[permission]; found {
				held[permission] = earlier.Union(groups)
			} else {
				held[permission] = groups
			}
		}
	}
	for _, permission := range Permissions() {
		switch groups := held[permission]; {
		case !scope.allows(permission):
		case groups.All():
			who.Permissions = append(who.Permissions, permission)
		case groups.Any() && permission.PerGroup():
			who.Permissions = append(who.Permissions, permission)
			who.onlyIn[permission] = groups
		}
	}
	return who, nil
}

// PrincipalFor works out what a user's grants allow.
func (s *Service) PrincipalFor(ctx context.Context, user User) (Principal, error) {
	rules, err := s.currentPolicy(ctx)
	if err != nil {
		return Principal{}, err
	}
	who, err := rules.principalWith(user.Grants, TokenScope{})
	who.UserID, who.Name = user.ID, user.Name
	return who, err
}
