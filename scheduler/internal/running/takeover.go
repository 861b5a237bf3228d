package running

import (
	"context"
	"slices"

	"github.com/belfry/belfry/scheduler/internal/queue"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// TakeOver is the leader's chore that puts the executions of dead nodes back in the queue.
func (r *Runner) TakeOver(ctx context.Context) error {
	owners, err := r.Cluster.Store.Session(ctx).Owners()
	owners = slices.DeleteFunc(owners, func(id string) bool { return id == r.Cluster.ID || store.IsWorker(id) })
	if err != nil || len(owners) == 0 {
		return err
	}
	dead, err := r.Cluster.Dead(ctx, owners)
	if err != nil {
		return err
	}
	for _, owner := range dead {
		rows, err := r.Cluster.Store.Session(ctx).TakenBy(owner)
		if err != nil {
			return err
		}
		for part := range slices.Chunk(rows, store.BatchSize) {
			if err := r.free(ctx, owner, store.KeysOf(part)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Runner) free(ctx context.Context, owner string, keys []store.QueueKey) error {
	var freed []*store.Work
	err := r.Cluster.WriteHistory(ctx, "taking over", func(session *store.Session) error {
		freed = nil
		node, err := session.LockNode(owner)
		if err != nil || node != nil && node.Leased {
			return err // It is back.
		}
		rows, err := session.LockQueueRows(keys)
		if err != nil {
			return err
		}
		works, err := session.WithExecutions(slices.DeleteFunc(rows, func(row store.QueueRow) bool { return row.Owner != owner }))
		if err != nil {
			return err
		}
		for _, work := range works {
			// A policy from a newer version is left for a leader that can read it.
			if rules, err := r.Catalog.Rules(work.Policy); err == nil {
				queue.Lose(work, rules, r.clock.Millis())
				freed = append(freed, work)
			}
		}
		_, err = r.Queue.Save(session, freed)
		return err
	})
	if err != nil {
		return err
	}
	for _, work := range freed {
		r.logEnding(work)
		r.Cluster.Notices.Moved(work.ExecutionID)
	}
	r.Cluster.Notices.Queue.SendSoon()
	r.traceEndings(freed...)
	return nil
}

// ReportSlow is the leader's chore that opens incidents for executions that outlast their expected duration.
func (r *Runner) ReportSlow(ctx context.Context) error {
	for {
		checks, err := r.Cluster.Store.Session(ctx).SlowChecksDue(r.clock.Millis())
		if err != nil || len(checks) == 0 {
			return err
		}
		if err := r.Cluster.Transact(ctx, func(session *store.Session) error { return r.Queue.ReportSlow(session, checks) }); err != nil {
			return err
		}
	}
}
