package queue

import (
	"slices"

	"github.com/belfry/belfry/scheduler/internal/store"
)

// missForWantOfNode ends a step that no node can run, and tells missing labels from a missing handler.
func (s *stepper) missForWantOfNode(run *store.Run, step *store.Step, row *store.Job) error {
	nodes, err := s.session.NodesWithLease()
	if err != nil {
		return err
	}
	rules, _ := row.Policy.Rules() // Labels that cannot be read are no reason to give.
	reason := store.HandlerMissing
	if len(rules.Labels) > 0 && !slices.ContainsFunc(nodes, func(n store.Node) bool { return !n.ReadOnly && rules.Labels.MetBy(n.Labels) }) {
		reason = store.NoMatchingNode
	}
	return s.end(run, step, store.Missed, reason, 0)
}
