//go:build integration

package browsertest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/alert"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
)

// addGoneNode stores what a process left behind that was last heard from a minute ago.
func addGoneNode(p *portaltest.Portal, id, name string, stopped bool) {
	seen := p.Scheduler.Now().UnixMilli() - 60_000
	p.Must(p.Stores.DB.Table("belfry_nodes").Create(map[string]any{
		"id": id, "name": name, "version": "devel", "read_only": false, "abilities": "{}", "handlers": "[]", "troubles": "[]",
		"started_at": seen - 1, "seen_at": seen, "lease_until": 0, "leaving": stopped, "drained": false,
		"running": 0, "waiting": 0, "concurrency": 1, "manual_runs": 1,
	}).Error)
}

func TestTheOverviewShowsLostNodesAndFailingChannels(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	addGoneNode(p, "restarted", "node-1", true)
	addGoneNode(p, "crashed and restarted", "node-1", false)
	addGoneNode(p, "stopped", "node-2", true)
	b := visit(t, p, rbac.Admin)
	b.open("/")
	b.see("Nothing is wrong")

	addGoneNode(p, "lost", "node-3", false)
	b.see("The node “node-3” is lost")
	b.seeNo("Nothing is wrong")
	receiver := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(receiver.Close)
	_, err := p.Alerts.CreateChannel(p.As("dana"), alert.Definition{
		Settings: alert.Settings{Name: "on call", Kind: alert.Webhook, AllJobs: true}, URL: receiver.URL,
	})
	p.Must(err)
	p.Run(p.AddJob("breaks", "demo.fail", nil).ID)
	b.see("The alert channel “on call” is failing")
	b.audit("overview-warnings")

	b.click("See the nodes")
	b.see("node-2")
	b.until("only the live and the lost node have cards", `() => document.querySelectorAll("#nodes .card").length === 2`)
	b.audit("nodes-gone")
}

func TestAStuckJobAndTheTimeThatItSkipped(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	j := p.AddJob("sync", "demo.log", params.Values{"lines": 100000, "per_second": 1}, func(d *scheduler.Definition) {
		d.Schedule = schedule.Spec{Kind: schedule.Cron, Cron: "* * * * * *"}
	})
	_, err := p.Scheduler.EnableJob(p.As("dana"), j.ID)
	p.Must(err)
	b := visit(t, p, rbac.Operator)
	b.open("/")
	b.see("Its due times are being skipped")
	b.seeNo("Nothing is wrong")
	b.audit("overview-stuck")
	_, err = p.Scheduler.DisableJob(p.As("dana"), j.ID, scheduler.Pause{})
	p.Must(err)
	history, err := p.Scheduler.Executions(t.Context(), scheduler.ExecutionFilter{JobID: j.ID, Status: scheduler.Skipped})
	p.Must(err)
	skipped := history.Items[0]
	b.open("/executions/" + skipped.BlockerID.String())
	b.click("Cancel the run")
	b.confirm("will not be retried", "Cancel the run")
	b.see("Cancelled before it could finish")

	b.open("/executions/" + skipped.ID.String())
	b.click("Pick one of these times")
	b.click("Run it for that time")
	b.see("Running on node-1")
	b.eval(`() => history.back()`)
	b.see("operator has since run it for")
	b.audit("why-run-later")
	b.click("Run it again for that time")
	b.see("Running it again repeats that work")
}

func TestTheRolesTableKeepsItsLabelsBesideManyRoles(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	for i := range 12 {
		p.Must(p.Access.CreateRole(p.As("dana"), rbac.Role{Name: fmt.Sprintf("payments team %02d", i)}))
	}
	b := visit(t, p, rbac.Admin)
	b.open("/roles")
	b.until("a label shows at the table's far end", `() => {
		const frame = document.querySelector("#roles table").parentElement;
		frame.scrollLeft = frame.scrollWidth;
		const label = frame.querySelector("tbody th");
		const { left, top } = label.getBoundingClientRect();
		return frame.scrollLeft > 0 && document.elementFromPoint(left + 20, top + 10) === label;
	}`)
	b.audit("roles-many")
}

func TestFromAJobsVersionsToItsAuditTrail(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	j := p.AddJob("report", "demo.log", nil)
	edit := func(retries int) {
		j.MaxRetries, j.Takeover, j.Params["lines"] = retries, false, 5
		j.Schedule = schedule.Spec{Kind: schedule.Cron, Cron: "0 9 * * *", Zone: "Asia/Shanghai"}
		_, err := p.Scheduler.UpdateJob(p.As("dana"), j.ID, 0, j.Definition)
		p.Must(err)
	}
	edit(1)
	p.Run(j.ID)
	b := visit(t, p, rbac.Admin)
	b.expectErrors("status of 409")
	b.open("/jobs/" + j.ID.String() + "/versions")
	edit(2)
	b.click("Restore v1")
	b.see("nothing was restored")
	b.see("Restore v2")
	b.audit("versions-stale")
	b.eval(`() => document.querySelector(".tabs a:last-child").click()`)
	b.see("Changed: Retries")
	b.audit("audit-of-a-job")
}
