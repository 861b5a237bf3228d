package handlers_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/schedule"
)

func TestARunsPageFollowsTheStepsParts(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	admin := signedIn(t, p, "admin")
	root := p.AddJob("root", "demo.noop", nil)
	send := p.AddStep("send", "demo.progress", map[string]any{"duration": "1h"}, schedule.Succeeded, root)
	send.FanOut = scheduler.FanOut{Shards: 37, Parallel: 1}
	_, err := p.Scheduler.UpdateJob(p.As("dana"), send.ID, 0, send.Definition)
	p.Must(err)

	address := "/executions/" + p.Begin(root.ID).ID.String()
	shows := func(text string) {
		testserver.Eventually(t, "the run's page says "+text, func() bool { return strings.Contains(admin.get(address+"/run").body, text) })
	}
	shows("0/37")
	apiOf(p, admin)("POST "+address+"/cancel", "")
	shows("Cancelled before it could finish.")
	admin.get(address + "/resume").is(http.StatusOK).says("Only the parts that failed or were cancelled: 37 of 37")
	admin.get("/jobs/" + send.ID.String()).is(http.StatusOK).omits("If missed")
	admin.get("/jobs/" + root.ID.String()).is(http.StatusOK).says("If missed")
}

func TestTheGridHeadsABackfillsRunsWithTheirDueTimes(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	admin := signedIn(t, p, "admin")
	root := p.AddJob("root", "demo.noop", nil, func(d *scheduler.Definition) {
		d.Schedule = schedule.Spec{Kind: schedule.Cron, Cron: "0 2 * * *", Zone: "UTC"}
	})
	p.AddStep("load", "demo.noop", nil, schedule.Succeeded, root)
	apiOf(p, admin)("POST /jobs/"+root.ID.String()+"/backfill", `{"from": "2020-03-01T00:00:00Z", "to": "2020-03-03T00:00:00Z"}`).is(http.StatusAccepted)
	var runs []scheduler.WorkflowRun
	testserver.Eventually(t, "both runs have begun", func() bool {
		var err error
		runs, err = p.Scheduler.WorkflowRuns(t.Context(), root.ID, 2)
		return err == nil && len(runs) == 2
	})
	admin.get("/executions/"+runs[0].RootID.String()+"/run").says("<span>03-01 02:00</span>", "<span>03-02 02:00</span>")
}

func TestAStepsFormOffersItsOwnWorkflowFirst(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	admin := signedIn(t, p, "admin")
	p.AddJob("another", "demo.noop", nil)
	root := p.AddJob("root", "demo.noop", nil)
	p.AddStep("sibling", "demo.noop", nil, schedule.Succeeded, root)
	step := p.AddStep("step", "demo.noop", nil, schedule.Succeeded, root)
	page := admin.get(fmt.Sprintf("/jobs/%s/edit", step.ID)).is(http.StatusOK).body
	if sibling, another := strings.Index(page, "default / sibling"), strings.Index(page, "default / another"); sibling < 0 || sibling > another {
		t.Errorf("the workflow's job is at %d, and the other at %d", sibling, another)
	}
}
