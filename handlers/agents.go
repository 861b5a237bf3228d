package handlers

import (
	"slices"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/agent"
	"github.com/belfry/belfry/views"
)

func (s *Server) agentRoutes() {
	if !s.Agents.Offered() {
		return
	}
	s.handle(views.AgentsRoute, s.agents)
	s.handle(views.AgentRoute, with(s.Agents.Agent, s.agent))
	s.handle(views.NewAgentRoute, s.newAgent)
	s.handle(views.CreateAgentRoute, withNew(s.saveAgent))
	s.handle(views.EditAgentRoute, with(s.Agents.Agent, s.editAgent))
	s.handle(views.UpdateAgentRoute, with(s.Agents.Agent, s.saveAgent))
	s.handle(views.EnableAgentRoute, s.switchAgent(true, phrase.New("enabled")))
	s.handle(views.DisableAgentRoute, s.switchAgent(false, phrase.New("disabled")))
	s.handle(views.DeleteAgentRoute, with(s.Agents.Agent, s.deleteAgent))
	s.handle(views.BindFormRoute, with(s.Agents.Agent, s.bindForm))
	s.handle(views.BindRoute, with(s.Agents.Agent, s.bind))
	s.handle(views.UnbindRoute, with(s.Agents.Agent, s.unbind))
}

func (s *Server) agents(c *gin.Context) error {
	agents, err := s.Agents.Agents(c.Request.Context())
	if err != nil {
		return err
	}
	uses, err := s.Agents.Uses(c.Request.Context(), agents...)
	if err != nil {
		return err
	}
	return s.render(c, views.Agents(agents, uses))
}

func (s *Server) agent(c *gin.Context, a agent.Agent) error {
	jobs, err := s.jobList(c, a.Jobs())
	if err != nil {
		return err
	}
	use, err := s.useOf(c, a)
	if err != nil {
		return err
	}
	return s.render(c, views.Agent(a, use, jobs))
}

func (s *Server) useOf(c *gin.Context, a agent.Agent) (agent.Use, error) {
	uses, err := s.Agents.Uses(c.Request.Context(), a)
	return uses[a.ID], err
}

func (s *Server) switchAgent(enabled bool, outcome phrase.Phrase) func(*gin.Context) error {
	return with(s.Agents.Agent, func(c *gin.Context, a agent.Agent) error {
		if err := s.Agents.SetEnabled(c.Request.Context(), a.ID, enabled); err != nil {
			return err
		}
		return s.done(c, phrase.New("“%s” is %s.", a.Name, outcome))
	})
}

func (s *Server) deleteAgent(c *gin.Context, a agent.Agent) error {
	if err := s.Agents.Delete(c.Request.Context(), a.ID); err != nil {
		return err
	}
	return s.goTo(c, views.AgentsRoute.To(), phrase.New("“%s” is deleted.", a.Name))
}

func (s *Server) bindForm(c *gin.Context, a agent.Agent) error {
	return s.renderBindForm(c, a, views.NewForm(nil))
}

func (s *Server) renderBindForm(c *gin.Context, a agent.Agent, form *views.Form) error {
	jobs, err := s.Scheduler.Jobs(c.Request.Context(), scheduler.JobFilter{Handler: agent.HandlerKey, Limit: scheduler.MaxLimit})
	if err != nil {
		return err
	}
	others := slices.DeleteFunc(jobs.Items, func(j scheduler.Job) bool { return j.Params[agent.Param] == a.Name })
	return s.render(c, views.BindJob(a, others, form))
}

func (s *Server) bind(c *gin.Context, a agent.Agent) error {
	id, err := scheduler.ParseID(c.PostForm("job"))
	if err == nil {
		err = s.Agents.Bind(c.Request.Context(), a.ID, id)
	}
	if err != nil {
		return s.renderBindForm(c, a, s.refused(c, err))
	}
	return s.done(c, phrase.New("The job is bound to “%s”.", a.Name))
}

func (s *Server) unbind(c *gin.Context, a agent.Agent) error {
	id, err := scheduler.ParseID(c.Param("job"))
	if err != nil {
		return err
	}
	if err := s.Agents.Unbind(c.Request.Context(), a.ID, id); err != nil {
		return err
	}
	return s.done(c, phrase.New("The job is unbound and disabled."))
}

// offerAgents gives a form of agent.prompt's params the agents to pick from.
func (s *Server) offerAgents(c *gin.Context, handler scheduler.Handler, form *views.Form) error {
	if handler.Key != agent.HandlerKey {
		return nil
	}
	if name := c.Query(agent.Param); name != "" {
		form.Values.Set("params."+agent.Param, name)
	}
	allowance, err := s.Scheduler.Allowance(c.Request.Context())
	if err != nil {
		return err
	}
	chosen := form.Values.Get("params." + agent.Param)
	agents, err := s.Agents.Agents(c.Request.Context())
	form.OfferAgents(slices.DeleteFunc(agents, func(a agent.Agent) bool { return a.Name != chosen && !allowance.HasAgent(a.Name) }))
	return err
}
