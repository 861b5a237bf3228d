package scheduler

import (
	"context"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// planPool has a wanted job judged as if the new pool that comes with it existed.
func (v *planner) planPool(w Wanted) error {
	switch {
	case w.NewPool == nil:
		return nil
	case !v.may.ManagePools:
		return mayNotCreatePool(w.NewPool.Name)
	}
	v.guards.pools.names[typed.Fold(w.NewPool.Name)] = w.NewPool.Name
	return nil
}

func mayNotCreatePool(name string) error {
	return problem.New(problem.Forbidden, "the pool “%s” does not exist, and your role may not create pools", name)
}

// createPlannedPools creates the pools that come with the jobs that a plan changes.
func (c *change) createPlannedPools(ctx context.Context, plan []Planned) error {
	created := map[*PoolDefinition]bool{}
	for _, p := range plan {
		d := p.NewPool
		if d == nil || p.Action == "" || created[d] {
			continue
		}
		if !authority.Of(ctx).ManagePools {
			return mayNotCreatePool(d.Name)
		}
		switch other, err := c.session.PoolNamed(d.Name); {
		case err != nil:
			return err
		case other != nil:
			return changedMeanwhile(d.Name)
		}
		if _, err := c.savePool(ctx, *d, store.Pool{}); err != nil {
			return err
		}
		created[d] = true
	}
	return nil
}
