package scheduler

import (
	"slices"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// freezeFor is a freeze as the caller may see it: with only their own groups, or nil if it has none of those.
func freezeFor(may authority.Authority, row store.Freeze) *Freeze {
	f := freezeOf(row)
	f.Groups = keepVisible(may, f.Groups, func(group string) string { return group })
	f.HasOtherGroups = len(f.Groups) < len(row.Groups)
	if f.HasOtherGroups && len(f.Groups) == 0 {
		return nil
	}
	return &f
}

// reachesAll reports whether the request reaches all the groups of a freeze.
func reachesAll(may authority.Authority, groups []string) bool {
	return may.Reach.All() || len(groups) > 0 && !slices.ContainsFunc(groups, func(group string) bool { return !may.Reach.Has(group) })
}

// requireFreezable refuses to freeze groups that the request does not reach.
func requireFreezable(may authority.Authority, groups []string) error {
	if reachesAll(may, groups) {
		return nil
	}
	return problem.InField(problem.Forbidden, "groups", "must be one or more of the groups that your role may freeze: %s", listNames(may.Reach.Names()))
}

// freezeToChange is findFreeze for a caller who must reach all of its groups.
func freezeToChange(session *store.Session, id ID) (store.Freeze, error) {
	row, err := findFreeze(session, id)
	if err == nil && !reachesAll(session.Authority(), row.Groups) {
		return store.Freeze{}, problem.New(problem.Forbidden, "this freeze holds groups that your role may not freeze")
	}
	return row, err
}
