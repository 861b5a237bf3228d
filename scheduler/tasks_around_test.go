package scheduler_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/protocol"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/builtin"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
)

var breaks = handler("breaks", func(context.Context) error { return errors.New("broken") })

// enqueueCopies enqueues copies of a task, and gives the first.
func (n node) enqueueCopies(count int, spec scheduler.TaskSpec) scheduler.Execution {
	n.Helper()
	tasks, err := n.Enqueue(n.ctx, slices.Repeat([]scheduler.TaskSpec{spec}, count)...)
	n.ok(err)
	return tasks[0].Execution
}

func (n node) runTask(group, handler string) scheduler.ID {
	n.Helper()
	return n.outcome(n.enqueueCopies(1, scheduler.TaskSpec{Group: group, Handler: handler}).ID).ID
}

func (n node) chartedFor(ctx context.Context, status scheduler.Status) (total int64) {
	n.Helper()
	overview, err := n.Overview(ctx)
	n.ok(err)
	for _, hour := range overview.Hours {
		total += hour.Outcomes[status]
	}
	return total
}

// The crowd is large enough for history to be read around it.
func TestAGroupsHistoryHasItsTasksHoweverManyWait(t *testing.T) {
	for name, waiting := range map[string]int{"few": 2, "a crowd": 2100} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			n, team := c.start(defaults, noop, breaks), c.editorOf("PAYMENTS")
			early, foreign := n.runTask("Payments", "noop"), n.runTask("growth", "noop")
			n.enqueueCopies(waiting, scheduler.TaskSpec{Group: "payments", Handler: "noop", At: n.Now().Add(time.Hour)})
			byHand := n.outcome(n.runNow(n.create(define("job", "noop", manual, groupedIn("payments"))).ID).ID)
			late, failed := n.runTask("payments", "noop"), n.runTask("payments", "breaks")
			lists := func(filter scheduler.ExecutionFilter, want ...scheduler.ID) {
				t.Helper()
				filter.Limit = 2
				got := store.IDsOf(n.everyPage(team, filter), func(e scheduler.Execution) scheduler.ID { return e.ID })
				same(c, fmt.Sprintf("the executions of %+v", filter), fmt.Sprint(slices.Sorted(slices.Values(got))), fmt.Sprint(slices.Sorted(slices.Values(want))))
			}
			lists(scheduler.ExecutionFilter{Status: scheduler.Success}, early, byHand.ID, late)
			lists(scheduler.ExecutionFilter{Status: scheduler.Success, Trigger: job.TriggerTask, OldestFirst: true}, early, late)
			lists(scheduler.ExecutionFilter{Status: scheduler.Failed}, failed)
			lists(scheduler.ExecutionFilter{Node: byHand.Node}, early, byHand.ID, late, failed)
			lists(scheduler.ExecutionFilter{Trigger: job.TriggerManual}, byHand.ID)
			same(c, "the team's history", len(n.everyPage(team, scheduler.ExecutionFilter{Limit: scheduler.MaxLimit})), waiting+4)
			_, err := n.Execution(team, foreign)
			c.refused(err, problem.NotFound, "there is no execution")
			same(c, "the team's charted successes", n.chartedFor(team, scheduler.Success), 3)
			same(c, "all charted successes", n.chartedFor(c.ctx, scheduler.Success), 4)

			for ctx, want := range map[context.Context]int64{team: 4, c.ctx: 5} {
				clearable, err := n.CountClearable(ctx, scheduler.ExecutionFilter{})
				c.ok(err)
				same(c, "clearable", clearable, want)
			}
			cleared, err := n.ClearExecutions(team, scheduler.ExecutionFilter{})
			c.ok(err)
			same(c, "cleared by the team", cleared, 4)
			same(c, "the team's charted successes after clearing", n.chartedFor(team, scheduler.Success), 0)
			cleared, err = n.ClearExecutions(c.ctx, scheduler.ExecutionFilter{})
			c.ok(err)
			same(c, "cleared of the other group", cleared, 1)
			overview, err := n.Overview(c.ctx)
			c.ok(err)
			same(c, "unfinished executions of jobs", overview.Unfinished.Total, 0)
		})
	}
}

func TestTheIDThatTasksShareIsNoJobs(t *testing.T) {
	c := newCluster(t)
	n := c.start(defaults, noop)
	n.runTask("payments", "noop")
	kind := store.TaskKindID("payments", "noop")
	for _, ctx := range []context.Context{c.ctx, c.editorOf("payments")} {
		_, err := n.Job(ctx, kind)
		c.refused(err, problem.NotFound, "there is no job")
		_, err = n.RunNow(ctx, kind, nil)
		c.refused(err, problem.NotFound, "there is no job")
		same(c, "its history", len(n.everyPage(ctx, scheduler.ExecutionFilter{JobID: kind})), 0)
		recent, err := n.RecentExecutions(ctx, []scheduler.ID{kind}, 1)
		c.ok(err)
		same(c, "its recent executions", len(recent), 0)
	}
}

func TestAnIncidentOfTasksEndsOnlyAfterAQuietTime(t *testing.T) {
	w := newWarp(t, "2030-01-01 00:30:00")
	n := w.start(breaks)
	kind, other := store.TaskKindID("payments", "breaks"), store.TaskKindID("growth", "breaks")
	first := n.runTask("payments", "breaks")
	n.runTask("growth", "breaks")
	w.to(utc("2030-01-01 00:40:00"))
	n.runTask("payments", "breaks")

	w.to(utc("2030-01-01 00:46:00"))
	w.eventually("the quiet group recovers", func() bool { return len(n.incidents(other)) == 0 })
	open := n.incidents(kind)
	if len(open) != 1 || open[0].ExecutionID != first {
		t.Fatalf("got the incidents %+v, want one that %s opened", open, first)
	}
	w.to(utc("2030-01-01 00:56:00"))
	w.eventually("the other group recovers", func() bool { return len(n.incidents(kind)) == 0 })
}

