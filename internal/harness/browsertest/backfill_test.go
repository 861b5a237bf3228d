//go:build integration

package browsertest

import (
	"testing"
	"time"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
)

func nightly(d *scheduler.Definition) {
	d.Schedule = schedule.Spec{Kind: schedule.Cron, Cron: "0 2 * * *", Zone: "UTC"}
}

// backfilling starts a backfill that does not end by itself.
func (c *cluster) backfilling() scheduler.Backfill {
	from := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	b, err := c.Scheduler.StartBackfill(c.As("dana"), c.slowJob(nightly).ID, scheduler.BackfillRequest{From: from, To: from.AddDate(0, 1, 0), Parallel: 1}, nil)
	c.Must(err)
	return b
}

func (b *tab) setFilter(name, value string) {
	b.t.Helper()
	b.eval(`(name, value) => {
		const input = document.getElementById("filter-" + name);
		input.value = value;
		input.dispatchEvent(new Event("input", { bubbles: true }));
	}`, name, value)
}

func TestAPeriodIsPreviewedAndBackfilled(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	j := p.AddJob("nightly close", "demo.fail", nil, nightly)
	b := visit(t, p, rbac.Operator)
	b.open("/jobs/" + j.ID.String() + "/backfill")
	b.see("Choose a period")
	b.setFilter("from", "2020-03-01")
	b.setFilter("to", "2020-02-01")
	b.see("must be later than the start")
	b.setFilter("to", "2020-05-31")
	b.see("92 due times would run")
	b.audit("backfill-preview")
	b.click("Start the backfill")
	b.until("the question is asked", `() => document.getElementById("confirm").open`)
	b.eval(`() => document.getElementById("confirm-yes").click()`)
	b.see("0 succeeded, 92 failed")
	b.audit("backfills")
	b.click("See what failed")
	b.see("For 2020-05-31")
	b.audit("backfill-failures")
}

func TestAQueueIsChosenInTheFormAndShowsWhatWaits(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	j := p.AddJob("nightly close", "demo.progress", params.Values{"duration": "1h"}, nightly)
	b := visit(t, p, rbac.Editor)
	b.open("/jobs/" + j.ID.String() + "/edit")
	b.seeNo("Most that may wait")
	b.choose("If still running", "Queue the next one")
	b.fill("Most that may wait", "2")
	b.audit("queue-form")
	b.click("Save")
	b.see("Up to 2 may wait")
	from := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	_, err := p.Scheduler.StartBackfill(p.As("dana"), j.ID, scheduler.BackfillRequest{From: from, To: from.AddDate(0, 1, 0), Parallel: 1}, nil)
	p.Must(err)
	b.see("It has reached")
	for range 4 {
		p.Begin(j.ID)
	}
	b.see("runs are waiting their turn")
	b.see("The queue was full")
	b.audit("queue-job")
}
