package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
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

// ExpectUnknownTeams is for a node whose users bring grants that are not stored, so that any group but that
// of system jobs may be a team's. It must be called before the scheduler runs.
func (s *Service) ExpectUnknownTeams() { s.teamsAreUnknown = true }

// reportedGroups are those that the running job may be told of. A team reads the logs of its own jobs,
// so a job in a team's group is told of no other.
func (s *Service) reportedGroups(ctx context.Context, session *store.Session, asked string) (authority.Groups, error) {
	teams, err := session.TeamGroups()
	own := job.From(ctx).JobGroup
	if err != nil || teams.Has(own) || s.teamsAreUnknown && own != scheduler.SystemGroup {
		return authority.GroupsNamed(own), err
	}
	ofTokens, err := session.GroupsOfTokens(SeeExecutions, s.scheduler.Now().UnixMilli())
	switch {
	case err != nil:
		return authority.Groups{}, err
	case !authority.GroupsNamed(ofTokens...).Has(own):
		return authority.AllGroups(), nil
	case authority.GroupsNamed(own).Has(asked):
		return authority.GroupsNamed(own), nil
	}
	// Any user can make such a token. A report that then shrank would say that all is well, and nobody would know why.
	return authority.Groups{}, job.Permanent(fmt.Errorf("an API token is limited to the group %q, and could read a report on other groups in this job's log: "+
		"move the job to a group of its own, revoke the token, or ask for this group alone", own))
}

// keepFailuresIn goes by the group that each job is in now.
func keepFailuresIn(session *store.Session, groups authority.Groups, tallies []store.FailureTally) ([]store.FailureTally, error) {
	if groups.All() {
		return tallies, nil
	}
	groupOf, err := session.GroupsOfJobs(store.IDsOf(tallies, func(t store.FailureTally) store.ID { return t.JobID })...)
	return slices.DeleteFunc(tallies, func(t store.FailureTally) bool { return !groups.Has(groupOf[t.JobID]) }), err
}
