package handlers_test

import (
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/agent"
	"github.com/belfry/belfry/scheduler/params"
)

func TestAReportKeepsToATeamsGroupAndFailsRatherThanShrinkForAToken(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	in := func(group string) func(*scheduler.Definition) {
		return func(d *scheduler.Definition) { d.Group = group }
	}
	p.Run(p.AddJob("campaign", "demo.fail", nil, in("growth")).ID)
	user := p.AddUserWith("pat", rbac.Grant{Role: rbac.Editor})
	for _, token := range []rbac.NewToken{
		{Name: "wide"},
		{Name: "reads", Scope: rbac.TokenScope{Groups: []string{"Pay"}}},
		{Name: "only lists", Scope: rbac.TokenScope{Groups: []string{"web"}, Permissions: []rbac.Permission{rbac.JobList}}},
		{Name: "only reads", Lifetime: time.Hour, Scope: rbac.TokenScope{Groups: []string{"ops"}, Permissions: []rbac.Permission{agent.SeeExecutions}}},
	} {
		token.UserID = user.ID
		_, _, err := p.Access.IssueToken(p.As("pat"), token)
		p.Must(err)
	}
	_, err := p.Access.CreateMapping(p.As("dana"), rbac.Mapping{Claim: "team", Value: "data", Grant: rbac.Grant{Role: rbac.Editor, Groups: []string{"bi", "data"}}})
	p.Must(err)

	for group, confined := range map[string]bool{"data": true, "web": false, "reports": false} {
		report := p.Run(p.AddJob("report", agent.FailuresKey, nil, in(group)).ID).Result
		if strings.Contains(report, "campaign") == confined || strings.Contains(report, `"only_groups":["`+group+`"]`) != confined {
			t.Errorf("a job in %s is told: %s", group, report)
		}
	}
	for _, group := range []string{"pay", "ops"} {
		for name, values := range map[string]params.Values{"all": nil, "another": {"group": "growth"}} {
			ran := p.Run(p.AddJob(name, agent.FailuresKey, values, in(group)).ID)
			if ran.Status != scheduler.Failed || ran.Result != "" || !strings.Contains(ran.Error, "an API token is limited to the group") {
				t.Errorf("a job in %s that asks for %s ends as %+v", group, name, ran)
			}
		}
		report := p.Run(p.AddJob("own", agent.FailuresKey, params.Values{"group": group}, in(group)).ID).Result
		if !strings.Contains(report, `"failed_executions":2`) || strings.Contains(report, "campaign") {
			t.Errorf("a job in %s that asks for its own group is told: %s", group, report)
		}
	}
}
