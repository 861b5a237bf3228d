//go:build integration

package browsertest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/executor"
	"github.com/belfry/belfry/scheduler/schedule"
)

func TestAJobRunsOnAnExecutorAndItsFailureNamesItsOwner(t *testing.T) {
	const token = "the-executors'-token"
	p := portaltest.Start(t, portaltest.Options{BasePath: "/ops", Executors: executor.Settings{Token: token, Networks: []string{"127.0.0.1"}}})
	tell := func(call, body string) {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/ops/xxl-job-admin/api/"+call, strings.NewReader(body))
		request.Header.Set("XXL-JOB-ACCESS-TOKEN", token)
		p.ServeHTTP(httptest.NewRecorder(), request)
	}
	failing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var run struct{ LogID int64 }
		if json.NewDecoder(r.Body).Decode(&run) == nil && r.URL.Path == "/run" {
			tell("callback", fmt.Sprintf(`[{"logId": %d, "handleCode": 500, "handleMsg": "the ledger is locked"}]`, run.LogID))
		}
		fmt.Fprint(w, `{"code": 200, "content": {"toLineNum": 1, "logContent": "opening the ledger\n"}}`)
	}))
	defer failing.Close()
	for _, app := range []string{"billing", "<b>reports</b>"} {
		tell("registry", fmt.Sprintf(`{"registryGroup": "EXECUTOR", "registryKey": %q, "registryValue": %q}`, app, failing.URL))
	}

	b := visit(t, p, rbac.Admin)
	b.open("/jobs/new?handler=xxl.executor")
	b.fill("Name", "Settle")
	b.fill("App", "billing")
	b.fill("Executor's handler", "settleHandler")
	b.click("More options None set")
	b.fill("Owner", "Li Lei, #payments")
	b.audit("job-form-executor")
	b.click("Create job")
	b.see("Owner: Li Lei, #payments")

	jobs, err := p.Scheduler.Jobs(t.Context(), scheduler.JobFilter{Search: "Settle"})
	must(t, err)
	manual := jobs.Items[0].Definition
	manual.Schedule = schedule.Spec{Kind: schedule.Manual}
	_, err = p.Scheduler.UpdateJob(p.As("dana"), jobs.Items[0].ID, 0, manual)
	must(t, err)
	_, err = p.Scheduler.EnableJob(p.As("dana"), jobs.Items[0].ID) // The overview passes over a disabled job.
	must(t, err)
	failed := p.Run(jobs.Items[0].ID)
	b.open("/jobs/" + failed.JobID.String())
	b.audit("job-owner")
	b.open("/executions/" + failed.ID.String())
	for _, text := range []string{"the ledger is locked", "opening the ledger", "Li Lei, #payments"} {
		b.see(text)
	}
	b.audit("execution-executor")
	b.open("/")
	b.see("Owner: Li Lei, #payments")

	b.click("Nodes")
	for _, text := range []string{"<b>reports</b>", failing.URL, "settleHandler", "0 running"} {
		b.see(text)
	}
	b.seeNo(token)
	b.audit("nodes-executors")
	b.open("/secrets/new")
	b.see("billing")
}
