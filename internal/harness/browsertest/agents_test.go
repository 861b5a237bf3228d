//go:build integration

package browsertest

import (
	"strings"
	"testing"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"

	"github.com/belfry/belfry/internal/harness/modeltest"
	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler/agent"
	"github.com/belfry/belfry/scheduler/params"
)

const digest = `# Morning digest

Revenue is **up 4%** on last week. See [the dashboard](https://example.com/sales).

| Region | Orders |
|---|--:|
| EU | 1,204 |
| US | 988 |

- Two invoices bounced: <img src=x onerror=alert(1)>
- ![chart](https://example.com/chart.png) is ready
`

func addAgent(p *portaltest.Portal, name, baseURL string, roles ...string) agent.Agent {
	a, err := p.Agents.Create(p.As("dana"), agent.Definition{
		Name: name, BaseURL: baseURL, Model: "local-model", APIKey: new(modeltest.Key), Enabled: true, Roles: roles,
		SystemPrompt: "You write short digests for the sales team.\nLead with what changed.", Tools: []string{"demo.progress"},
	})
	p.Must(err)
	return a
}

func TestAnAgentFromItsFormToItsAnswer(t *testing.T) {
	goOn := make(chan struct{})
	model := modeltest.Start(t,
		modeltest.CallTools(modeltest.Call{Name: "demo_progress", Arguments: `{"steps":2,"duration":"2ms"}`}),
		func(s *modeltest.Stream) {
			title, rest, _ := strings.Cut(digest, "\n")
			s.Say(title + "\n")
			select {
			case <-goOn:
			case <-s.Context.Done():
			}
			s.Say(rest)
			s.Finish("stop")
		})
	p := portaltest.Start(t, portaltest.Options{})
	b := visit(t, p, rbac.Admin)
	b.expectErrors("status of 422")
	b.click("Agents")
	b.see("No agents yet")
	b.click("New agent")
	b.fill("Name", "Analyst")
	b.fill("Model", "local-model")
	b.fill("Base URL", "localhost")
	b.fill("API key", modeltest.Key)
	b.click("demo.progress")
	b.click("Create agent")
	b.seeFocus("Base URL")
	b.fill("Base URL", model.BaseURL)
	b.click("Add fields to each request")
	b.fill("Extra request fields", "max_tokens: 900")
	b.click("Create agent")
	b.seeFocus("Extra request fields")
	b.fill("Extra request fields", `{"max_tokens": 900}`)
	b.click("Create agent")
	b.see(`{"max_tokens":900}`)
	b.see("No job is bound to it")
	b.see("Stored, sealed")

	b.click("New job")
	b.seeValue("Agent", "Analyst")
	b.fill("Name", "Morning digest")
	b.fill("Input", "Write a digest in Markdown.")
	b.audit("agent-job-form")
	b.click("Create job")
	b.click("Run now")
	b.see("calling demo.progress")
	b.see("# Morning digest") // The model is still writing.
	close(goOn)
	b.see("2,468 (2,400 in, 68 out)")
	b.see("<img src=x onerror=alert(1)>")
	b.until("the result is rendered, with no image", `() =>
		document.querySelector(".markdown h3")?.innerText === "Morning digest" && !document.querySelector(".markdown img")`)
	b.audit("agent-answer")

	b.click("Agents")
	b.click("Analyst")
	b.click("Edit")
	b.until("the key is not in the form", `(key) => !!document.getElementById("agent-form") && !document.body.innerHTML.includes(key)`, modeltest.Key)
	b.fill("Base URL", model.BaseURL+"/other")
	b.click("Save")
	b.seeFocus("API key")
	b.click("Cancel")

	b.click("Unbind")
	b.confirm("cannot run until it is bound again", "Unbind")
	b.see("No job is bound to it")
	b.click("Bind a job…")
	b.choose("Job", "default/Morning digest")
	b.click("Bind")
	b.see("The job is bound")
	b.seeNo("No job is bound to it")
	b.click("Disable")
	b.confirm("fails while it is disabled", "Disable")
	b.see("it cannot be bound")
	b.click("Morning digest")
	b.click("Enable")
	b.see(`the agent "Analyst" is disabled`)
}

