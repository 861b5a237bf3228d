package api_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/harness/modeltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler/agent"
)

func agentBody(name, baseURL, more string) string {
	return fmt.Sprintf(`{"name":%q,"base_url":%q,"model":"m"%s}`, name, baseURL, more)
}

const withKey = `,"api_key":"` + modeltest.Key + `"`

func TestAnAgentIsDefinedBoundAndRun(t *testing.T) {
	admin := start(t)
	editor, model := admin.as("editor"), modeltest.Start(t, modeltest.Answer("**Done**"))
	agent := "/agents/" + admin.do("POST /agents", agentBody("digest", model.BaseURL+"/chat/completions/", withKey)).is(201, `"enabled":true`).text("id")
	const bound = `{"name":"j","handler":"agent.prompt","params":{"agent":"digest","input":"Go."},"schedule":{"kind":"manual"}}`
	editor.do("POST /jobs", bound).is(403, "params.agent")

	given := admin.do("GET "+agent, "").is(200).Body.String()
	admin.do("PUT "+agent, strings.Replace(given, `"roles":[]`, `"roles":["editor"]`, 1)).is(200, `"has_api_key":true`)
	admin.do("PUT "+agent, given).is(409, "someone else")
	job := "/jobs/" + editor.do("POST /jobs", bound).is(201).text("id")
	admin.do("GET "+editor.run("POST "+job+"/run", "", "SUCCESS"), "").
		is(200, `"result":"**Done**"`, `"usage":{"prompt_tokens":1200,"completion_tokens":34,"total_tokens":1234}`)

	equal(t, admin.walk(agent+"/jobs?limit=1", "name"), "[j]")
	admin.do("DELETE "+agent, "").is(409, "1 job is bound")
	admin.do("DELETE "+agent+job, "").is(204)
	admin.do("POST "+agent+"/disable", "").is(200, `"enabled":false`)
	admin.do("PUT "+agent+job, "").is(422, "is disabled")
	admin.do("DELETE "+agent, "").is(204)
	admin.do("GET "+agent, "").is(404)
}

func TestAnAgentsKeyOnlyGoesIn(t *testing.T) {
	admin := start(t)
	const here, there = "https://a.example/v1", "https://b.example/v1"
	agent := "/agents/" + admin.do("POST /agents", agentBody("a", here, withKey)).is(201).lacks(modeltest.Key).text("id")
	admin.do("GET /agents", "").is(200).lacks(modeltest.Key)
	admin.do("PUT "+agent, agentBody("a", there, "")).is(422, "api_key", "entered again")
	admin.do("PUT "+agent, agentBody("a", there, withKey)).is(200, `"has_api_key":true`).lacks(modeltest.Key)

	var rows []map[string]any
	if err := admin.Stores.DB.Table("belfry_agents").Find(&rows).Error; err != nil {
		t.Fatal(err)
	}
	events, err := audit.List(t.Context(), admin.Stores.DB, audit.Filter{SubjectKind: "agent"})
	if err != nil || strings.Contains(fmt.Sprintf("%s %v", rows, events), modeltest.Key) {
		t.Errorf("the key is readable in %s or %v (%v)", rows, events, err)
	}
	equal(t, events.Items[0].Detail, "api_key, base_url")
	admin.do("PUT "+agent, agentBody("a", here, `,"api_key":""`)).is(200, `"has_api_key":false`)
}

func TestABadAgentIsRefusedByField(t *testing.T) {
	admin := start(t)
	const url = "https://a.example/v1"
	admin.do("POST /agents", agentBody("Taken", url, "")).is(201)
	admin.do("POST /agents", agentBody(" taken ", url, "")).is(409, "name")
	for body, says := range map[string]string{
		agentBody(" ", url, ""):                        "name: is required",
		agentBody(strings.Repeat("n", 129), url, ""):   "at most 128",
		agentBody("a", "a.example/v1", ""):             "base_url: must be an http",
		agentBody("a", "https://u:p@a.example/v1", ""): "base_url: must have no",
		agentBody("a", url, `,"api_key":"a\nb"`):       "api_key: must be ASCII",
		agentBody("a", url, `,"max_steps":51`):         "max_steps: must be from",
		agentBody("a", url, `,"roles":["nobody"]`):     "roles: there is no role",
		agentBody("a", url, `,"tools":["echo"]`):       "is not a handler that agents",
	} {
		admin.do("POST /agents", body).is(422, says)
	}
	equal(t, admin.walk("/agents?limit=1", "name"), "[Taken]")
}

func TestADeletedRoleLeavesItsAgents(t *testing.T) {
	admin := start(t)
	if err := admin.Access.CreateRole(t.Context(), rbac.Role{Name: "team"}); err != nil {
		t.Fatal(err)
	}
	admin.do("POST /agents", agentBody("a", "https://a.example/v1", `,"roles":["team"]`)).is(201, `"roles":["team"]`)
	if err := admin.Access.DeleteRole(t.Context(), "team", rbac.AnyVersion); err != nil {
		t.Fatal(err)
	}
	admin.do("GET /agents", "").is(200, `"roles":[]`)
}

func TestAnAgentsExtraBodyComesBackAsGiven(t *testing.T) {
	admin := start(t)
	const extra = `"extra_body":{"seed":9007199254740993,"stream_options":null}`
	path := "/agents/" + admin.do("POST /agents", agentBody("a", "https://a.example/v1", ","+extra)).is(201, extra).text("id")
	admin.do("PUT "+path, admin.do("GET "+path, "").is(200).Body.String()).is(200, extra, `"version":1`)
	admin.do("PUT "+path, agentBody("a", "https://a.example/v1", `,"extra_body":{"model":"x"}`)).is(422, "extra_body")
	admin.do("PUT "+path, agentBody("a", "https://a.example/v1", "")).is(200, `"extra_body":{}`)
}

func TestTheFailuresToolAsksForThePermissionToSeeExecutions(t *testing.T) {
	equal(t, agent.SeeExecutions, string(rbac.LogList))
}
