package scheduler

import (
	"context"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// PruneKey is the handler of Belfry's own system job, which deletes old history.
const PruneKey = "belfry.prune"

// guardPruning keeps someone who has only some groups from making a job or a task that prunes. It
// would delete the history of every group, even while an admin has disabled the system job to keep it.
func guardPruning(ctx context.Context, _ *store.Session) (func(Proposal) error, error) {
	return func(p Proposal) error {
		if p.Group == SystemGroup || authority.Of(ctx).Reach.All() {
			return nil
		}
		return problem.InField(problem.Forbidden, "handler", "deletes the old history of every group, so it needs a role for all groups")
	}, nil
}
