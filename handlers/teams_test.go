package handlers_test

import (
	"context"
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
	_, token, err := p.Access.IssueToken(p.As("pat"), rbac.NewToken{UserID: user.ID, Name: "script"})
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

func TestATeamCanNeitherPruneNorListTheHistoryOfOthers(t *testing.T) {
	t.Parallel()
	p := portaltest.Start(t, portaltest.Options{})
	pat, err := p.Access.PrincipalFor(t.Context(), p.AddUserWith("pat", rbac.Grant{Role: rbac.Editor, Groups: []string{"pay"}}))
	p.Must(err)
	asPat := func(permission rbac.Permission) context.Context {
		return authority.With(t.Context(), web.AuthorityOf(pat, permission))
	}
	ofAdmin := p.AddJob("by an admin", scheduler.PruneKey, nil, func(d *scheduler.Definition) { d.Group = "pay" })
	_, enableErr := p.Scheduler.EnableJob(asPat(rbac.JobChangeStatus), ofAdmin.ID)
	ofAdmin.Name = "by pat"
	_, createErr := p.Scheduler.CreateJob(asPat(rbac.JobAdd), ofAdmin.Definition)
	_, taskErr := p.Scheduler.Enqueue(asPat(rbac.TaskAdd), scheduler.TaskSpec{Handler: scheduler.PruneKey, Group: "pay"})
	for what, err := range map[string]error{"enabling": enableErr, "a job": createErr, "a task": taskErr} {
		if !problem.Is(err, problem.Forbidden) || !strings.Contains(err.Error(), "old history of every group") {
			t.Errorf("%s: %v", what, err)
		}
	}
	admin := signedIn(t, p, rbac.Admin)
	admin.get("/jobs/new").says("demo.noop").omits(scheduler.PruneKey)
	admin.get("/jobs/" + ofAdmin.ID.String() + "/edit").says(`value="belfry.prune" selected`)

	p.Run(p.AddJob("campaign", "demo.noop", nil, func(d *scheduler.Definition) { d.Group = "growth" }).ID)
	listed, err := p.Scheduler.Executions(asPat(rbac.LogList), scheduler.ExecutionFilter{Group: "growth"})
	p.Must(err)
	groups, err := p.Scheduler.ExecutionGroups(asPat(rbac.LogList))
	p.Must(err)
	if len(listed.Items) > 0 || strings.Join(groups, " ") != "pay" {
		t.Errorf("pat is shown %+v, and offered %q", listed.Items, groups)
	}
}
