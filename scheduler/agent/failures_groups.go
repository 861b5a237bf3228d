package agent

import (
	"context"
	"strings"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// guardFailures keeps someone who has only some groups from pointing a job of the tool at others.
func guardFailures(ctx context.Context, _ *store.Session) (func(scheduler.Proposal) error, error) {
	may := authority.Of(ctx)
	return func(p scheduler.Proposal) error {
		group, _ := p.Params["group"].(string)
		if may.Reach.All() || p.Enabling || strings.TrimSpace(group) != "" && may.ListHistory.Has(group) {
			return nil
		}
		return problem.InField(problem.Forbidden, "params.group", "must be a group whose executions you may see")
	}, nil
}
