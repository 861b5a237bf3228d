package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/agent"
)

// Agent is a model that jobs can be bound to. Calls that take one ignore its read-only fields.
type Agent struct {
	ID           string    `json:"id" readOnly:"true"`
	Name         string    `json:"name"`
	BaseURL      string    `json:"base_url" doc:"Of an OpenAI-compatible API, such as https://api.example.com/v1."`
	Model        string    `json:"model"`
	SystemPrompt string    `json:"system_prompt" required:"false"`
	ExtraBody    ExtraBody `json:"extra_body" required:"false" doc:"Fields to add to each request, such as max_tokens. A null removes its field."`
	APIKey       *string   `json:"api_key,omitempty" writeOnly:"true" doc:"Left out, the stored key is kept, unless base_url changes. Empty clears it."`
	HasAPIKey    bool      `json:"has_api_key" readOnly:"true"`
	Enabled      *bool     `json:"enabled" required:"false" doc:"Left out, a new agent is enabled and a stored one stays as it is."`
	Tools        []string  `json:"tools" required:"false" doc:"Keys of handlers that are tools."`
	MaxSteps     int       `json:"max_steps" required:"false" doc:"How many times one attempt may call the model."`
	Roles        []string  `json:"roles" required:"false" doc:"The roles that may bind it besides admin."`
	Version      int       `json:"version" required:"false" minimum:"0" doc:"PUT is refused if the agent has been edited since this version."`
	CreatedAt    Time      `json:"created_at" readOnly:"true"`
	UpdatedAt    Time      `json:"updated_at" readOnly:"true"`
}

// ExtraBody is a JSON object that is kept as text, so that its numbers stay as they were written.
type ExtraBody string

func (ExtraBody) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeObject, AdditionalProperties: true}
}

func (b ExtraBody) MarshalJSON() ([]byte, error) { return []byte(cmp.Or(b, "{}")), nil }

func (b *ExtraBody) UnmarshalJSON(data []byte) error {
	*b = ExtraBody(data)
	return nil
}

func presentAgent(a agent.Agent) Agent {
	return Agent{
		ID: a.ID.String(), Name: a.Name, BaseURL: a.BaseURL, Model: a.Model, SystemPrompt: a.SystemPrompt, HasAPIKey: a.HasKey,
		ExtraBody: ExtraBody(a.ExtraBody),
		Enabled:   &a.Enabled, Tools: append([]string{}, a.Tools...), MaxSteps: a.MaxSteps, Roles: append([]string{}, a.Roles...),
		Version: a.Version, CreatedAt: Time{a.CreatedAt}, UpdatedAt: Time{a.UpdatedAt},
	}
}

func (a Agent) parse(enabled bool) agent.Definition {
	if a.Enabled != nil {
		enabled = *a.Enabled
	}
	return agent.Definition{
		Name: a.Name, BaseURL: a.BaseURL, Model: a.Model, SystemPrompt: a.SystemPrompt, APIKey: a.APIKey,
		ExtraBody: string(a.ExtraBody),
		Enabled:   enabled, Tools: a.Tools, MaxSteps: a.MaxSteps, Roles: a.Roles,
	}
}

