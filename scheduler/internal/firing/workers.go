package firing

import (
	"context"
	"slices"

	"github.com/belfry/belfry/scheduler/internal/catalog"
	"github.com/belfry/belfry/scheduler/internal/ledger"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// This file is the due times of jobs whose handlers only workers have. Every node fires them, for as long as
// a suitable worker takes work. While none does, they are missed and caught up like those of a missing handler.

// followWorkers takes in the jobs of the handlers that have become the workers', or have ceased to be.
func (f *follower) followWorkers(ctx context.Context) error {
	handlers := f.Catalog.Workers.View().Handlers
	var changed []string
	for key := range handlers {
		if f.workersHandlers[key] == nil {
			changed = append(changed, key)
		}
	}
	for key := range f.workersHandlers {
		if handlers[key] == nil {
			changed = append(changed, key)
		}
	}
	session := f.Cluster.Store.Session(ctx)
	for keys := range slices.Chunk(changed, store.BatchSize) {
		ids, err := session.EnabledJobsNeeding(keys)
		if err != nil {
			return err
		}
		for part := range slices.Chunk(ids, jobsPerRead) {
			rows, err := session.Jobs(part...)
			if err != nil {
				return err
			}
			if err := f.follow(session, rows); err != nil {
				return err
			}
		}
	}
	f.workersHandlers = handlers
	return nil
}

// servedNeeds are this node's abilities, and those of the workers that take work.
func (f *Firer) servedNeeds() []string {
	return slices.Concat(f.needs, f.Catalog.Workers.View().ServedKeys())
}

// whyForWorkers explains a missed due time by the nodes, any of which could have fired it, and then by the workers.
func (e *evidence) whyForWorkers(j *catalog.Job, due int64) (store.Reason, int64) {
	reason, through := ledger.FromEvidence(e.nodes, func(node *store.Node) bool { return e.refusals[j.ID][node.ID] == "" })(due)
	if reason != store.Unknown && reason != store.Overloaded {
		return reason, through
	}
	attended, attendedThrough := e.workers.Attended(j.Need, j.Labels, due)
	byAny, anyThrough := e.workers.Attended(j.Need, nil, due)
	switch {
	case attended:
		return reason, min(through, attendedThrough)
	case byAny:
		reason = store.NoMatchingNode
	default:
		reason = store.HandlerMissing
	}
	return reason, min(through, attendedThrough, anyThrough)
}
