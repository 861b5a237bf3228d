//go:build integration

package browsertest

import (
	"testing"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler/transfer"
)

func TestAJobNamesItsFileAndShowsAnEditSince(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	j := p.AddJob("report", "demo.noop", nil)
	file := "version: 2\njobs: [{name: report, handler: demo.noop, schedule: {kind: cron, cron: 0 9 1 1 *}, enabled: false}]"
	_, err := p.Scheduler.EnableJob(p.As("ci"), j.ID)
	p.Must(err)
	_, err = transfer.Sync(p.As("ci"), p.Scheduler, transfer.SyncRequest{Groups: []string{j.Group}, Files: []transfer.File{{Name: "jobs/reports.yaml", Content: file}}})
	p.Must(err)
	b := visit(t, p, rbac.Editor)
	page := "/jobs/" + j.ID.String()
	b.open(page)
	b.see("jobs/reports.yaml")
	b.seeNo("has been changed since")

	b.open(page + "/edit")
	b.fill("Retries", "3")
	b.click("Save")
	b.see("This job has been changed since it came from jobs/reports.yaml")
	b.audit("job-from-a-file")
	b.click("See what changed")
	b.see("its file has it disabled")

	b.eval(`() => { document.cookie = "belfry_theme=dark; path=/"; document.cookie = "belfry_language=zh; path=/" }`)
	b.resize(375, 800)
	b.open(page)
	b.see("它的文件将其设为停用")
	b.see("来自文件")
	b.audit("job-from-a-file-narrow-dark-zh")
}
