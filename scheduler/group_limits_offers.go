package scheduler

import (
	"cmp"
	"context"
	"slices"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/scheduler/internal/limits"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// Allowance is what a job may use in at least one of the groups that a request reaches, and so what a form offers.
type Allowance struct {
	reach  authority.Groups
	limits map[string]*limits.Limit // By folded group.
}

// Allowance gives the caller's. Whoever reaches all groups is offered everything.
func (s *Scheduler) Allowance(ctx context.Context) (Allowance, error) {
	a := Allowance{reach: authority.Of(ctx).Reach, limits: map[string]*limits.Limit{}}
	if a.reach.All() {
		return a, nil
	}
	rows, err := s.store.Session(ctx).GroupLimits()
	for _, row := range rows {
		if row.FoldedGroup == store.OtherGroups || a.reach.Has(row.Group) {
			a.limits[row.FoldedGroup] = limits.Of(row.LimitLists)
		}
	}
	return a, err
}

func (a Allowance) inAnyOf(groups authority.Groups, allows func(*limits.Limit) bool) bool {
	return a.reach.All() || slices.ContainsFunc(groups.Folded(), func(group string) bool {
		limit := cmp.Or(a.limits[group], a.limits[store.OtherGroups])
		return limit == nil || allows(limit)
	})
}

// HasHandler reports whether it holds a handler.
func (a Allowance) HasHandler(handler Handler) bool {
	return a.inAnyOf(a.reach, func(limit *limits.Limit) bool { return limit.AllowsHandler(handler.Keys()) })
}

// HasAgent reports whether it holds an agent.
func (a Allowance) HasAgent(name string) bool {
	return a.inAnyOf(a.reach, func(limit *limits.Limit) bool { return limit.AllowsAgent(name) })
}

// HasPool reports whether it holds a pool.
func (a Allowance) HasPool(name string) bool {
	return a.inAnyOf(a.reach, func(limit *limits.Limit) bool { return limit.AllowsPool(name) })
}

// hasSecret asks only of the groups that the secret itself is for.
func (a Allowance) hasSecret(secret Secret) bool {
	groups := a.reach
	if len(secret.Groups) > 0 {
		groups = groups.Intersection(authority.GroupsNamed(secret.Groups...))
	}
	return a.inAnyOf(groups, func(limit *limits.Limit) bool { return limit.AllowsSecret(secret.Name) })
}
