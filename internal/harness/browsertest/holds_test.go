//go:build integration

package browsertest

import (
	"testing"
	"time"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/schedule"
)

func (c *cluster) pool() scheduler.Pool {
	pool, err := c.Scheduler.CreatePool(c.As("dana"), scheduler.PoolDefinition{Name: c.name("pool"), Limit: 2})
	c.Must(err)
	return pool
}

// freeze is of a group that has no job, so that it holds up no other test's.
func (c *cluster) freeze(beginsIn time.Duration) scheduler.Freeze {
	from := time.Now().Add(beginsIn - time.Minute)
	f, err := c.Scheduler.CreateFreeze(c.As("dana"), scheduler.FreezeDefinition{Groups: []string{c.name("group")}, From: from, Until: from.Add(time.Hour), Reason: "release"})
	c.Must(err)
	return f
}

func TestAPoolIsMadeChosenAndWaitedFor(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	b := visit(t, p, rbac.Admin)
	b.open("/pools")
	b.click("New pool")
	b.fill("Name", "warehouse")
	b.audit("pool-form")
	b.click("Create pool")
	b.see("No job uses it yet")

	p.Begin(p.AddJob("Load", "demo.progress", map[string]any{"duration": "1h"}, func(d *scheduler.Definition) { d.Pool = "warehouse" }).ID)
	b.open("/jobs/new?handler=demo.noop")
	b.fill("Name", "Report")
	b.eval(`() => document.querySelector("#more-options summary").click()`)
	b.choose("Pool", "warehouse (1 at once)")
	b.click("Create job")
	b.click("Run now")
	b.see("It is waiting for a place in the pool “warehouse”, which is running 1 of 1.")
	b.audit("execution-waiting")
	b.click("See the pool")
	b.see("Places taken: 1 of 1. Waiting: 1.")
	b.until("the jobs' names show whole", `() => {
		const names = [...document.querySelectorAll("tbody a .font-medium")];
		return names.length === 2 && names.every((name) => name.scrollWidth <= name.clientWidth);
	}`)
	b.audit("pool")
	b.click("Edit…")
	b.fill("Limit", "2")
	b.click("Save")
	b.see("Places taken: 1 of 2. Waiting: 0.")
	b.openSetting("Pools")
	b.audit("pools")
}

func TestAFreezeHasABannerAndEveryRunByHandAsksFirst(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	j := p.AddJob("Invoices", "demo.log", nil, func(d *scheduler.Definition) { d.Group = "billing" })
	_, err := p.Scheduler.EnableJob(p.As("dana"), j.ID)
	p.Must(err)
	b := visit(t, p, rbac.Operator)
	b.open("/freezes")
	b.click("New freeze")
	b.until("an untouched date has the border of any other field", `() => {
		const border = (name) => getComputedStyle(document.querySelector("#freeze-form").elements[name]).borderColor;
		document.activeElement.blur();
		return border("until") === border("reason");
	}`)
	b.click("billing")
	b.fill("Until", time.Now().AddDate(0, 0, 3).Format("2006-01-02T15:04"))
	b.fill("Reason", "Release 4.2")
	b.audit("freeze-form")
	b.click("Freeze")
	b.see("gave the reason “Release 4.2”")
	b.audit("freezes")

	b.open("/jobs")
	b.see("gave the reason “Release 4.2”")
	b.audit("jobs-frozen")
	once := p.AddJob("Cut-over", "demo.noop", nil, func(d *scheduler.Definition) {
		d.Group, d.Schedule = "billing", schedule.Spec{Kind: schedule.Once, At: time.Now().Add(time.Hour).Truncate(time.Second)}
	})
	_, err = p.Scheduler.EnableJob(p.As("dana"), once.ID)
	p.Must(err)
	b.open(at("/jobs/%s/why?at=%s", once.ID, once.Schedule.At.UTC().Format("2006-01-02T15:04:05")))
	b.see("so it will run when that ends")
	b.open("/jobs/" + j.ID.String())
	b.see("It is frozen until")
	b.click("Run now")
	b.see("Run it in spite of the freeze?")
	b.audit("run-in-freeze")
	b.click("Run it all the same")
	b.see("Succeeded in")
	b.click("Run again")
	b.click("Run it all the same")
	b.until("there are two runs", `async (address) => (await (`+fetchPage+`)(address)).querySelectorAll("tbody tr").length === 2`, "/executions?job_id="+j.ID.String())

	b.click("See the freezes")
	b.click("More actions")
	b.click("End now")
	b.eval(`() => document.getElementById("confirm-yes").click()`)
	b.see("The freeze has ended.")
	b.seeNo("Frozen until")
}
