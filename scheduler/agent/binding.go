package agent

import (
	"context"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/internal/store"
)

const agentField = "params." + Param

// Admits reports whether the caller has a role that may bind the agent.
func (a Agent) Admits(ctx context.Context) bool { return authority.Of(ctx).HasRole(a.Roles...) }

// guard holds every job of agent.prompt to the rules of binding.
func guard(ctx context.Context, session *store.Session) (func(scheduler.Proposal) error, error) {
	rows, err := session.Agents()
	named := make(map[string]Agent, len(rows))
	for _, row := range rows {
		named[row.FoldedName] = agentOf(row)
	}
	return func(p scheduler.Proposal) error { return judge(ctx, named, p) }, err
}

func judge(ctx context.Context, named map[string]Agent, p scheduler.Proposal) error {
	name, _ := p.Params[Param].(string)
	was, _ := p.Before[Param].(string)
	name = strings.TrimSpace(name)
	agent, exists := named[typed.Fold(name)]
	switch {
	case name == "" && p.Enabling:
		return problem.InField(problem.Invalid, agentField, "no agent is bound to this job")
	case name == "" && (was != "" || p.Before == nil):
		return problem.InField(problem.Invalid, agentField, "is required")
	case name == "": // An unbound job may stay so.
		delete(p.Params, Param)
		return nil
	case !exists && p.Undeleting: // It comes back unbound, or a later agent of that name would get it unasked.
		delete(p.Params, Param)
		return nil
	case !exists:
		return problem.InField(problem.Invalid, agentField, "there is no agent named %.128q", name)
	}
	p.Params[Param] = agent.Name // A job is found by this spelling.
	binding := agent.Name != was || p.Undeleting
	// Whoever can write the input commands the agent, its key and its tools.
	commands := binding || p.Params["input"] != p.Before["input"]
	switch {
	case commands && !authority.Of(ctx).HasRoleIn(p.Group, agent.Roles...):
		return problem.InField(problem.Forbidden, agentField, "your role may not bind the agent %q, or change its input", agent.Name)
	case commands && slices.Contains(agent.Tools, FailuresKey) && !authority.Of(ctx).Reach.All():
		return problem.InField(problem.Forbidden, agentField,
			"the agent %q can read the failures of every group, so binding it or changing its input needs a role for all groups", agent.Name)
	case (binding || p.Enabling) && !agent.Enabled:
		return problem.InField(problem.Invalid, agentField, "the agent %q is disabled", agent.Name)
	}
	return nil
}

func jobsOf(session *store.Session, row store.Agent) ([]scheduler.ID, error) {
	return session.JobsWithParams(HandlerKey, map[string]string{Param: row.Name})
}

// Bind has a job of agent.prompt put its input to this agent.
func (s *Service) Bind(ctx context.Context, id, jobID scheduler.ID) error {
	agent, err := s.Agent(ctx, id)
	if err != nil {
		return err
	}
	job, err := s.scheduler.Job(ctx, jobID)
	if err != nil {
		return err
	}
	if job.Handler != HandlerKey {
		return problem.New(problem.Conflict, "only a job whose handler is %s can be bound to an agent", HandlerKey)
	}
	job.Params[Param] = agent.Name
	_, err = s.scheduler.UpdateJob(ctx, jobID, job.Version, job.Definition)
	return err
}

// Unbind leaves a job with its input and schedule, and disabled until it is bound again.
func (s *Service) Unbind(ctx context.Context, id, jobID scheduler.ID) error {
	return s.scheduler.Amend(ctx, func(a scheduler.Amendment) error {
		row, err := find(a.Session, id)
		if err != nil {
			return err
		}
		bound, err := jobsOf(a.Session, row)
		if err != nil {
			return err
		}
		if !slices.Contains(bound, jobID) {
			return problem.New(problem.NotFound, "the job %s is not bound to this agent", jobID.String())
		}
		return a.DropParam(Param, "Unbound from the agent "+row.Name, jobID)
	})
}