func (s *server) agentOperations() {
	if !s.Agents.Offered() {
		return
	}
	const needs = rbac.AgentManage
	serve(s, operation{"listAgents", "GET /agents", "List agents", needs, http.StatusOK}, s.listAgents)
	serve(s, operation{"createAgent", "POST /agents", "Create an agent", needs, http.StatusCreated}, s.createAgent)
	serve(s, operation{"getAgent", "GET /agents/{id}", "Get an agent", needs, http.StatusOK}, withID(idOnly(s.getAgent)))
	serve(s, operation{"updateAgent", "PUT /agents/{id}", "Replace an agent", needs, http.StatusOK}, withID(s.updateAgent))
	serveDelete(s, operation{"deleteAgent", "DELETE /agents/{id}", "Delete an agent that no job is bound to", needs, http.StatusNoContent}, s.Agents.Delete)
	serve(s, operation{"enableAgent", "POST /agents/{id}/enable", "Enable an agent", needs, http.StatusOK}, withID(s.switchAgent(true)))
	serve(s, operation{"disableAgent", "POST /agents/{id}/disable", "Disable an agent", needs, http.StatusOK}, withID(s.switchAgent(false)))
	serve(s, operation{"listAgentJobs", "GET /agents/{id}/jobs", "List the jobs bound to an agent", needs, http.StatusOK}, withID(s.listAgentJobs))
	serveEmpty(s, operation{"bindJob", "PUT /agents/{id}/jobs/{job}", "Bind a job to an agent", needs, http.StatusNoContent}, rebind(s.Agents.Bind))
	serveEmpty(s, operation{"unbindJob", "DELETE /agents/{id}/jobs/{job}", "Unbind a job, which disables it", needs, http.StatusNoContent}, rebind(s.Agents.Unbind))
}

func (s *server) listAgents(ctx context.Context, in Paging) (List[Agent], error) {
	all, err := s.Agents.Agents(ctx)
	if err != nil {
		return List[Agent]{}, err
	}
	agents, err := pageOf(all, in)
	return listOf(agents, presentAgent), err
}

func (s *server) createAgent(ctx context.Context, in struct{ Body Agent }) (Agent, error) {
	created, err := s.Agents.Create(ctx, in.Body.parse(true))
	return presentAgent(created), err
}

func (s *server) getAgent(ctx context.Context, id scheduler.ID) (Agent, error) {
	found, err := s.Agents.Agent(ctx, id)
	return presentAgent(found), err
}

type agentEdit struct {
	ByID
	Body Agent
}

func (s *server) updateAgent(ctx context.Context, id scheduler.ID, in agentEdit) (Agent, error) {
	stored, err := s.Agents.Agent(ctx, id)
	if err != nil {
		return Agent{}, err
	}
	updated, err := s.Agents.Update(ctx, id, in.Body.Version, in.Body.parse(stored.Enabled))
	return presentAgent(updated), err
}

func (s *server) switchAgent(enabled bool) func(context.Context, scheduler.ID, ByID) (Agent, error) {
	return func(ctx context.Context, id scheduler.ID, _ ByID) (Agent, error) {
		if err := s.Agents.SetEnabled(ctx, id, enabled); err != nil {
			return Agent{}, err
		}
		return s.getAgent(ctx, id)
	}
}

func (s *server) listAgentJobs(ctx context.Context, id scheduler.ID, in pageOfOne) (List[Job], error) {
	if err := requireForAllGroups(ctx, rbac.JobList); err != nil {
		return List[Job]{}, err
	}
	found, err := s.Agents.Agent(ctx, id)
	if err != nil {
		return List[Job]{}, err
	}
	filter := found.Jobs()
	filter.Limit, filter.Cursor = in.Limit, in.Cursor
	jobs, err := s.Scheduler.Jobs(ctx, filter)
	return listOf(jobs, presentJob), err
}

type binding struct {
	ByID
	Job string `path:"job"`
}

func rebind(change func(ctx context.Context, id, job scheduler.ID) error) func(context.Context, binding) error {
	return func(ctx context.Context, in binding) error {
		if err := requireForAllGroups(ctx, rbac.JobEdit); err != nil {
			return err
		}
		id, err := in.parseID()
		if err != nil {
			return err
		}
		job, err := scheduler.ParseID(in.Job)
		if err != nil {
			return err
		}
		return change(ctx, id, job)
	}
}

// Usage is how many tokens an agent's model read and wrote, over all attempts.
type Usage struct {
	PromptTokens     int64 `json:"prompt_tokens"`
	CompletionTokens int64 `json:"completion_tokens"`
	TotalTokens      int64 `json:"total_tokens"`
}

func presentUsage(u agent.Usage) Usage { return Usage{u.Prompt, u.Completion, u.Prompt + u.Completion} }
