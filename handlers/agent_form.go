package handlers

import (
	"net/url"
	"strconv"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/scheduler/agent"
	"github.com/belfry/belfry/views"
)

func (s *Server) newAgent(c *gin.Context) error {
	return s.editAgent(c, agent.Agent{Definition: agent.Definition{Enabled: true, MaxSteps: agent.DefaultSteps}})
}

func (s *Server) editAgent(c *gin.Context, a agent.Agent) error {
	return s.renderAgentForm(c, a, views.NewForm(url.Values{
		"version": {strconv.Itoa(a.Version)}, "name": {a.Name}, "base_url": {a.BaseURL}, "model": {a.Model}, "system_prompt": {a.SystemPrompt},
		"enabled": {strconv.FormatBool(a.Enabled)}, "tools": a.Tools, "max_steps": {strconv.Itoa(a.MaxSteps)}, "roles": a.Roles,
		"extra_body": {a.ExtraBody},
	}))
}

func (s *Server) renderAgentForm(c *gin.Context, a agent.Agent, form *views.Form) (err error) {
	editor := views.AgentEditor{Form: form, Agent: a}
	if editor.Tools, err = s.Agents.Tools(c.Request.Context()); err != nil {
		return err
	}
	if editor.Roles, err = s.Access.Roles(c.Request.Context()); err != nil {
		return err
	}
	if a.ID != 0 {
		if editor.Use, err = s.useOf(c, a); err != nil {
			return err
		}
	}
	return s.render(c, views.AgentForm(editor))
}

func typedAgent(c *gin.Context) (agent.Definition, error) {
	in := formOf(c)
	d := agent.Definition{
		Name: in.Get("name"), BaseURL: in.Get("base_url"), Model: in.Get("model"), SystemPrompt: in.Get("system_prompt"),
		Enabled: in.checked("enabled"), Tools: in.Values["tools"], MaxSteps: in.number("max_steps"), Roles: in.Values["roles"],
		ExtraBody: in.Get("extra_body"),
	}
	if key := in.text("api_key"); key != "" || in.checked("clear_api_key") {
		d.APIKey = &key
	}
	return d, in.wrong.Err()
}

// saveAgent saves the agent form, over a stored agent unless that is zero.
func (s *Server) saveAgent(c *gin.Context, stored agent.Agent) error {
	var saved agent.Agent
	definition, err := typedAgent(c)
	switch {
	case err != nil:
	case stored.ID == 0:
		saved, err = s.Agents.Create(c.Request.Context(), definition)
	default:
		saved, err = s.Agents.Update(c.Request.Context(), stored.ID, formOf(c).version(), definition)
	}
	switch {
	case err != nil:
		return s.renderAgentForm(c, stored, s.refused(c, err))
	case stored.ID == 0:
		return s.goTo(c, views.AgentRoute.To(saved.ID), phrase.New("“%s” is created.", saved.Name))
	}
	return s.goTo(c, views.AgentRoute.To(saved.ID), phrase.New("“%s” is saved.", saved.Name))
}
