package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// guard is a piece of Belfry that a promise depends on, with the patch that takes it out.
type guard struct {
	name, rule string
	removal    patch
}

var guards = []guard{
	{
		"fence", "Only the node that holds an execution may store its outcome",
		patch{"scheduler/internal/running/record.go", "if row := current[w.hold]; row != nil {", "if row := current[w.hold]; true { if row == nil { row = &w.work.QueueRow };"},
	},
	{
		"take", "A node takes an execution only if no other has",
		patch{"scheduler/internal/running/take.go", `row.Owner != "" || row.NotBefore > now`, "row.NotBefore > now"},
	},
	{
		"unheard-commit", "A node looks for the executions that it holds without knowing",
		patch{"scheduler/internal/running/holds.go", "idle = append(idle, row.QueueKey)", "if row.Manual { idle = append(idle, row.QueueKey) }"},
	},
	{
		"close", "An edit settles what has come due under the schedule that it ends",
		patch{"scheduler/internal/firing/settlement.go", "err = s.settle(marks)", ""},
	},
	{
		"pool", "A pool's places are counted in the transaction that gives them out",
		patch{"scheduler/internal/queue/gate.go", "g.free[key] = places - taken[key]", "g.free[key] = places; _ = taken"},
	},
	{
		"lease", "A node that cannot renew its lease cancels its handlers",
		patch{"scheduler/internal/cluster/lease.go", "m.cfg.LeaseLost)", "func() {})"},
	},
	{
		"both-leases", "A takeover needs the leases in both stores to have lapsed",
		patch{"scheduler/internal/cluster/lease.go", "slices.DeleteFunc(nodeIDs, roll.Has)", "nodeIDs"},
	},
}

// patchesWithout returns the patches that take a guard out. With no name there are none.
func patchesWithout(name string) ([]patch, error) {
	if name == "" {
		return nil, nil
	}
	found := slices.IndexFunc(guards, func(g guard) bool { return g.name == name })
	if found < 0 {
		return nil, fmt.Errorf("there is no guard %q: guards.go lists them", name)
	}
	return []patch{guards[found].removal}, nil
}

// proveGuards takes out each guard in turn. The simulation has to find a seed that fails without it, and passes with it.
func proveGuards(ctx context.Context, dir string) error {
	const mostEpisodes = 500
	whole, err := newSimulator(ctx, dir, "")
	if err != nil {
		return err
	}
	var unproven []error
	for _, g := range guards {
		weakened, err := newSimulator(ctx, dir, g.name)
		if err != nil {
			return err
		}
		c, err := weakened.runUntil(ctx, 1, func(c *campaign) bool { return len(c.failed) > 0 || c.episodes == mostEpisodes })
		if err != nil {
			return err
		}
		if len(c.failed) == 0 {
			unproven = append(unproven, fmt.Errorf("%d episodes passed without the guard %q", c.episodes, g.name))
			continue
		}
		failed := c.failed[0]
		withGuard, _, err := whole.run(ctx, failed.Seed)
		if err != nil {
			return err
		}
		if len(withGuard.Violations) > 0 {
			return failures(withGuard)
		}
		fmt.Printf("%s.\n\tWithout that, `make replay SEED=%d WITHOUT=%s` fails: %.300s\n", g.rule, failed.Seed, g.name, failed.Violations[0])
	}
	return errors.Join(unproven...)
}
