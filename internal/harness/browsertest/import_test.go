//go:build integration

package browsertest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-rod/rod"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/scheduler"
)

func (b *tab) upload(label, content string) {
	b.t.Helper()
	path := filepath.Join(b.t.TempDir(), "jobs.csv")
	must(b.t, os.WriteFile(path, []byte(content), 0o600))
	b.withNamed("input", label, func(input *rod.Element) error { return input.SetFiles([]string{path}) })
}

func TestImportingThroughAlternateNodes(t *testing.T) {
	first := portaltest.Start(t, portaltest.Options{})
	nodes := []*portaltest.Portal{first, portaltest.Start(t, portaltest.Options{Stores: first.Stores, Node: "node-2"})}
	var posts atomic.Int64
	balancer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			posts.Add(1)
		}
		nodes[posts.Load()%2].Server.ServeHTTP(w, r)
	}))
	t.Cleanup(balancer.Close)
	first.AddUser("erin", "editor")
	stored := first.AddJob("Stock count", "demo.noop", nil)
	first.AddJob("Old stock count", "demo.noop", nil)
	var file strings.Builder
	file.WriteString("job_name,invoke_target,cron_expression,misfire_policy,remark,create_by\n" +
		"Stock count,demo.noop,0 0 6 ? * 2,3,\xc5\xcc\xb5\xe3,mei\n" +
		"Close the books,ledger.close,0 0 22 L * ?,1,\n" +
		"<b>Broken</b>,demo.noop,0 0 25 * * ?,3,\n")
	for i := range 100 {
		fmt.Fprintf(&file, "Report %d,demo.noop,0 0 4 1 1 ?,3,\n", i)
	}

	b := newTab(t, balancer.URL)
	b.open("/jobs")
	b.signIn("erin", portaltest.Password)
	b.click("Import")
	b.click("Show the plan")
	b.see("Choose a file to import")
	b.upload("File", file.String())
	b.choose("Format", "ruoyi")
	b.fill("Time zone", "Asia/Shanghai")
	b.click("Show the plan")
	b.see("Line 2: the file is not UTF-8 text")
	b.choose("Encoding", "gb18030")
	b.click("Show the plan")
	b.see("盘点")
	b.see("At 06:00 every Monday")
	b.see("<b>Broken</b>")
	b.see("in this many rows: create_by (1)")
	b.see("1 job of these groups is not in the file")
	b.see("Old stock count")
	b.until("the request has ended", `() => !document.querySelector(".htmx-request") && !document.getAnimations().length`)
	b.audit("import-plan")
	b.resize(375, 800)
	b.audit("import-plan-narrow")
	b.resize(1360, 860)

	b.choose("ledger.close", "demo.noop")
	b.click("Update the plan")
	b.see("it runs demo.noop in place of ledger.close")
	b.click("Leave out line 5")
	b.click("Next page")
	b.see("Left out on other pages: 1.")
	b.click("Apply the plan")
	b.see("1 entry is blocked")

	b.click("Leave out all that are blocked")
	stored.Description = "edited meanwhile"
	_, err := first.Scheduler.UpdateJob(first.As("dana"), stored.ID, 0, stored.Definition)
	must(t, err)
	b.click("Apply the plan")
	b.see("look at the plan again")
	b.see("edited meanwhile")
	b.click("Apply the plan")
	b.see("100 created, 1 updated, 0 unchanged, 2 left out")
	if n, err := first.Scheduler.CountJobs(t.Context(), scheduler.JobFilter{Group: "default", State: scheduler.StateDisabled}); n != 102 {
		t.Fatalf("%d jobs, %v", n, err)
	}

	b.open("/jobs")
	b.click("Select Close the books")
	b.audit("jobs-export")
	exported := b.eval(`async () => {
		const form = document.getElementById("export");
		return (await fetch(form.action + "?" + new URLSearchParams(new FormData(form)))).text();
	}`)
	if strings.Count(exported, "- name:") != 1 || !strings.Contains(exported, "- name: Close the books\n") {
		t.Fatal(exported)
	}
}

func TestACrontabsMissingCommandsAreOneBlock(t *testing.T) {
	b := visit(t, portaltest.Start(t, portaltest.Options{}), "editor")
	b.open("/")
	b.click("Import a crontab")
	b.seeValue("Format", "crontab")
	b.upload("File", "0 1 * * * /bin/backup db\n0 2 * * * /bin/rotate\n0 3 * * * /bin/rotate\n")
	b.fill("Group", "nightly")
	b.click("Show the plan")
	b.see("nightly · command.backup")
	b.see("The lines to add to the config file")
	b.see("0 1 * * * /bin/backup db")
	lines := b.eval(`() => [...document.querySelectorAll("#import-result pre")].map((block) => block.textContent).join("")`)
	for _, key := range []string{"commands:\n", " backup:\n", " rotate:\n"} {
		if strings.Count(lines, key) != 1 {
			t.Errorf("want %q once in:\n%s", key, lines)
		}
	}
	b.audit("import-crontab")
}

func TestThePlanShowsWhichJobsXXLJobRuns(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	server := httptest.NewServer(p.Server)
	t.Cleanup(server.Close)
	p.AddUser("erin", "editor")
	b := newTab(t, server.URL)
	b.open("/jobs/import")
	b.signIn("erin", portaltest.Password)
	b.choose("Format", "xxl-job")
	b.fill("Time zone", "Asia/Shanghai")
	for status, words := range []string{"Stopped in the old scheduler", "Switched on in the old scheduler"} {
		b.upload("File", fmt.Sprintf("job_desc,executor_handler,job_cron,trigger_status\nSettle,demo.noop,0 0 2 * * ?,%d\n", status))
		b.click("Show the plan")
		b.see(words)
	}
}
