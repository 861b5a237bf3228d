//go:build integration

package browsertest

import (
	"slices"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
)

func (c *cluster) failedTask() scheduler.Execution {
	spec := scheduler.TaskSpec{Handler: "demo.fail", Params: params.Values{"message": "refused"}, Key: c.name("key")}
	return c.Await(c.Enqueue(spec).ID, scheduler.Failed)
}

func (c *cluster) waitingTask() scheduler.Execution {
	return c.Enqueue(scheduler.TaskSpec{Handler: "demo.noop", Key: c.name("key"), At: time.Now().AddDate(0, 1, 0)})
}

func onTasks(e scheduler.Execution, act, warns string) action {
	return action{page: "/tasks?q=" + e.Task.Key, address: "/tasks/" + act, names: e.Task.Key, warns: warns}
}

func TestTasksAreSoundInEveryLook(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{Definitions: []job.Definition{sendInvoices}})
	b := visit(t, p, rbac.Admin)
	b.seeNo("Tasks")
	reminder := scheduler.TaskSpec{Handler: "demo.log", Group: "shop", At: time.Now().Add(30 * time.Minute)}
	p.Enqueue(slices.Repeat([]scheduler.TaskSpec{reminder}, 1200)...)
	reminder.Key = "order-1042-payment-reminder"
	p.Enqueue(reminder)
	p.Await(p.Enqueue(scheduler.TaskSpec{Handler: "demo.progress", Group: "shop", Params: params.Values{"duration": "10m"}, Key: "order-1043"}).ID, scheduler.Running)
	failed := p.Await(p.Enqueue(scheduler.TaskSpec{
		Handler: "billing.invoices", Group: "billing", Key: "order-1041", MaxRetries: 1, RetryInterval: time.Millisecond, Timeout: time.Minute,
	}).ID, scheduler.Failed)

	b.auditInEveryLook([][2]string{{"tasks", "/tasks"}, {"tasks-found", "/tasks?q=order-"}, {"task", at("/executions/%s", failed.ID)}})
	b.click("Menu")
	b.click("Tasks")
	b.click("1,201")
	b.click("Cancel all that wait…")
	b.see("1,201 waiting tasks will be cancelled")
	b.audit("tasks-cancel-narrow")
	b.click("Cancel 1,201 tasks")
	b.see("No task matches")
}
