package scheduler

import (
	"cmp"
	"context"
	"slices"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// pickRunner picks this node if it can run the job, or else the least busy one that can.
func (s *Scheduler) pickRunner(ctx context.Context, row *store.Job, hasOneOffParams bool) (string, error) {
	all, err := s.nodeRunnersOf(s.store.Session(ctx), row.ID)
	if err != nil {
		return "", err
	}
	self := s.node.Cluster.ID
	// What this node has published can be a moment old, and it judges one-off params when it takes them.
	delete(all.refusals[row.ID], self)
	if cause := s.node.Catalog.Refusal(row.Handler, row.Params, row.Secrets); cause != "" && !row.System() && !hasOneOffParams {
		all.refusals.Add(store.Refusal{JobID: row.ID, NodeID: self, Cause: cause})
	}
	rules, _ := row.Policy.Rules() // A policy that cannot be read is refused when the run is stored.
	able := withLabels(all.of(row.ID, row.Need()), rules.Labels)
	switch cause := all.refusal(row.ID, rules.Labels); {
	case len(able) > 0:
	case all.noneMatches(rules.Labels):
		return "", problem.New(problem.Conflict, "no live node has this job's labels: %s", rules.Labels.String())
	case cause != "":
		return "", problem.New(problem.Conflict, "no live node has settings that let it run this job: %s", s.readerFor(ctx).in(row.Group).text(row.Handler, row.Params, cause))
	default:
		return "", problem.New(problem.Conflict, "no live node has a handler %.128q", row.Handler)
	}
	able = slices.DeleteFunc(able, func(m member) bool { return !m.Leased || m.Drained || m.Leaving })
	if len(able) == 0 {
		return "", problem.New(problem.Unavailable, "every node that can run this job is drained or shutting down")
	}
	if slices.ContainsFunc(able, func(m member) bool { return m.ID == self }) {
		return self, nil
	}
	return slices.MinFunc(able, func(a, b member) int { return cmp.Compare(a.Running+a.Waiting, b.Running+b.Waiting) }).ID, nil
}
