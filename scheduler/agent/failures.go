package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/internal/runlog"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
)

// FailuresKey is the stock tool, which lists what has failed or been missed.
const FailuresKey = "belfry.failures"

// SeeExecutions is the permission that each of an agent's roles needs for it to have that tool.
// Whoever writes the input can have the model pass on what the tool says.
const SeeExecutions = "monitor:job:log:list"

// These keep the report within what a tool may answer.
const (
	failuresListed    = 100
	failureErrorLimit = 300
	failuresBytes     = toolResultLimit - 1<<10
)

type failuresParams struct {
	Hours int    `json:"hours" label:"Hours" default:"24" min:"1" max:"744" help:"How far back to look."`
	Group string `json:"group" label:"Group" max:"128" help:"Only the jobs of this group. Leave it empty for all."`
}

type failuresReport struct {
	From     time.Time         `json:"from"`
	Now      time.Time         `json:"now"`
	Groups   []string          `json:"only_groups,omitempty"` // Set if the job may be told of only these, so that the model does not take them for all.
	Failed   int64             `json:"failed_executions"`
	Missed   int64             `json:"missed_due_times"`
	Jobs     []json.RawMessage `json:"jobs"`
	Unlisted int               `json:"jobs_not_listed,omitempty"`
}

// jobFailures is one job's failed executions, or its missed due times.
type jobFailures struct {
	Group     string           `json:"group"`
	Name      string           `json:"name"`
	Tasks     bool             `json:"tasks,omitempty"` // The name is that of a handler, whose tasks these are.
	Status    scheduler.Status `json:"status"`
	Count     int64            `json:"count"`
	First     time.Time        `json:"first"`
	Last      time.Time        `json:"last"`
	Execution string           `json:"last_execution_id"`
	Error     string           `json:"last_error,omitempty"`
	Reason    scheduler.Reason `json:"last_reason,omitempty"`
	StatusNow scheduler.Status `json:"latest_status_of_job,omitempty"`
}

// failures is the handler. What it says goes to a model and into a log, so it reads as someone who may not edit jobs.
func (s *Service) failures(ctx context.Context, p failuresParams) error {
	session := s.store.Session(ctx)
	groups, err := s.reportedGroups(ctx, session, p.Group)
	if err != nil {
		return err
	}
	now := s.scheduler.Now().UTC().Truncate(time.Second)
	report := failuresReport{From: now.Add(-time.Duration(p.Hours) * time.Hour), Now: now, Groups: groups.Names(), Jobs: []json.RawMessage{}}
	if p.Group != "" {
		groups = groups.Intersection(authority.GroupsNamed(p.Group))
	}
	ctx = authority.With(ctx, authority.Reader(groups))
	tallies, err := session.FailuresSince(report.From.UnixMilli())
	if err != nil {
		return err
	}
	if tallies, err = keepFailuresIn(session, groups, tallies); err != nil {
		return err
	}
	size := 0
	for _, tally := range tallies {
		if tally.Status == scheduler.Failed {
			report.Failed += tally.DueCount
		} else {
			report.Missed += tally.DueCount
		}
		if len(report.Jobs) == failuresListed || size > failuresBytes {
			continue
		}
		entry, err := s.describeFailures(ctx, tally)
		if problem.Is(err, problem.NotFound) { // It has just been cleared.
			continue
		} else if err != nil {
			return err
		}
		size += len(entry) + len(",")
		if size <= failuresBytes {
			report.Jobs = append(report.Jobs, entry)
		}
	}
	report.Unlisted = len(tallies) - len(report.Jobs)
	encoded, err := json.Marshal(report)
	job.From(ctx).SetResult(string(encoded))
	return err
}

func (s *Service) describeFailures(ctx context.Context, tally store.FailureTally) (json.RawMessage, error) {
	last, err := s.scheduler.Execution(ctx, tally.LastID)
	if err != nil {
		return nil, err
	}
	entry := jobFailures{
		Group: last.JobGroup, Name: last.JobName, Status: tally.Status, Count: tally.DueCount,
		First: time.UnixMilli(tally.FirstAt).UTC().Truncate(time.Second), Last: time.UnixMilli(tally.LastAt).UTC().Truncate(time.Second),
		Execution: last.ID.String(), Error: runlog.Cleaner{}.Clean(last.Error, failureErrorLimit), Reason: last.Reason,
	}
	entry.Tasks = tally.JobID.IsTaskKind()
	if entry.Tasks {
		return json.Marshal(entry)
	}
	recent, err := s.scheduler.RecentExecutions(ctx, []scheduler.ID{tally.JobID}, 1)
	if err != nil {
		return nil, err
	}
	if latest := recent[tally.JobID]; len(latest) > 0 {
		entry.StatusNow = latest[0].Status
	}
	return json.Marshal(entry)
}

// roleWithoutHistory names a role that may bind the agent and could learn from its tools what it may not see, or is empty.
func roleWithoutHistory(session *store.Session, tools, roles []string) (string, error) {
	if !slices.Contains(tools, FailuresKey) {
		return "", nil
	}
	allowed, err := session.RolesWith(SeeExecutions)
	if i := slices.IndexFunc(roles, func(role string) bool { return !slices.Contains(allowed, role) }); i >= 0 {
		return roles[i], err
	}
	return "", err
}

// checkHistoryRoles repeats at each run what saving the agent checked, since a role can lose a permission.
func checkHistoryRoles(session *store.Session, agent *store.Agent) error {
	if !slices.Contains(agent.Tools, FailuresKey) {
		return nil
	}
	withRoles, err := find(session, agent.ID)
	if err != nil {
		return err
	}
	role, err := roleWithoutHistory(session, agent.Tools, withRoles.Roles)
	if err == nil && role != "" {
		return job.Permanent(fmt.Errorf("the agent has the tool %s, but the role %q, which may bind it, may not see executions", FailuresKey, role))
	}
	return err
}
