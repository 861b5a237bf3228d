package handlers_test

import (
	"net/http"
	"testing"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler/agent"
	"github.com/belfry/belfry/scheduler/params"
)

func TestANodeWithoutAgentsShowsNoneAndKeepsTheirRules(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{NoAgents: true})
	admin := signedIn(t, p, rbac.Admin)
	admin.get("/handlers").is(http.StatusOK).omits(agent.HandlerKey, agent.FailuresKey, `href="/agents"`)
	admin.get("/agents").is(http.StatusNotFound)
	admin.get("/api/v1/openapi.json").is(http.StatusOK).omits(`"/agents`)

	other := portaltest.Start(t, portaltest.Options{Stores: p.Stores, Node: "node-2"})
	admin.on(other).get("/handlers").says(agent.HandlerKey, agent.FailuresKey, `href="/agents"`)
	_, err := other.Agents.Create(t.Context(), agent.Definition{Name: "a", BaseURL: p.URL, Model: "m", Enabled: true})
	p.Must(err)
	bound := other.AddJob("j", agent.HandlerKey, params.Values{"agent": "a", "input": "Write."})
	bound.Params["input"] = "Something else."
	editor := authority.With(t.Context(), authority.Authority{Reach: authority.AllGroups(), Roles: []string{rbac.Editor}, EditJobs: authority.AllGroups()})
	if _, err := p.Scheduler.UpdateJob(editor, bound.ID, 0, bound.Definition); !problem.Is(err, problem.Forbidden) {
		t.Errorf("got %v", err)
	}
}
