// Package agent keeps the agents that admins define, holds jobs to the rules of binding one, and
// runs them: the handler agent.prompt puts a job's input to an OpenAI-compatible model.
package agent

import (
	"context"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/internal/limits"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
)

// The handler, and its param that names the agent.
const (
	HandlerKey = limits.AgentHandler
	Param      = limits.AgentParam
)

// Service manages agents. Like the scheduler's, its methods check no permission.
type Service struct {
	scheduler *scheduler.Scheduler
	stores    *stores.Stores
	store     *store.Store
	offered   bool

	teamsAreUnknown bool
}

// NewScheduler is scheduler.New with agents: their handler, their rules, and the service that manages them.
// They come together, so that no scheduler has the handler without the rules.
func NewScheduler(st *stores.Stores, cfg scheduler.Config, definitions ...job.Definition) (*scheduler.Scheduler, *Service, error) {
	s := &Service{stores: st, store: store.New(st), offered: true}
	return s.open(cfg, append(slices.Clip(definitions),
		job.NewHandler(HandlerKey, "Ask an agent", s.prompt, job.MarkdownResult()),
		job.NewHandler(FailuresKey, "List the jobs that have failed or missed due times lately, with their errors", s.failures, job.AsTool())))
}

// NewSchedulerWithoutAgents is NewScheduler for a node that runs no agent and offers none. It keeps
// the rules, because a job that is edited on it may run on another node.
func NewSchedulerWithoutAgents(st *stores.Stores, cfg scheduler.Config, definitions ...job.Definition) (*scheduler.Scheduler, *Service, error) {
	s := &Service{stores: st, store: store.New(st)}
	return s.open(cfg, definitions)
}

// Offered reports whether this node runs agents, and has their pages and calls.
func (s *Service) Offered() bool { return s.offered }

func (s *Service) open(cfg scheduler.Config, definitions []job.Definition) (*scheduler.Scheduler, *Service, error) {
	cfg.Guards = map[string]scheduler.Guard{HandlerKey: guard, FailuresKey: guardFailures}
	cfg.KeyNeeds = map[string]func(params.Values) bool{HandlerKey: keyNeed(s.stores)}
	var err error
	s.scheduler, err = scheduler.New(s.stores, cfg, definitions...)
	return s.scheduler, s, err
}

// Definition is all that an admin says about an agent.
type Definition struct {
	Name, BaseURL, Model, SystemPrompt string
	// ExtraBody is a JSON object of fields to add to each request, or empty. A null removes its field.
	ExtraBody string
	// APIKey only comes in. Nil keeps the stored key, and empty clears it.
	APIKey   *string
	Enabled  bool
	Tools    []string // Keys of handlers.
	MaxSteps int      // How many times one attempt may call the model; 0 is DefaultSteps.
	Roles    []string // Those that may bind it besides admin, which always may.
}

// Agent is a stored agent.
type Agent struct {
	Definition
	ID                   scheduler.ID
	Version              int // Grows with each edit. Update takes it back.
	HasKey               bool
	CreatedAt, UpdatedAt time.Time
}

func agentOf(row store.Agent) Agent {
	return Agent{
		Definition: Definition{
			Name: row.Name, BaseURL: row.BaseURL, Model: row.Model, SystemPrompt: row.SystemPrompt, ExtraBody: row.ExtraBody,
			Enabled: row.Enabled, Tools: row.Tools, MaxSteps: row.MaxSteps, Roles: row.Roles,
		},
		ID: row.ID, Version: row.Version, HasKey: row.APIKey != "",
		CreatedAt: time.UnixMilli(row.CreatedAt).UTC(), UpdatedAt: time.UnixMilli(row.UpdatedAt).UTC(),
	}
}

// Jobs is the filter that picks the jobs bound to the agent.
func (a Agent) Jobs() scheduler.JobFilter {
	return scheduler.JobFilter{Handler: HandlerKey, Params: map[string]string{Param: a.Name}}
}

// Agents lists all agents by name.
func (s *Service) Agents(ctx context.Context) ([]Agent, error) {
	rows, err := s.store.Session(ctx).Agents()
	agents := make([]Agent, len(rows))
	for i, row := range rows {
		agents[i] = agentOf(row)
	}
	return agents, err
}

// Agent returns one agent.
func (s *Service) Agent(ctx context.Context, id scheduler.ID) (Agent, error) {
	row, err := find(s.store.Session(ctx), id)
	return agentOf(row), err
}

func find(session *store.Session, id scheduler.ID) (store.Agent, error) {
	rows, err := session.Agents()
	if err != nil {
		return store.Agent{}, err
	}
	if i := slices.IndexFunc(rows, func(row store.Agent) bool { return row.ID == id }); i >= 0 {
		return rows[i], nil
	}
	return store.Agent{}, problem.New(problem.NotFound, "there is no agent %s", id.String())
}

// Tools lists the handlers, of any live node, that an agent may be given.
func (s *Service) Tools(ctx context.Context) ([]scheduler.Handler, error) {
	handlers, err := s.scheduler.Handlers(ctx)
	return slices.DeleteFunc(handlers, func(h scheduler.Handler) bool { return !h.Tool || needsSecret(h.Params) }), err
}

// Usage is how many tokens a model read and wrote, by its own count.
type Usage struct{ Prompt, Completion int64 }

// Usage adds up an execution's ended attempts. It is zero if no model reported any.
func (s *Service) Usage(ctx context.Context, execution scheduler.Execution) (Usage, error) {
	var total Usage
	if execution.Handler != HandlerKey {
		return total, nil
	}
	counts, err := s.store.Session(ctx).TokenCounts(execution.ID)
	for _, count := range counts {
		total.Prompt += count.Prompt
		total.Completion += count.Completion
	}
	return total, err
}
