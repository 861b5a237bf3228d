//go:build integration

package browsertest

import (
	"fmt"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/schedule"
)

func TestAPileUpOnTheTimelineIsMendedWithJitter(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	inHours := func(hours int) string {
		return fmt.Sprintf("11 %d * * *", time.Now().UTC().Add(time.Duration(hours)*time.Hour).Hour())
	}
	add := func(name, expression string) scheduler.Job {
		j := p.AddJob(name, "demo.noop", nil, func(d *scheduler.Definition) {
			d.Group, d.Schedule = "reports", schedule.Spec{Kind: schedule.Cron, Cron: expression}
		})
		_, err := p.Scheduler.EnableJob(p.As("dana"), j.ID)
		p.Must(err)
		return j
	}
	add("Ledger", inHours(6))
	add("Stock", inHours(6))
	sales := add("Sales", inHours(6))
	add("Alone", inHours(12))
	_, err := p.Scheduler.CreateFreeze(p.As("dana"), scheduler.FreezeDefinition{
		Groups: []string{"reports"}, From: time.Now().Add(10 * time.Hour), Until: time.Now().Add(14 * time.Hour), Reason: "release",
	})
	p.Must(err)

	b := visit(t, p, rbac.Editor)
	b.open("/jobs")
	b.click("Timeline")
	b.see("Runs pile up: as many as 3 at once")
	b.see("1 due time · 1 frozen")
	b.audit("timeline")
	b.eval(`() => document.querySelector("#timeline .notice a").click()`)
	b.see("Show all")
	b.seeNo("Alone")
	b.choose("Period", "The coming week")
	b.see("7 due times · 1 frozen")
	b.resize(375, 800)
	b.audit("timeline-narrow")
	b.resize(1280, 900)

	b.open(at("/jobs/%s/edit", sales.ID))
	b.audit("more-options-closed")
	b.click("More options None set")
	b.fill("Jitter", "soon")
	b.expectErrors("status of 422")
	b.click("Save")
	b.seeFocus("Jitter")
	b.fill("Jitter", "30d")
	b.fill("Deadline", "2h")
	b.audit("more-options-open")
	b.click("Save")
	b.see("2h after each due time")
	b.click("Edit")
	b.see("Deadline: 2h")
	b.open("/jobs/timeline?group=reports")
	b.see("No runs pile up")
}
