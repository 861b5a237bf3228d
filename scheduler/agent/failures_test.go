package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/harness/modeltest"
	"github.com/belfry/belfry/scheduler/agent"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
)

type payParams struct {
	Account string `json:"account" masked:"true"`
}

func TestAnAgentReadsFailuresAsSomeoneWhoCannotEdit(t *testing.T) {
	n := start(t, job.NewHandler("shop.pay", "Pay", func(_ context.Context, p payParams) error { return errors.New("the bank refused " + p.Account) }))
	pay := jobOf("payout", "")
	pay.Group, pay.Handler, pay.Params = "Billing", "shop.pay", params.Values{"account": "DE02120300000000202051"}
	payID := n.addJob(pay).ID
	n.outcome(n.begin(payID))
	last := n.outcome(n.begin(payID))
	holds(t, last.Error, "DE0212")
	fine := jobOf("fine", "")
	fine.Handler, fine.Params = "shop.close", nil
	n.outcome(n.begin(n.addJob(fine).ID))

	call := func(arguments string) modeltest.Call {
		return modeltest.Call{Name: "belfry_failures", Arguments: arguments}
	}
	model := modeltest.Start(t, modeltest.CallTools(call("{}"), call(`{"hours":1,"group":"billing"}`), call(`{"group":"default"}`)), modeltest.Answer("One job failed."))
	a := n.addAgent("a", model, func(d *agent.Definition) { d.Tools, d.Roles = []string{agent.FailuresKey}, []string{"support"} })
	summary := n.addJob(jobOf("summary", "a")).ID
	got := n.outcome(n.begin(summary))
	holds(t, got.Result, "One job failed.")
	told := model.Requests()[1].Messages[2:]
	for _, message := range told[:2] {
		holds(t, string(message.Content), `"failed_executions":2,"missed_due_times":0,"jobs":[{"group":"Billing","name":"payout","status":"FAILED","count":2,`,
			`"last_execution_id":"`+last.ID.String()+`","last_error":"the bank refused `+params.Mask+`","latest_status_of_job":"FAILED"}]}`)
	}
	holds(t, string(told[2].Content), `"failed_executions":0,"missed_due_times":0,"jobs":[]}`)
	if log := n.log(got.ID); strings.Contains(log, "DE0212") {
		t.Errorf("the log shows a masked param:\n%s", log)
	}

	n.must(n.stores.DB.Exec("DELETE FROM belfry_policies WHERE subject = 'role:support' AND object = ?", agent.SeeExecutions).Error)
	holds(t, n.outcome(n.begin(summary)).Error, `the role "support", which may bind it, may not see executions`)
	n.refused(problem.Invalid, `roles: the role "support" may not see executions`)(n.agents.Update(n.ctx, a.ID, 0, a.Definition))
}

func TestABadNightFitsInOneAnswer(t *testing.T) {
	n := start(t)
	ago := func(d time.Duration) int64 { return n.Now().Add(-d).UnixMilli() }
	rows := []store.Execution{
		{ID: 1, JobID: 1, JobName: "too old", Status: store.Failed, DueCount: 1, ListedAt: ago(25 * time.Hour)},
		{ID: 2, JobID: 2, JobName: "outage", Status: store.Missed, DueCount: 30, ListedAt: ago(30 * time.Hour), LastScheduledAt: ago(time.Minute)},
	}
	for id := store.ID(3); id < 153; id++ {
		rows = append(rows, store.Execution{
			ID: id, JobID: id, JobName: fmt.Sprint("job ", id), Status: store.Failed, DueCount: 1, ListedAt: ago(time.Hour), Summary: strings.Repeat("<", 200),
		})
	}
	for i := range rows {
		rows[i].Params, rows[i].Trigger, rows[i].ScheduledAt = "{}", job.TriggerSchedule, rows[i].ListedAt
	}
	n.must(store.New(n.stores).Session(n.ctx).AddExecutions(rows))

	model := modeltest.Start(t, modeltest.CallTools(modeltest.Call{Name: "belfry_failures"}), modeltest.Answer("Bad."))
	n.addAgent("a", model, func(d *agent.Definition) { d.Tools = []string{agent.FailuresKey} })
	holds(t, n.outcome(n.begin(n.addJob(jobOf("summary", "a")).ID)).Result, "Bad.")
	var report struct {
		Failed   int `json:"failed_executions"`
		Missed   int `json:"missed_due_times"`
		Unlisted int `json:"jobs_not_listed"`
		Jobs     []struct{ Name, Status string }
	}
	n.must(json.Unmarshal([]byte(model.Requests()[1].Messages[2].Content), &report))
	if report.Failed != 150 || report.Missed != 30 || report.Unlisted == 0 || len(report.Jobs)+report.Unlisted != 151 || report.Jobs[0].Name != "outage" {
		t.Errorf("got %+v", report)
	}
}
