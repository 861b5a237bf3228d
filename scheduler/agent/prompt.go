package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
)

const usageTimeout = 10 * time.Second

// The guard, not a tag, asks for an agent, since a job that has been unbound names none.
type promptParams struct {
	Agent string `json:"agent" label:"Agent" max:"128"`
	Input string `json:"input" label:"Input" multiline:"true" required:"true" help:"What the agent is asked at each run."`
}

// prompt is the handler.
func (s *Service) prompt(ctx context.Context, p promptParams) error {
	agent, err := s.store.Session(ctx).AgentNamed(p.Agent)
	switch {
	case err != nil:
		return err
	case p.Agent == "":
		return job.Permanent(errors.New("no agent is bound to this job"))
	case agent == nil:
		return job.Permanent(fmt.Errorf("there is no agent named %q", p.Agent))
	case !agent.Enabled:
		return job.Permanent(fmt.Errorf("the agent %q is disabled", agent.Name))
	}
	var key []byte
	if agent.APIKey != "" {
		key, err = s.stores.Sealer.Open(agent.APIKey)
		if err != nil && s.stores.Sealer.Ready() != nil {
			return err // The agent got its key just after this node took the job. A retry goes to another node.
		} else if err != nil {
			return job.Permanent(err)
		}
	}
	tools, err := newToolbox(s.scheduler.Registry(), agent.Tools)
	if err != nil {
		return job.Permanent(err)
	}
	m, err := newModel(agent, string(key), tools.described)
	if err != nil {
		return job.Permanent(err)
	}
	if err := checkHistoryRoles(s.store.Session(ctx), agent); err != nil {
		return err
	}
	job.From(ctx).Log.Info("asking the agent", "agent", agent.Name, "model", agent.Model)
	defer func() { s.recordUsage(ctx, m.usage) }()
	c := conversation{agent: agent, model: m, tools: tools, mayGoOn: func(ctx context.Context) error { return s.checkStanding(ctx, agent) }}
	return s.whileStanding(ctx, agent, func(ctx context.Context) error { return c.hold(ctx, withPart(p.Input, job.From(ctx))) })
}

// recordUsage also counts for an attempt that failed or was cancelled: its tokens are spent.
func (s *Service) recordUsage(ctx context.Context, usage Usage) {
	if usage == (Usage{}) {
		return
	}
	run := job.From(ctx)
	run.Log.Info("tokens used", "prompt", usage.Prompt, "completion", usage.Completion, "total", usage.Prompt+usage.Completion)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), usageTimeout)
	defer cancel()
	id, err := scheduler.ParseID(run.ExecutionID)
	if err == nil {
		err = s.store.Session(ctx).AddTokenCount(store.TokenCount{ExecutionID: id, Attempt: run.Attempt, Prompt: usage.Prompt, Completion: usage.Completion})
	}
	if err != nil {
		run.Log.Warn("the token count is in this log alone", "error", err)
	}
}
