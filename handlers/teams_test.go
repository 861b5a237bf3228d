package handlers_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/belfry/belfry/handlers"
	"github.com/belfry/belfry/handlers/internal/web"
	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/agent"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
)

func TestAgentsAndTheirToolKeepToATeamsGroup(t *testing.T) {
	t.Parallel()
	p := portaltest.Start(t, portaltest.Options{})
	in := func(group string) func(*scheduler.Definition) {
		return func(d *scheduler.Definition) { d.Group = group }
	}
	user := p.AddUserWith("pat", rbac.Grant{Role: rbac.Editor, Groups: []string{"pay"}}, rbac.Grant{Role: rbac.Operator, Groups: []string{"web"}})
	p.Run(p.AddJob("payout", "demo.fail", nil, in("pay")).ID)
	p.Run(p.AddJob("campaign", "demo.fail", nil, in("growth")).ID)
	for group, toldOfGrowth := range map[string]bool{"pay": false, "reports": true} {
		report := p.Run(p.AddJob("report", agent.FailuresKey, nil, in(group)).ID).Result
		if !strings.Contains(report, "payout") || strings.Contains(report, "campaign") != toldOfGrowth {
			t.Errorf("a job in %s is told: %s", group, report)
		}
	}

	for name, d := range map[string]agent.Definition{
		"editors": {Roles: []string{rbac.Editor}}, "operators": {Roles: []string{rbac.Operator}},
		"reporter": {Roles: []string{rbac.Editor}, Tools: []string{agent.FailuresKey}},
	} {
		d.Name, d.BaseURL, d.Model, d.Enabled = name, p.URL, "model", true
		_, err := p.Agents.Create(p.As("dana"), d)
		p.Must(err)
	}
	token, err := p.Access.CreateToken(p.As("pat"), user.ID, "script", 0)
	p.Must(err)
	pat, err := p.Access.ByToken(t.Context(), token)
	p.Must(err)
	create := func(name, handler string, values params.Values) error {
		d := scheduler.NewDefinition()
		d.Name, d.Group, d.Handler, d.Params, d.Schedule = name, "pay", handler, values, schedule.Spec{Kind: schedule.Manual}
		_, err := p.Scheduler.CreateJob(authority.With(t.Context(), web.AuthorityOf(pat, rbac.JobAdd)), d)
		return err
	}
	p.Must(create("asks", agent.HandlerKey, params.Values{"agent": "editors", "input": "Hello."}))
	p.Must(create("own report", agent.FailuresKey, params.Values{"group": "pay"}))
	for what, err := range map[string]error{
		"an agent for a role held in another group": create("a", agent.HandlerKey, params.Values{"agent": "operators", "input": "Hello."}),
		"an agent that reads failures":              create("b", agent.HandlerKey, params.Values{"agent": "reporter", "input": "Hello."}),
		"a report on all groups":                    create("c", agent.FailuresKey, nil),
	} {
		if !problem.Is(err, problem.Forbidden) {
			t.Errorf("%s: %v", what, err)
		}
	}
}

func TestAReportKeepsToItsGroupWhereAProgramBringsTheGrants(t *testing.T) {
	t.Parallel()
	nobody := func(*http.Request) (*rbac.HostUser, error) { return nil, nil }
	p := portaltest.Start(t, portaltest.Options{Host: handlers.Host{Authenticate: nobody}})
	p.Run(p.AddJob("payout", "demo.fail", nil).ID)
	p.Run(p.AddJob("campaign", "demo.fail", nil, func(d *scheduler.Definition) { d.Group = "growth" }).ID)
	if report := p.Run(p.AddJob("report", agent.FailuresKey, nil).ID).Result; !strings.Contains(report, "payout") || strings.Contains(report, "campaign") {
		t.Errorf("it is told: %s", report)
	}
}
