package canarytest

import (
	"slices"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler/builtin"
	"github.com/belfry/belfry/scheduler/job"
)

func TestEachCanaryIsFoundOnlyWhereItBelongs(t *testing.T) {
	canaries, receiver, processLog := newFlock(), startReceiver(t), &record{}
	request, err := builtin.HTTPRequest([]string{receiver.URL + "/refuse", receiver.URL + "/accept", receiver.URL + "/redirect", receiver.URL + "/hang-up"})
	if err != nil {
		t.Fatal(err)
	}
	portal := portaltest.Start(t, portaltest.Options{ProcessLog: processLog, Definitions: []job.Definition{request, careless(&receiver.requests)}})
	visitors := everyRole(t, portal, canaries)
	admin := visitors[rbac.Admin]

	p := planter{admin, receiver}
	p.plantChannels()
	sentFrom := len(canaries.canaries)
	p.plantRequests()
	p.plantBodies()
	p.plantNamedSecrets()
	p.create("/calendars", object{"name": "work"}) // It holds nothing private, but its pages must be there to read.
	p.plantHistory()
	p.plantThroughAnImport()
	p.plantThroughTheForm()
	p.plantParams()
	p.plantParts()
	p.plantTasks()
	p.plantAWorkflow()
	p.plantAnAgent()
	p.awaitOutcomes()
	arrived := canaries.foundIn(receiver.requests.String())
	for _, c := range canaries.canaries[sentFrom:] {
		if c.audience != everyone && !slices.Contains(arrived, c) {
			t.Errorf("%s was never sent", c.place)
		}
	}
	p.plantRefusals()
	testserver.Eventually(t, "the last failure has alerted", func() bool { return strings.Contains(receiver.alerts.String(), `"digest"`) })

	addresses := survey(admin)
	for _, v := range visitors {
		v.act(admin)
		if unread := v.crawl(addresses); v == admin && len(unread) > 0 {
			t.Errorf("even an admin could not read %v", unread)
		}
		for _, c := range canaries.canaries {
			if !v.seen[c.place] && (c.audience == everyone && v.lists || c.audience == editors && v.edits) {
				t.Errorf("%s cannot read %s", v.role, c.place)
			}
		}
	}

	for where, text := range map[string]string{"an alert": receiver.alerts.String(), "the process log": processLog.String()} {
		for _, c := range canaries.foundIn(text) {
			t.Errorf("%s is in %s", c.place, where)
		}
	}
	for table, text := range database(admin) {
		for _, c := range canaries.foundIn(text) {
			if c.audience == nobody {
				t.Errorf("%s is not sealed in %s", c.place, table)
			}
		}
	}
}

// everyRole signs in a user of each built-in role, and one who may do everything but edit jobs.
func everyRole(t *testing.T, p *portaltest.Portal, canaries *flock) map[string]*visitor {
	allButEdit := slices.DeleteFunc(slices.Clone(rbac.Permissions()), func(permission rbac.Permission) bool { return permission == rbac.JobEdit })
	p.Must(p.Access.CreateRole(p.As("dana"), rbac.Role{Name: "auditor", Permissions: allButEdit}))
	roles, err := p.Access.Roles(t.Context())
	p.Must(err)
	visitors := map[string]*visitor{}
	for _, role := range roles {
		visitors[role.Name] = newVisitor(t, p, canaries, role)
	}
	return visitors
}

func (p planter) awaitOutcomes() {
	p.t.Helper()
	testserver.Eventually(p.t, "every execution has finished", func() bool {
		return !slices.ContainsFunc(p.list("/executions?limit=1000"), func(execution object) bool { return execution["finished_at"] == nil })
	})
}
