package running

import (
	"context"

	"github.com/belfry/belfry/scheduler/internal/limits"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
)

// redirectRuleOf holds an execution's redirects to its group's limit, which is read only if there is one to follow.
func (r *Runner) redirectRuleOf(x *store.Execution) limits.RedirectRule {
	jobID, group := x.JobID, x.JobGroup
	return func(ctx context.Context, address string) error {
		session := r.Cluster.Store.Session(ctx)
		limit, err := session.LimitOver(group)
		if limit == nil {
			return err
		}
		jobs, err := session.Jobs(jobID)
		if err != nil || len(jobs) > 0 && jobs[0].System() {
			return err
		}
		if refusal := limits.Of(limit.LimitLists).URLRefusal(group, address); refusal != nil {
			return job.Permanent(refusal)
		}
		return nil
	}
}
