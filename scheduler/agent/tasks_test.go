package agent_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/harness/modeltest"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/agent"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
)

func taskOf(agentName string) scheduler.TaskSpec {
	return scheduler.TaskSpec{Handler: agent.HandlerKey, Params: params.Values{"agent": agentName, "input": "Go on."}}
}

func (n *node) enqueue(spec scheduler.TaskSpec) scheduler.ID {
	n.t.Helper()
	tasks, err := n.Enqueue(n.ctx, spec)
	n.must(err)
	return tasks[0].ID
}

func TestATaskObeysItsAgentsRolesAndKeepsItsAgent(t *testing.T) {
	n := start(t)
	model := modeltest.Start(t, modeltest.Answer("Done."))
	private, unused := n.addAgent("private", model), n.addAgent("unused", model)
	editor, forbidden := n.as("editor"), n.refused(problem.Forbidden, "params.agent: your role may not")
	forbidden(n.Enqueue(editor, taskOf("private")))
	done := n.outcome(n.enqueue(taskOf("private")))
	holds(t, done.Result, "Done.")
	forbidden(n.RunAgain(editor, done.ID))

	later := taskOf(" PRIVATE ")
	later.At = n.Now().Add(time.Hour)
	waiting := n.enqueue(later)
	n.must(n.agents.Delete(n.ctx, unused.ID))
	n.refused(problem.Conflict, "the task "+waiting.String()+" uses this agent")(nil, n.agents.Delete(n.ctx, private.ID))
	private.Name = "renamed"
	n.refused(problem.Conflict, "cannot change until the task "+waiting.String())(n.agents.Update(n.ctx, private.ID, 0, private.Definition))
	n.ok(n.Cancel(n.ctx, waiting))
	n.must(n.agents.Delete(n.ctx, private.ID))
}

func TestFailedTasksAreReportedByHandlerAndByWhenTheyFailed(t *testing.T) {
	n := start(t, job.NewHandler("shop.pay", "Pay", func(context.Context, struct{}) error { return errors.New("declined") }))
	for _, group := range []string{"billing", "Billing", "growth"} {
		n.outcome(n.enqueue(scheduler.TaskSpec{Handler: "shop.pay", Group: group}))
	}
	n.must(n.stores.DB.Exec("UPDATE belfry_executions SET listed_at = listed_at - ?", (48 * time.Hour).Milliseconds()).Error)
	report := n.outcome(n.enqueue(scheduler.TaskSpec{Handler: agent.FailuresKey, Params: params.Values{"group": "billing"}}))
	holds(t, report.Result, `"failed_executions":2,`, `"name":"shop.pay","tasks":true,"status":"FAILED","count":2,`, `"last_error":"declined"}]}`)
}
