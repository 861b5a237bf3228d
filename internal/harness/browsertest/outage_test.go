//go:build integration

package browsertest

import (
	"testing"

	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/rbac"
)

func TestADatabaseOutageIsExplainedAndLosesNoTyping(t *testing.T) {
	mysql := testserver.StartMySQL(t)
	dsn, err := mysql.NewDatabase()
	must(t, err)
	p := portaltest.Start(t, portaltest.Options{Stores: testserver.Connect(t, stores.Config{MySQL: dsn, Redis: testserver.StartRedis(t).URL()})})
	watcher, editor := visit(t, p, rbac.Support), visit(t, p, rbac.Editor)
	watcher.open("/jobs")
	editor.open("/jobs/new?handler=demo.noop")
	editor.fill("Name", "Typed before the outage")
	watcher.expectErrors("status of 503")
	editor.expectErrors("status of 503")

	mysql.Stop()
	watcher.see("The database is unreachable")
	watcher.see("prune-history")
	watcher.see("This page was last updated")
	watcher.audit("outage")
	editor.click("Create job")
	editor.see("The database is unavailable")
	watcher.click("Overview")
	watcher.see("Try again")
	watcher.audit("unavailable")

	must(t, mysql.Start())
	testserver.Eventually(t, "the node is back", func() bool { return p.Scheduler.Health().Ready })
	watcher.click("Try again")
	watcher.see("Up next")
	editor.click("Create job")
	editor.see("“Typed before the outage” is created")
}
