package scheduler

import (
	"slices"

	"github.com/belfry/belfry/internal/base/label"
)

// Labels are what a node has, and what a job asks of the nodes that run it.
type Labels = label.Set

func withLabels(members []member, labels Labels) []member {
	if len(labels) == 0 {
		return members
	}
	return slices.DeleteFunc(slices.Clone(members), func(m member) bool { return !labels.MetBy(m.Labels) })
}

// noneMatches reports whether a job has labels, and no live node that runs jobs has them.
func (r runners) noneMatches(labels Labels) bool {
	return len(labels) > 0 && !slices.ContainsFunc(r.members, func(m member) bool { return m.Alive && !m.ReadOnly && labels.MetBy(m.Labels) })
}
