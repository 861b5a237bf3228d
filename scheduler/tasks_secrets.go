package scheduler

import (
	"context"
	"maps"
	"slices"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/params"
)

// refuseUnsealed keeps a process that has no key from storing a text with a credential in it. A job
// may have one, because the leader seals it once there is a key. The leader never goes through tasks.
func (s *Scheduler) refuseUnsealed(schema *params.Schema, public params.Values) error {
	lacksKey := s.stores.Sealer.Ready()
	if lacksKey == nil {
		return nil
	}
	_, secrets := schema.Split(public)
	var wrong problem.Fields
	for _, name := range slices.Sorted(maps.Keys(secrets)) {
		wrong.Nest("params."+name, lacksKey)
	}
	return wrong.Err()
}

// confirmKey refuses secrets that were sealed with a key which has since been rotated. Each of Belfry's
// own transactions begins with that check, and the caller's has none.
func (s *Scheduler) confirmKey(ctx context.Context, tasks []*store.NewTask) error {
	if !slices.ContainsFunc(tasks, func(task *store.NewTask) bool { return task.Secrets != "" }) {
		return nil
	}
	return s.store.Transact(ctx, func(*store.Session) error { return nil })
}
