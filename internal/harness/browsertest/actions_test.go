//go:build integration

package browsertest

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"

	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/schedule"
)

func TestAWholeGroupIsDeletedAndBroughtBack(t *testing.T) {
	c := startCluster(t)
	inShop := in("shop", schedule.Spec{Kind: schedule.Manual})
	for i := range 55 {
		c.AddJob(fmt.Sprintf("shard %02d", i), "demo.noop", nil, inShop)
	}
	b := c.visit(rbac.Editor)
	b.open("/jobs?group=shop&state=disabled")
	b.click("Select shard 01")
	b.click("shard 00")
	b.click("Enable")
	b.see("is enabled")
	must(t, b.page.NavigateBack())
	b.see("54 jobs")
	b.seeNo("Selected:")

	b.choose("State", "")
	b.click("Select all")
	b.click("All 55 that match")
	b.see("Selected: 55")
	b.audit("all-selected")
	b.click("Delete")
	b.see("Delete 55 jobs")
	b.audit("bulk-delete")
	late := c.job(inShop)
	b.click("Delete")
	b.see("55 jobs are deleted.")
	b.see(late.Name)

	c.deleted(late)
	b.open("/jobs")
	b.choose("Group", "shop (deleted)")
	b.click("See the deleted jobs")
	c.AddJob("shard 00", "demo.noop", nil, inShop)
	b.click("Select all")
	b.click("All 56 that match")
	b.eval(`() => document.querySelector('#selection [hx-get="/jobs/undelete"]').click()`)
	b.see("Undelete 56 jobs")
	b.click("Undelete")
	b.see("Only 55 of 56 jobs could be undeleted. shard 00: Name: is taken")
	b.click("Undelete")
	b.seeFocus("Name")
	b.fill("Name", "shard 00, the first")
	b.click("Undelete")
	b.see("“shard 00, the first” is back")
}

func TestTypedInputSurvivesSlipsAndOutages(t *testing.T) {
	c := startCluster(t)
	j := c.job(func(d *scheduler.Definition) { d.Misfire = scheduler.Skip })
	b := c.visit(rbac.Admin)
	b.open(at("/jobs/%s/edit", j.ID))
	b.choose("Handler", "billing.invoices")
	b.fill("API key", "typed only once")
	b.choose("Handler", "demo.log")
	b.seeNo("API key")
	b.choose("Handler", "billing.invoices")
	b.seeValue("API key", "typed only once")
	b.click("Once")
	b.seeValue("If missed", "")

	c.down.Store(true)
	b.fill("Date and time", "2090-01-01T09:00")
	b.see("Belfry is not answering")
	b.click("Save")
	b.see("nothing was saved")
	b.audit("unanswered-save")
	c.down.Store(false)
	b.seeNo("Belfry is not answering")
	b.click("Save")
	b.see("is saved")
	if saved, err := c.Scheduler.Job(t.Context(), j.ID); err != nil || saved.Misfire != scheduler.FireOnce || b.warnings.Load() != 0 {
		t.Errorf("its policy is %s, after %d warnings (%v)", saved.Misfire, b.warnings.Load(), err)
	}

	b.click("More actions")
	b.click("Change the pause…")
	b.fill("Reason", "half a thought")
	b.press(input.Escape)
	b.click("Back")
	b.seeValue("Reason", "half a thought")
	b.click("Cancel")
	b.click("Edit")
	b.fill("Name", "another")
	b.click("Jobs")
	b.seeAt("/jobs")
	if b.warnings.Load() != 1 {
		t.Errorf("leaving the form warned %d times", b.warnings.Load())
	}

	b.open(at("/executions?job_id=%s", j.ID))
	b.choose("Status", "Failed")
	b.fill("To", "2090-01-01")
	b.fill("To: time of day", "09:30")
	b.audit("period")
	b.click("Show every job")
	b.seeAt("/executions?status=FAILED&to=2090-01-01T09%3A30")
	b.seeValue("To: time of day", "09:30")
	b.resize(375, 740)
	b.audit("period-narrow")
}

func TestAFileThatWasCorrectedOnDiskIsAskedForAgain(t *testing.T) {
	b := startCluster(t).visit(rbac.Editor)
	path := filepath.Join(t.TempDir(), "jobs.yaml")
	choose := func() {
		b.withNamed("input", "File", func(input *rod.Element) error { return input.SetFiles([]string{path}) })
		b.click("Show the plan")
	}
	must(t, os.WriteFile(path, []byte("version: 2\njobs: [{name: first, handler: demo.noop, schedule: {kind: manual}}]"), 0o600))
	b.open("/jobs/import")
	choose()
	b.see("first")
	must(t, os.WriteFile(path, []byte("version: 2\njobs: [{name: corrected, handler: demo.noop, schedule: {kind: manual}}]"), 0o600))
	must(t, os.Chtimes(path, time.Time{}, time.Now().Add(time.Minute)))
	b.click("Show the plan")
	b.see("Choose it again")
	b.seeNo("not answer")
	choose()
	b.see("corrected")
}
