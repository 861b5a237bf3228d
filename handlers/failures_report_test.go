package handlers_test

import (
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/agent"
)

func TestAReportKeepsToAGroupThatATokenOrAMappingConfinesItsReadersTo(t *testing.T) {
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

	for group, confined := range map[string]bool{"pay": true, "ops": true, "data": true, "web": false, "reports": false} {
		report := p.Run(p.AddJob("report", agent.FailuresKey, nil, in(group)).ID).Result
		if strings.Contains(report, "campaign") == confined || strings.Contains(report, `"only_groups":["`+group+`"]`) != confined {
			t.Errorf("a job in %s is told: %s", group, report)
		}
	}
}
