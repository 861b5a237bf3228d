package rbac

import (
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
)

// TokenScope makes a token narrower than its user. An empty list sets no limit.
type TokenScope struct {
	Permissions []Permission `gorm:"serializer:json"`
	Groups      []string     `gorm:"serializer:json;column:job_groups"`
}

// Narrow reports whether it sets any limit.
func (s TokenScope) Narrow() bool { return len(s.Permissions) > 0 || len(s.Groups) > 0 }

func (s TokenScope) allows(permission Permission) bool {
	return len(s.Permissions) == 0 || slices.Contains(s.Permissions, permission)
}

// tidy drops what is said twice, and puts the rest in order.
func (s TokenScope) tidy() TokenScope {
	return TokenScope{
		Permissions: slices.DeleteFunc(Permissions(), func(p Permission) bool { return !slices.Contains(s.Permissions, p) }),
		Groups:      authority.GroupsNamed(s.Groups...).Names(),
	}
}

// checkAgainst refuses a scope that names what its user does not have, since that is surely a mistake.
func (s TokenScope) checkAgainst(wrong *problem.Fields, owner Principal) {
	var reach authority.Groups
	for _, permission := range owner.Permissions {
		if s.allows(permission) {
			reach = reach.Union(owner.GroupsFor(permission))
		}
	}
	for _, permission := range s.Permissions {
		switch {
		case !owner.Can(permission):
			wrong.Add("permissions", "%s does not have the permission “%s”", owner.Name, permission.Label())
			return
		case len(s.Groups) > 0 && !permission.PerGroup():
			wrong.Add("permissions", "“%s” concerns all groups, so a token for some groups cannot have it", permission.Label())
			return
		}
	}
	for _, group := range s.Groups {
		if !reach.Has(group) {
			wrong.Add("groups", "%s has no such access to the group “%s”", owner.Name, group)
			return
		}
	}
}

// String lists the groups and then the permissions.
func (s TokenScope) String() string {
	limits := slices.Clone(s.Groups)
	for _, permission := range s.Permissions {
		limits = append(limits, string(permission))
	}
	return strings.Join(limits, ", ")
}

// within reports whether one list of limits is as strict as another, where an empty list is no limit.
func within[T any](inner, outer []T, allowed func(T) bool) bool {
	return len(outer) == 0 || len(inner) > 0 && !slices.ContainsFunc(inner, func(item T) bool { return !allowed(item) })
}

// exceededBy names the field in which a token would be wider than the one that the request came with.
func (p Principal) exceededBy(scope TokenScope, handlers HandlerPatterns) (field string) {
	switch own := p.tokenScope; {
	case !within(scope.Permissions, own.Permissions, own.allows):
		return "permissions"
	case !within(scope.Groups, own.Groups, namedOrAll(own.Groups).Has):
		return "groups"
	// Only a * matches a *, so a pattern that matches another's text matches all that the other does.
	case !within(handlers, p.Handlers, p.Handlers.Allow):
		return "handlers"
	}
	return ""
}

// Oversees reports whether the principal may see and revoke a token. Whoever manages users may for all.
// Others may for their own, but not through a token that is narrower than that one.
func (p Principal) Oversees(token Token) bool {
	return p.Can(UserManage) || token.UserID == p.UserID && p.exceededBy(token.Scope, token.Handlers) == ""
}

// CheckHandingOut refuses to let a narrow token give anyone a permission that it lacks. It could
// otherwise make a user with a password, and sign in as them.
func (p Principal) CheckHandingOut(permissions []Permission) error {
	for _, permission := range permissions {
		if slices.Contains(Permissions(), permission) && !p.tokenScope.allows(permission) {
			return problem.New(problem.Forbidden, "this token does not have the permission “%s”, so it cannot manage a user or role that has", permission.Label())
		}
	}
	return nil
}

// narrowHash is how a narrow token's hash is stored. A node of the last release knows of no scopes,
// and would give the token all that its user has, so the hash is one that it never looks for.
func narrowHash(hash string) string { return "n" + hash[1:] }
