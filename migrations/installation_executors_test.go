package migrations_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler/executor"
	"github.com/belfry/belfry/scheduler/params"
)

const executorToken = "the-token-of-the-executors"

// startExecutor gives the address of an executor of xxl-job 2.3 that is always busy, and calls onRun for each run that it is sent.
func startExecutor(t *testing.T, onRun func()) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := `{"code": 200}`
		switch r.URL.Path {
		case "/run":
			onRun()
		case "/idleBeat":
			reply = `{"code": 500, "msg": "busy"}`
		case "/log":
			reply = `{"code": 200, "content": {"fromLineNum": 1, "toLineNum": 0, "logContent": ""}}`
		}
		_, _ = io.WriteString(w, reply)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func callAsExecutor(t *testing.T, p *portaltest.Portal, call, body string) {
	request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", strings.NewReader(body))
	request.Header.Set("XXL-JOB-ACCESS-TOKEN", executorToken)
	response := httptest.NewRecorder()
	p.Executors.ServeCall(response, request, call)
	same(t, "the answer to "+call, strings.TrimSpace(response.Body.String()), `{"code":200}`)
}

// fillExecutors leaves a run on an executor that has not reported yet.
func fillExecutors(t *testing.T, p *portaltest.Portal) {
	address := startExecutor(t, func() {})
	callAsExecutor(t, p, "registry", fmt.Sprintf(`{"registryGroup": "EXECUTOR", "registryKey": "billing", "registryValue": %q}`, address))
	p.Begin(p.AddJob("settle", executor.Key, params.Values{"app": "billing", "handler": "settleAccounts"}).ID)
	testserver.Eventually(t, "the executor has accepted the run", func() bool {
		return len(got(p.Executors.Executors(t.Context()))(t)[0].Handlers) > 0
	})
}

// moveExecutors gives the stored executor an address of this test, since its old port may be anyone's by now.
func moveExecutors(t *testing.T, opened *stores.Stores) {
	address := startExecutor(t, func() { t.Error("the executor was sent its run again") })
	must(t, opened.DB.Exec("UPDATE belfry_executors SET address = ?", address).Error)
	must(t, opened.DB.Exec("UPDATE belfry_executor_runs SET address = ?", address).Error)
}

func checkExecutors(t *testing.T, p *portaltest.Portal) {
	// A real executor would have kept this id from when it was sent the run.
	var logID int64
	must(t, p.Stores.DB.Raw("SELECT log_id FROM belfry_executor_runs").Scan(&logID).Error)
	callAsExecutor(t, p, "callback", fmt.Sprintf(`[{"logId": %d, "handleCode": 200, "handleMsg": "settled"}]`, logID))
	same(t, "the run's outcome", summaryOf(outcomeOf(t, p, latestExecution(t, p, "settle").ID)), "SUCCESS settled")
}