func TestAPoolShowsItsTasksAndTakesThemAlong(t *testing.T) {
	c := newCluster(t)
	n := c.start(defaults, noop, blocks)
	pool := n.pool("db", 1)
	holder := n.called(n.enqueueCopies(1, scheduler.TaskSpec{Handler: "blocks", Pool: "db"}))
	task := n.enqueueCopies(3, scheduler.TaskSpec{Handler: "noop", Pool: "db"})
	later := n.enqueueCopies(1, scheduler.TaskSpec{Handler: "noop", Pool: "db", At: n.Now().Add(time.Hour)})
	c.refused(n.DeletePool(c.ctx, pool.ID), problem.Conflict, "tasks in this pool have not finished")
	ofJob := n.runIn("db", "job", "noop")

	n.editPool(pool, "warehouse", 1)
	pool, err := n.Pool(c.ctx, pool.ID)
	c.ok(err)
	same(c, "running, waiting and waiting tasks", fmt.Sprint(pool.Running, pool.Waiting, pool.WaitingTasks), "1 1 3")
	running, next, err := n.ExecutionsInPool(c.ctx, pool, 2)
	c.ok(err)
	same(c, "who has the place, and who is next", fmt.Sprint(running[0].ID, len(next), next[0].ID, next[1].ID), fmt.Sprint(holder.ID, 2, ofJob.ID, task.ID))
	same(c, "the pool that a task waits for", n.waitsFor(task, scheduler.ForPool).Pool.Name, "warehouse")

	_, err = n.CreateFreeze(c.ctx, scheduler.FreezeDefinition{Until: n.Now().Add(2 * time.Hour)})
	c.ok(err)
	n.waitsFor(later, scheduler.ForTime)
	// This is what a task is left with that was being enqueued during the renaming.
	c.ok(c.stores.DB.Exec("UPDATE belfry_queue SET pool = 'db' WHERE slot = ?", task.ID).Error)
	n.release(holder)
	n.reaches(task.ID, scheduler.Success)
}

func TestTasksKeepToTheirGroupsLimitAndHoldOnToTheirSecrets(t *testing.T) {
	c := newCluster(t)
	const api = "https://api.example.com/"
	request, err := builtin.HTTPRequest([]string{api})
	c.ok(err)
	n := c.idle(defaults, noop, request)
	n.pool("db", 1)
	n.limit("payments", scheduler.LimitLists{Handlers: []string{"noop"}})
	_, err = n.Enqueue(c.ctx, scheduler.TaskSpec{Group: "PAYMENTS", Handler: "http.request", Params: params.Values{"url": api}})
	c.refused(err, problem.Invalid, `may not use "http.request"`)
	_, err = n.Enqueue(c.ctx, scheduler.TaskSpec{Group: "payments", Handler: "noop", Pool: "db"})
	c.refused(err, problem.Invalid, `may not use "db"`)

	secret, err := n.CreateSecret(c.ctx, scheduler.SecretDefinition{Name: "token", Value: "0123456789", SendTo: []string{api}})
	c.ok(err)
	n.enqueueCopies(1, scheduler.TaskSpec{Handler: "http.request", Params: params.Values{"url": api}})
	task := n.enqueueCopies(1, scheduler.TaskSpec{Handler: "http.request", Params: params.Values{"url": api, "body": "${secret:TOKEN}"}})
	c.refused(n.DeleteSecret(c.ctx, secret.ID), problem.Conflict, "the task "+task.ID.String()+" uses this secret")
	secret.Name = "renamed"
	_, err = n.UpdateSecret(c.ctx, secret.ID, 0, secret.SecretDefinition)
	c.refused(err, problem.Conflict, "cannot change until the task "+task.ID.String())
	n.release(task)
	c.ok(n.DeleteSecret(c.ctx, secret.ID))
}

func TestAWorkersHandlerIsNotForgottenWhileATaskWaitsForIt(t *testing.T) {
	w := newWarp(t, "2030-01-01 00:30:00")
	n, token := w.start(), scheduler.WorkerToken{ID: 1, MayServe: func(string) bool { return true }}
	var registration protocol.Registration
	w.ok(json.Unmarshal([]byte(`{"name": "w", "concurrency": 1, "handlers": [{"key": "awaited"}, {"key": "unused"}]}`), &registration))
	welcome, err := n.RegisterWorker(w.ctx, token, registration)
	w.ok(err)
	w.ok(n.DismissWorker(w.ctx, token, welcome.ID))
	n.enqueueCopies(1, scheduler.TaskSpec{Handler: "awaited", At: utc("2030-12-01 00:00:00")})
	w.ok(w.stores.DB.Exec("DELETE FROM belfry_workers").Error) // A worker that is still listed would keep its handlers.
	w.to(utc("2030-06-01 00:30:00"))
	w.eventually("the unused handler is forgotten", func() bool {
		n.prune()
		_, err := n.Handler(w.ctx, "unused")
		return err != nil
	})
	_, err = n.Handler(w.ctx, "awaited")
	w.ok(err)
}
