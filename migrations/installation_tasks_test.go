package migrations_test

import (
	"testing"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/base/tracing"
	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/params"
)

const callersTrace = "5b1e0c7a9d3f48e2a6c4b8d0f2e1a3c5"

// orderTask is left unfinished, since only then does a task hold its key for any length of time.
func orderTask(key string) scheduler.TaskSpec {
	return scheduler.TaskSpec{Group: "orders", Handler: postKey, Key: key, MaxRetries: 2, Params: params.Values{"password": ledgerPassword}}
}

func fillTasks(t *testing.T, p *portaltest.Portal) {
	p.Await(p.Enqueue(scheduler.TaskSpec{Group: "orders", Handler: "demo.noop"}).ID, scheduler.Success)
	traced := tracing.WithTraceparent(p.As("shop"), "00-"+callersTrace+"-7d2c4e6f8a0b1c3d-01")
	p.Await(got(p.Scheduler.Enqueue(traced, orderTask("order-1")))(t)[0].ID, scheduler.Running)
}

// fillArrivals is an application that commits a task while no node is up.
func fillArrivals(t *testing.T, opened *stores.Stores) {
	if opened.Embedded {
		return
	}
	application := got(scheduler.New(opened, scheduler.Config{Node: "web-1"}, handlersThatHang...))(t)
	ctx := audit.WithActor(t.Context(), audit.Actor{Name: "shop", Via: audit.CLI})
	tx := got(got(opened.DB.DB())(t).BeginTx(ctx, nil))(t)
	got(application.EnqueueIn(ctx, tx, orderTask("order-2")))(t)
	must(t, tx.Commit())
}

func checkTasks(t *testing.T, p *portaltest.Portal) {
	results := map[string]string{"order-1": "posted with the password in the caller's trace"}
	if !p.Stores.Embedded {
		results["order-2"] = "posted with the password"
	}
	for key, result := range results {
		var task scheduler.Execution
		testserver.Eventually(t, "a task holds the key "+key, func() bool {
			var err error
			task, err = p.Scheduler.TaskWithKey(t.Context(), scheduler.TaskKey{Group: "orders", Handler: postKey, Key: key})
			return err == nil
		})
		task = outcomeOf(t, p, task.ID)
		same(t, key, []any{summaryOf(task), task.Actor, task.Task.MaxRetries}, []any{"SUCCESS " + result, "shop", 2})
		again := got(p.Scheduler.Enqueue(p.As("shop"), orderTask(key)))(t)[0]
		same(t, key+" when it is enqueued again", []any{again.Existed, again.ID}, []any{true, task.ID})
	}
}
