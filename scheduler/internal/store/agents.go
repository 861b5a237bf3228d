package store

import (
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/belfry/belfry/internal/base/typed"
)

// Agent is a row of agents, with its rows of agent_roles.
type Agent struct {
	ID           ID
	Name         string
	FoldedName   string
	BaseURL      string
	Model        string
	SystemPrompt string
	ExtraBody    string   // A JSON object, or empty.
	APIKey       string   // Sealed, or empty.
	Tools        []string `gorm:"serializer:json"`
	MaxSteps     int
	Enabled      bool
	Version      int
	CreatedAt    int64    `gorm:"autoCreateTime:false"`
	UpdatedAt    int64    `gorm:"autoUpdateTime:false"`
	Roles        []string `gorm:"-"`
}

type agentRole struct {
	AgentID ID
	Role    string
}

// Agents returns every agent, by name.
func (s *Session) Agents() ([]Agent, error) {
	agents, err := all[Agent](s.db.Order("folded_name"))
	if err != nil {
		return nil, err
	}
	rows, err := all[agentRole](s.db.Order("role"))
	roles := map[ID][]string{}
	for _, row := range rows {
		roles[row.AgentID] = append(roles[row.AgentID], row.Role)
	}
	for i := range agents {
		agents[i].Roles = roles[agents[i].ID]
	}
	return agents, err
}

// AgentNamed returns an agent without its roles, or nil.
func (s *Session) AgentNamed(name string) (*Agent, error) {
	return first[Agent](s.db.Where("folded_name = ?", typed.Fold(name)))
}

// AgentStanding returns the part of an agent that says what its runs may do, or nil.
func (s *Session) AgentStanding(id ID) (*Agent, error) {
	return first[Agent](s.db.Select("id, enabled, base_url, api_key, tools").Where("id = ?", id))
}

// RunningParams returns the params of each execution of a handler that is running.
func (s *Session) RunningParams(handler string) ([]string, error) {
	return pluck[string](s.from("belfry_executions", "executions_status").Where("status = ? AND handler = ?", Running, handler), "params")
}

// SaveAgent writes an agent whole, and gives a new one its id. The caller holds the revision.
func (s *Session) SaveAgent(agent *Agent) error {
	if err := failure(s.db.Save(agent)); err != nil {
		return err
	}
	if err := failure(s.db.Where("agent_id = ?", agent.ID).Delete(&agentRole{})); err != nil {
		return err
	}
	rows := make([]agentRole, len(agent.Roles))
	for i, role := range agent.Roles {
		rows[i] = agentRole{agent.ID, role}
	}
	return insert(s, rows, small)
}

// DeleteAgent deletes an agent.
func (s *Session) DeleteAgent(id ID) error {
	return failure(s.db.Where("id = ?", id).Delete(&Agent{}))
}

// RoleNames lists the roles that an agent can name.
func (s *Session) RoleNames() ([]string, error) {
	return pluck[string](s.db.Table("belfry_roles").Order("name"), "name")
}

// RolesWith lists the roles that have a permission.
func (s *Session) RolesWith(permission string) ([]string, error) {
	subjects, err := pluck[string](s.db.Table("belfry_policies").Where("kind = 'p' AND object = ?", permission), "subject")
	for i, subject := range subjects {
		subjects[i] = strings.TrimPrefix(subject, "role:")
	}
	return subjects, err
}

// TokenCount is a row of token_counts: what one attempt's calls to a model used.
type TokenCount struct {
	ExecutionID        ID
	Attempt            int
	Prompt, Completion int64
}

// AddTokenCount stores an attempt's count, which goes when its execution does. Those of a fan-out's parts add up.
func (s *Session) AddTokenCount(count TokenCount) error {
	add := clause.OnConflict{
		Columns:   []clause.Column{{Name: "execution_id"}, {Name: "attempt"}},
		DoUpdates: clause.Assignments(map[string]any{"prompt": gorm.Expr("prompt + ?", count.Prompt), "completion": gorm.Expr("completion + ?", count.Completion)}),
	}
	return failure(s.db.Clauses(add).Create(&count))
}

// TokenCounts returns the counts of an execution's attempts.
func (s *Session) TokenCounts(id ID) ([]TokenCount, error) {
	return all[TokenCount](s.db.Where("execution_id = ?", id))
}