func TestDisablingAnAgentSaysWhatItStopsAndStopsIt(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	asked := make(chan struct{})
	model := modeltest.Start(t, func(s *modeltest.Stream) {
		close(asked)
		<-s.Context.Done()
	})
	a := addAgent(p, "Analyst", model.BaseURL)
	bound := p.AddJob("Digest", agent.HandlerKey, params.Values{"agent": a.Name, "input": "Write."})
	run := p.Begin(bound.ID)
	<-asked
	b := visit(t, p, rbac.Admin)

	const use = "1 job is bound to it. 1 run is under way."
	b.open("/agents/" + a.ID.String() + "/edit")
	b.see(use)
	b.audit("agent-form-in-use")
	b.open("/agents")
	b.withNamed("button", "Enable Analyst", func(toggle *rod.Element) error { return toggle.Type(input.Space) })
	b.confirm(use, "Disable")
	b.see("“Analyst” is disabled")
	testserver.Eventually(t, "the run has ended", func() bool {
		now, err := p.Scheduler.Execution(t.Context(), run.ID)
		return err == nil && now.Status.Finished()
	})
	b.open("/executions/" + run.ID.String())
	b.see("was disabled while it ran")
}

func TestAnEditorBindsOnlyTheAgentsThatNameTheirRole(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	model := modeltest.Start(t, modeltest.Answer("Done."))
	addAgent(p, "Shared", model.BaseURL, rbac.Editor)
	addAgent(p, "Private", model.BaseURL)
	private := p.AddJob("Board report", agent.HandlerKey, params.Values{"agent": "Private", "input": "Report."})
	b := visit(t, p, rbac.Editor)
	b.expectErrors("status of 403")
	b.open("/jobs/new")
	b.choose("Handler", agent.HandlerKey)
	b.choose("Agent", "Shared")
	b.seeNo("Private")
	b.fill("Name", "Team digest")
	b.fill("Input", "Digest.")
	b.click("Create job")
	b.click("Run now")
	b.see("Succeeded in")

	b.open("/jobs/" + private.ID.String() + "/edit")
	b.fill("Input", "Something else.")
	b.click("Save")
	b.see("Your role may not bind the agent")
	b.seeValue("Input", "Something else.")
}

func TestEveryAdminPageIsSoundInEveryLook(t *testing.T) {
	o := openOffice(t)
	portaltest.Start(t, portaltest.Options{Stores: o.Stores, Node: "node-2"})
	model := modeltest.Start(t, modeltest.Answer(digest))
	analyst := "/agents/" + addAgent(o.Portal, "Sales analyst", model.BaseURL, rbac.Editor).ID.String()
	o.Must(o.Agents.SetEnabled(o.As("dana"), addAgent(o.Portal, "Release notes", model.BaseURL).ID, false))
	answered := o.Run(o.AddJob("Morning digest", agent.HandlerKey, params.Values{"agent": "Sales analyst", "input": "Write a digest."},
		in("reports", cron("0 9 * * MON-FRI", "Asia/Shanghai"))).ID)
	o.Must(o.Access.DisableUser(o.As("dana"), o.AddUser("mei", rbac.Operator, rbac.Support).ID, rbac.AnyVersion))
	b := visit(t, o.Portal, rbac.Admin)
	admin, err := o.Access.UserNamed(t.Context(), rbac.Admin)
	o.Must(err)
	_, _, err = o.Access.IssueToken(o.As(admin.Name), rbac.NewToken{UserID: admin.ID, Name: "deploy pipeline"})
	o.Must(err)

	b.auditInEveryLook([][2]string{
		{"nodes", "/nodes"}, {"handlers", "/handlers"}, {"handler", "/handlers/billing.invoices"},
		{"agents", "/agents"}, {"agent", analyst}, {"agent-form", analyst + "/edit"}, {"answer", "/executions/" + answered.ID.String()},
		{"users", "/users"}, {"roles", "/roles"}, {"audit", "/audit"}, {"account", "/account"},
	})
}
