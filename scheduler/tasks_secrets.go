package scheduler

import (
	"context"
	"slices"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/params"
)

// refuseUnsealed keeps a process that lacks the installation's key from storing a text with a credential
// in it. The leader seals what is left so in a job, but never goes through tasks.
func (c *taskChecker) refuseUnsealed(schema *params.Schema, public params.Values) error {
	if c.stores.Sealer.Ready() == nil {
		return nil
	}
	var names []string
	for slot := range schema.SecretsBySlot(public) {
		names = append(names, slot.Param)
	}
	if len(names) == 0 {
		return nil
	}
	if sealsThem, err := c.guards.session.HasSecretKey(); err != nil || !sealsThem {
		return err
	}
	return problem.InField(problem.Invalid, "params."+slices.Min(names),
		"secrets cannot be stored without this installation's key: set BELFRY_SECRET_KEY as the nodes have it")
}

// confirmKey refuses secrets that were sealed with a key which has since been rotated. Each of Belfry's
// own transactions begins with that check, and the caller's has none.
func (s *Scheduler) confirmKey(ctx context.Context, tasks []*store.NewTask) error {
	if !slices.ContainsFunc(tasks, func(task *store.NewTask) bool { return task.Secrets != "" }) {
		return nil
	}
	return s.store.Transact(ctx, func(*store.Session) error { return nil })
}
