package running

import (
	"context"
	"slices"

	"github.com/belfry/belfry/scheduler/internal/definition"
	"github.com/belfry/belfry/scheduler/internal/loop"
	"github.com/belfry/belfry/scheduler/internal/queue"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
)

// fanOut works out an execution's parts, which it does in place of calling the handler.
func (r *Runner) fanOut(a *attempt, rules store.Rules, upstream []job.Upstream) queue.Ending {
	work, fanOut := a.work, rules.FanOut
	split := &store.Split{Parallel: fanOut.Parallel}
	r.insist(a.ctx, "finding the nodes for parts", func(session *store.Session) (err error) {
		if split.Nodes, err = r.nodesFor(session, work, rules); err != nil {
			return err
		}
		split.MostQueued, err = mostQueuedIn(session, work.Pool)
		return err
	})
	elsewhere := r.placesElsewhere(a, fanOut)
	switch {
	case a.ctx.Err() != nil: // What was read may be incomplete.
		return queue.Ending{Cause: context.Cause(a.ctx)}
	case fanOut.From != "":
		items, err := itemsFrom(fanOut.From, upstream)
		if err != nil {
			return neverCalled(err)
		}
		split.Parts = partsFor(items)
	case elsewhere != nil:
		split.Parts = partsFor(elsewhere)
	case fanOut.Everywhere && len(split.Nodes) == 0:
		return neverCalled(errNoWorkers)
	case fanOut.Everywhere:
		for _, node := range split.Nodes {
			split.Parts = append(split.Parts, store.Part{Item: node.Name, Pin: node.ID})
		}
	case fanOut.Shards > 0:
		split.Parts = make([]store.Part, fanOut.Shards)
	default:
		split.Parts = partsFor(fanOut.Items)
	}
	return queue.Ending{Split: split}
}

// mostQueuedIn is enough parts to keep a pool busy. It serves the oldest first, so its other jobs would
// wait for every part that was let into the queue.
func mostQueuedIn(session *store.Session, poolKey string) (int, error) {
	const least = 100
	if poolKey == "" {
		return 0, nil
	}
	pool, err := session.PoolNamed(poolKey)
	if pool == nil {
		return least, err
	}
	return max(least, 2*pool.Places), err
}

// placesElsewhere gives the items of a fan-out to everywhere, if its handler runs in other places than on nodes.
func (r *Runner) placesElsewhere(a *attempt, fanOut definition.FanOut) []string {
	if !fanOut.Everywhere {
		return nil
	}
	handler, values, _, err := r.Catalog.Prepare(a.work)
	if err != nil || handler.Everywhere == nil {
		return nil // Each part meets the error again, and fails with it.
	}
	return handler.Everywhere(a.ctx, values)
}

func partsFor(items definition.Items) []store.Part {
	parts := make([]store.Part, len(items))
	for i, item := range items {
		parts[i].Item = item
	}
	return parts
}

// nodesFor lists the nodes that take work and can run an execution. This node has taken it, so it is one.
func (r *Runner) nodesFor(session *store.Session, work *store.Work, rules store.Rules) ([]store.Node, error) {
	if r.isForWorkers(work.Line) {
		return r.workersFor(session, work, rules)
	}
	nodes, err := session.NodesWithLease()
	if err != nil {
		return nil, err
	}
	refusals, err := session.RefusalsOf(work.JobID)
	return slices.DeleteFunc(nodes, func(node store.Node) bool {
		fit := !node.Leaving && !node.Drained && refusals.CanRun(&node, work.JobID, work.Need) && rules.Labels.MetBy(node.Labels)
		return !fit && node.ID != r.Cluster.ID
	}), err
}

// insist keeps asking until the database answers or ctx ends, since an outage is no fault of the job's.
func (r *Runner) insist(ctx context.Context, doing string, read func(*store.Session) error) {
	for {
		err := r.Cluster.CallSQL(ctx, func(ctx context.Context) error { return read(r.Cluster.Store.Session(ctx)) })
		r.Cluster.Report(doing, err)
		if err == nil || !loop.Pause(ctx, r.clock, loop.RetryPause, nil) {
			return
		}
	}
}

// recordSplits is record for executions that are given their parts. Storing thousands takes a while,
// and no outcome should wait for that.
func (r *Runner) recordSplits(ctx context.Context) {
	for writes := r.splits.Take(ctx, store.BatchSize); writes != nil; writes = r.splits.Take(ctx, store.BatchSize) {
		for len(writes) > 0 {
			count, parts := 0, 0
			for ; count < len(writes) && parts < definition.PartLimit/2; count++ {
				parts += len(writes[count].work.Split.Parts)
			}
			if !r.recordOrPutBack(ctx, "storing parts", writes[:count:count]) {
				return
			}
			writes = writes[count:]
		}
	}
}
