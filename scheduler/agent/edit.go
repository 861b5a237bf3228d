package agent

import (
	"context"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// Create stores a new agent.
func (s *Service) Create(ctx context.Context, definition Definition) (Agent, error) {
	return s.save(ctx, definition, func(a scheduler.Amendment) (store.Agent, error) {
		return store.Agent{CreatedAt: a.Now}, nil
	})
}

// Update replaces an agent's definition, unless it has been edited since the given version. Version
// 0 replaces whatever is there. Its jobs follow a new name.
func (s *Service) Update(ctx context.Context, id scheduler.ID, version int, definition Definition) (Agent, error) {
	return s.save(ctx, definition, func(a scheduler.Amendment) (store.Agent, error) {
		old, err := find(a.Session, id)
		if err == nil && version != 0 && version != old.Version {
			err = problem.New(problem.Conflict, "someone else has edited this agent meanwhile: open it again to see their changes")
		}
		return old, err
	})
}

func (s *Service) save(ctx context.Context, definition Definition, open func(scheduler.Amendment) (store.Agent, error)) (Agent, error) {
	tools, err := s.Tools(ctx)
	if err != nil {
		return Agent{}, err
	}
	var row store.Agent
	err = s.scheduler.Amend(ctx, func(a scheduler.Amendment) error {
		old, err := open(a)
		if err != nil {
			return err
		}
		if row, err = s.check(a.Session, definition, old, tools); err != nil {
			return err
		}
		action, changed := "agent.create", ""
		if old.ID != 0 {
			action, changed = "agent.edit", changedFields(old, row)
			if changed == "" {
				return nil
			}
		}
		row.Version, row.UpdatedAt = old.Version+1, a.Now
		if err := a.Session.SaveAgent(&row); err != nil {
			return err
		}
		switch {
		case old.ID == 0:
		case old.Name != row.Name: // This edits the jobs, so the nodes reconsider them too.
			err = renameInJobs(a, old, row.Name)
		case (old.APIKey == "") != (row.APIKey == ""):
			err = reconsiderJobs(a, row)
		}
		if err != nil {
			return err
		}
		return a.Session.Audit(ctx, entry(action, row, changed))
	})
	return agentOf(row), err
}

func renameInJobs(a scheduler.Amendment, old store.Agent, name string) error {
	ids, err := jobsOf(a.Session, old)
	if err != nil {
		return err
	}
	search, err := a.TaskWithParam(HandlerKey, Param, old.Name)
	switch {
	case err != nil:
		return err
	case search.Found != 0:
		return problem.InField(problem.Conflict, "name", "cannot change until the task %s, which uses it, has finished", search.Found.String())
	case search.Cut:
		return problem.InField(problem.Conflict, "name", "cannot change while more than %d tasks of agents have not finished", scheduler.TaskSearchLimit)
	}
	if err := a.RenameAgentInLimits(old.Name, name); err != nil {
		return err
	}
	return a.RenameParam(Param, name, ids...)
}

func changedFields(was, is store.Agent) string {
	var fields []string
	for field, same := range map[string]bool{
		"name": was.Name == is.Name, "base_url": was.BaseURL == is.BaseURL, "model": was.Model == is.Model,
		"system_prompt": was.SystemPrompt == is.SystemPrompt, "api_key": was.APIKey == is.APIKey, "enabled": was.Enabled == is.Enabled,
		"tools": slices.Equal(was.Tools, is.Tools), "max_steps": was.MaxSteps == is.MaxSteps, "roles": slices.Equal(was.Roles, is.Roles),
		"extra_body": was.ExtraBody == is.ExtraBody,
	} {
		if !same {
			fields = append(fields, field)
		}
	}
	slices.Sort(fields)
	return strings.Join(fields, ", ")
}

// SetEnabled flips an agent's switch. Its jobs keep theirs, and fail while it is off. So do runs that are under way.
func (s *Service) SetEnabled(ctx context.Context, id scheduler.ID, enabled bool) error {
	return s.scheduler.Amend(ctx, func(a scheduler.Amendment) error {
		row, err := find(a.Session, id)
		if err != nil || row.Enabled == enabled {
			return err
		}
		row.Enabled, row.Version, row.UpdatedAt = enabled, row.Version+1, a.Now
		if err := a.Session.SaveAgent(&row); err != nil {
			return err
		}
		if enabled {
			return a.Session.Audit(ctx, entry("agent.enable", row, ""))
		}
		return a.Session.Audit(ctx, entry("agent.disable", row, ""))
	})
}

// Delete removes an agent that no job is bound to and no unfinished task names. Runs that still use it fail.
func (s *Service) Delete(ctx context.Context, id scheduler.ID) error {
	return s.scheduler.Amend(ctx, func(a scheduler.Amendment) error {
		row, err := find(a.Session, id)
		if err != nil {
			return err
		}
		ids, err := jobsOf(a.Session, row)
		if err != nil {
			return err
		}
		if bound := len(ids); bound > 0 {
			return &problem.Error{Kind: problem.Conflict, Message: phrase.Count(bound,
				"%d job is bound to this agent: unbind or delete it first", "%d jobs are bound to this agent: unbind or delete them first", bound)}
		}
		if err := requireNoTask(a, row); err != nil {
			return err
		}
		if err := a.Session.DeleteAgent(id); err != nil {
			return err
		}
		return a.Session.Audit(ctx, entry("agent.delete", row, ""))
	})
}

// requireNoTask keeps a waiting task from being put to a later agent of the same name, which its author may not command.
func requireNoTask(a scheduler.Amendment, row store.Agent) error {
	search, err := a.TaskWithParam(HandlerKey, Param, row.Name)
	switch {
	case search.Found != 0:
		return problem.New(problem.Conflict, "the task %s uses this agent, so cancel it or let it finish first", search.Found.String())
	case search.Cut:
		return problem.New(problem.Conflict, "more than %d tasks of agents have not finished, and some may use this one: disable it instead", scheduler.TaskSearchLimit)
	}
	return err
}

func entry(action string, row store.Agent, detail string) audit.Entry {
	return audit.Entry{Action: action, SubjectKind: "agent", SubjectID: row.ID.String(), Subject: row.Name, Detail: detail}
}
