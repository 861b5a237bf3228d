package handlers_test

import (
	"net/http"
	"testing"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
)

func TestHistoryIsFilteredAndClearedByGroup(t *testing.T) {
	t.Parallel()
	p := portaltest.Start(t, portaltest.Options{})
	admin := signedIn(t, p, rbac.Admin)
	in := func(group string) func(*scheduler.Definition) {
		return func(d *scheduler.Definition) { d.Group = group }
	}
	payout := p.AddJob("payout", "demo.noop", nil, in("pay"))
	p.Run(payout.ID)
	admin.get("/executions").says("payout").omits("Any group")

	p.Run(p.AddJob("campaign", "demo.noop", nil, in("growth")).ID)
	admin.get("/executions").says("Any group", "payout", "campaign")
	admin.get("/executions?group=PAY").says("payout").omits("campaign")
	admin.get("/executions.csv?group=pay").says("payout").omits("campaign")
	admin.get("/executions?group=nobody").says("No execution matches")
	admin.get("/executions.csv?group=pay&job_id=" + payout.ID.String()).says("payout")
	admin.get("/executions.csv?group=growth&job_id="+payout.ID.String()).is(http.StatusOK).omits("payout", "campaign")

	p.AddJob("payout", "demo.noop", nil, in("other"))
	admin.get("/executions?q=payout").says("Which job?")
	admin.get("/executions?q=payout&group=pay").says("Download CSV").omits("Which job?")
	admin.get("/executions?q=payout&group=growth").says("No execution matches").omits("Which job?")

	admin.get("/executions/clear?group=growth").says("1 finished execution will be deleted", "growth")
	admin.post("/executions/clear?group=nobody", nil)
	admin.post("/executions/clear?group=growth", nil)
	admin.get("/executions").says("payout").omits("campaign")
}
