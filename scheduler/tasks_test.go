package scheduler_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
)

type letter struct {
	Text  string     `json:"text"`
	Token job.Secret `json:"token"`
}

// postbox has the handler "post", which fails while the box is shut.
type postbox struct {
	shut    atomic.Bool
	mu      sync.Mutex
	letters []string
}

func (p *postbox) handler() *job.Handler[letter] {
	return job.NewHandler("post", "", func(_ context.Context, l letter) error {
		if p.shut.Load() {
			return errors.New("shut")
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		p.letters = append(p.letters, l.Text+l.Token.Reveal())
		return nil
	})
}

func (p *postbox) delivered() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return strings.Join(p.letters, " ")
}

func post(text string) scheduler.TaskSpec {
	return scheduler.TaskSpec{Handler: "post", Params: params.Values{"text": text}}
}

func postLater(text, key string, onConflict scheduler.OnConflict) scheduler.TaskSpec {
	spec := post(text)
	spec.Key, spec.OnConflict, spec.At = key, onConflict, time.Now().Add(time.Hour)
	return spec
}

// asAdmin has the permission to enqueue, which running a task once more needs.
func (c *cluster) asAdmin() context.Context { return authority.With(c.ctx, authority.Full()) }

func postKey(key string) scheduler.TaskKey { return scheduler.TaskKey{Handler: "post", Key: key} }

func (n node) addTask(spec scheduler.TaskSpec) scheduler.Enqueued {
	n.Helper()
	enqueued, err := n.Enqueue(n.ctx, spec)
	n.ok(err)
	return enqueued[0]
}

func (n node) addTasks(count int, spec scheduler.TaskSpec) []scheduler.Enqueued {
	n.Helper()
	specs := make([]scheduler.TaskSpec, count)
	for i := range specs {
		specs[i] = spec
	}
	enqueued, err := n.Enqueue(n.ctx, specs...)
	n.ok(err)
	return enqueued
}

func (n node) runKeyedNow(key string) scheduler.Execution {
	n.Helper()
	moved, err := n.RescheduleTask(n.ctx, postKey(key), time.Time{})
	n.ok(err)
	return n.outcome(moved.ID)
}

func TestATaskRunsAtItsTimeWithNoJobThroughAFreeze(t *testing.T) {
	c := newCluster(t)
	seen := &calls{}
	n := c.start(defaults, seen.handler("seen"))
	n.freeze(time.Time{}, time.Now().Add(time.Hour))
	at := n.Now().Add(300 * time.Millisecond).Truncate(time.Millisecond)
	done := n.outcome(n.addTask(scheduler.TaskSpec{Handler: " seen ", Group: "shop", At: at}).ID)
	same(c, "the task", fmt.Sprint(done.Status, done.Trigger, int64(done.JobID), done.Group, done.Actor), fmt.Sprint(scheduler.Success, job.TriggerTask, 0, "shop", "ada"))
	same(c, "started early", done.StartedAt.Before(at), false)
	run := seen.all()[0]
	same(c, "its run", fmt.Sprint(run.JobID, run.IdempotencyKey, run.ScheduledAt.Equal(at)), fmt.Sprint("", done.ID.String(), true))
	same(c, "rows for a plain task", c.rows("belfry_tasks"), 0)
}

func TestAFaultyTaskIsRefusedWithItsWholeBatch(t *testing.T) {
	c := newCluster(t)
	n := c.idle(defaults, new(postbox).handler())
	for says, spec := range map[string]scheduler.TaskSpec{
		"did you mean post?":          {Handler: "psot"},
		"tasks[1].handler: is requir": {},
		"tasks[1].params.text":        {Handler: "post", Params: params.Values{"text": []any{1}}},
		"tasks[1].at":                 {Handler: "post", At: time.Unix(time.Now().UnixMilli(), 0)},
		"key: is required in order":   {Handler: "post", OnConflict: scheduler.ReplaceTask},
		"key: is required":            {Handler: "post", Key: "  "},
		"at most 255 bytes":           {Handler: "post", Key: strings.Repeat("键", 86)},
		"tasks[1].on_conflict":        {Handler: "post", Key: "k", OnConflict: "merge"},
		"tasks[1].key_hold":           {Handler: "post", Key: "k", KeyHold: 30},
		"tasks[1].max_retries":        {Handler: "post", MaxRetries: 101},
		"there is no pool":            {Handler: "post", Pool: "db"},
		"tasks[1].group":              {Handler: "post", Group: "System"},
	} {
		_, err := n.Enqueue(c.ctx, post("fine"), spec)
		c.refused(err, problem.Invalid, says)
		same(c, "an unknown handler", errors.Is(err, scheduler.ErrUnknownHandler), spec.Handler == "psot")
	}
	_, err := n.Enqueue(c.ctx, make([]scheduler.TaskSpec, scheduler.TaskBatchLimit+1)...)
	c.refused(err, problem.TooLarge, "at most 10000")
	_, err = n.Enqueue(c.editorOf("other"), post("fine"))
	c.refused(err, problem.Forbidden, "other")
	same(c, "executions", c.rows("belfry_executions"), 0)
}

func TestAKeyKeepsOrReplacesOnlyATaskThatWaits(t *testing.T) {
	c := newCluster(t)
	box := &postbox{}
	n := c.start(defaults, box.handler())
	first := n.addTask(postLater("first", "order 7", ""))
	kept := n.addTask(postLater("second", " order 7 ", scheduler.KeepTask))
	same(c, "kept", fmt.Sprint(first.Existed, kept.Existed, kept.ID, kept.Params["text"]), fmt.Sprint(false, true, first.ID, "first"))
	replaced := n.addTask(postLater("third", "order 7", scheduler.ReplaceTask))
	same(c, "replaced", fmt.Sprint(replaced.Existed, replaced.ID, replaced.Task.Key), fmt.Sprint(true, first.ID, "order 7"))

	elsewhere := postLater("", "order 7", "")
	elsewhere.Group = "other"
	same(c, "taken in another group", n.addTask(elsewhere).Existed, false)
	same(c, "taken in another letter case", n.addTask(postLater("", "Order 7", "")).Existed, false)

	same(c, "outcome", n.runKeyedNow("order 7").Status, scheduler.Success)
	late := n.addTask(postLater("fourth", "order 7", scheduler.ReplaceTask))
	same(c, "after it has run", fmt.Sprint(late.Existed, late.Status), fmt.Sprint(true, scheduler.Success))
	_, err := n.RescheduleTask(c.ctx, postKey("order 7"), time.Time{})
	c.refused(err, problem.Conflict, "already finished")
	_, err = n.CancelTask(c.ctx, postKey("order 8"))
	c.refused(err, problem.NotFound, "order 8")

	batch, err := n.Enqueue(c.ctx, postLater("a", "b", ""), postLater("b", "b", scheduler.ReplaceTask), postLater("c", "b", ""))
	c.ok(err)
	same(c, "one batch", fmt.Sprint(batch[0].Existed, batch[1].ID, batch[2].ID), fmt.Sprint(false, batch[0].ID, batch[0].ID))
	n.runKeyedNow("b")
	same(c, "delivered", box.delivered(), "third b")
}

func TestOnlyReplacingRevivesACancelledKey(t *testing.T) {
	c := newCluster(t)
	n := c.idle(defaults, new(postbox).handler())
	first := n.addTask(postLater("first", "k", ""))
	for range 2 {
		cancelled, err := n.CancelTask(c.ctx, postKey("k"))
		c.ok(err)
		same(c, "status", cancelled.Status, scheduler.Cancelled)
	}
	same(c, "kept", n.addTask(postLater("second", "k", "")).ID, first.ID)
	revived := n.addTask(postLater("third", "k", scheduler.ReplaceTask))
	found, err := n.TaskWithKey(c.ctx, postKey("k"))
	c.ok(err)
	same(c, "revived", fmt.Sprint(revived.Existed, found.ID, found.Status), fmt.Sprint(false, revived.ID, scheduler.Queued))
}

func TestRacingEnqueuesOfOneKeyMakeOneTask(t *testing.T) {
	c := newCluster(t)
	nodes := []node{c.idle(defaults, new(postbox).handler()), c.idle(defaults, new(postbox).handler())}
	var made atomic.Int64
	var racers sync.WaitGroup
	for racer := range 8 {
		racers.Go(func() {
			for key := range 10 {
				choice := []scheduler.OnConflict{scheduler.KeepTask, scheduler.ReplaceTask}[racer/4]
				enqueued, err := nodes[racer%2].Enqueue(c.ctx, postLater("", fmt.Sprint(key), choice))
				if err != nil {
					t.Error(err)
				} else if !enqueued[0].Existed {
					made.Add(1)
				}
			}
		})
	}
	racers.Wait()
	same(c, "made, in history and in the queue", fmt.Sprint(made.Load(), c.rows("belfry_executions"), c.rows("belfry_queue")), "10 10 10")
}

func TestAKeyHoldsForItsOwnTimeWhateverBecomesOfHistory(t *testing.T) {
	c := newCluster(t)
	n := c.start(defaults, new(postbox).handler())
	long, brief, waiting := post(""), post(""), postLater("", "waiting", "")
	long.Key, brief.Key, brief.KeyHold, waiting.KeyHold = "long", "brief", time.Millisecond, time.Millisecond
	n.addTask(waiting)
	held, freed := n.outcome(n.addTask(long).ID), n.outcome(n.addTask(brief).ID)
	c.ok(n.DeleteExecution(c.ctx, held.ID))
	c.eventually("the brief key is free", func() bool { return n.Now().After(freed.FinishedAt.Add(5 * time.Millisecond)) })
	_, err := n.TaskWithKey(c.ctx, postKey("brief"))
	c.refused(err, problem.NotFound, "brief")

	c.ok(c.stores.DB.Exec("UPDATE belfry_task_keys SET check_at = 1").Error)
	n.prune()
	same(c, "keys and tasks", fmt.Sprint(c.rows("belfry_task_keys"), c.rowsOf("belfry_tasks", held.ID)), "2 0")
	again := n.addTask(long)
	same(c, "a key without its history", fmt.Sprint(again.Existed, again.ID), fmt.Sprint(true, held.ID))
	same(c, "the key of a waiting task", n.addTask(waiting).Existed, true)
	same(c, "a key that has run out", n.addTask(brief).Existed, false)
}

func TestATaskIsRetriedAndRunAgainWithItsSealedSecret(t *testing.T) {
	c := newCluster(t)
	box := &postbox{}
	box.shut.Store(true)
	n := c.start(defaults, box.handler())
	spec := scheduler.TaskSpec{Handler: "post", Params: params.Values{"text": "a", "token": "hunter2"}, Key: "k", MaxRetries: 1, RetryInterval: time.Millisecond}
	failed := n.outcome(n.addTask(spec).ID)
	same(c, "attempts", attemptStatuses(failed), "RETRY FAILED")
	var clear int64
	c.ok(c.stores.DB.Raw("SELECT COUNT(*) FROM belfry_executions e JOIN belfry_tasks t ON t.execution_id = e.id " +
		"WHERE params LIKE '%hunter2%' OR secrets LIKE '%hunter2%' OR secrets = ''").Scan(&clear).Error)
	same(c, "rows with the secret in the clear", clear, 0)

	box.shut.Store(false)
	_, err := n.Resume(c.asAdmin(), failed.ID, nil)
	c.ok(err)
	same(c, "attempts after a retry", attemptStatuses(n.reaches(failed.ID, scheduler.Success)), "RETRY FAILED SUCCESS")
	_, err = n.Resume(c.asAdmin(), failed.ID, nil)
	c.refused(err, problem.Conflict, "only a task that failed")

	copied, err := n.RunAgain(c.asAdmin(), failed.ID)
	c.ok(err)
	done := n.outcome(copied.ID)
	same(c, "the copy", fmt.Sprint(done.ID == failed.ID, done.Task.Key, done.Task.MaxRetries), fmt.Sprint(false, "", 1))
	same(c, "delivered", box.delivered(), "ahunter2 ahunter2")
}

func TestATaskIsCheckedByTheHandlersOfNodesThatAreDownAndIsHandedOver(t *testing.T) {
	c := newCluster(t)
	first := c.start(defaults, blocks)
	client := c.idle(defaults)
	task := first.called(client.addTask(scheduler.TaskSpec{Handler: "blocks"}).Execution)
	first.stop()
	_, err := c.idle(defaults).Enqueue(c.ctx, scheduler.TaskSpec{Handler: "blocks", Params: params.Values{"x": 1}})
	c.refused(err, problem.Invalid, "params.x")
	later := c.idle(defaults).addTask(scheduler.TaskSpec{Handler: "blocks"})
	second := c.start(defaults, handler("blocks", func(context.Context) error { return nil }))
	same(c, "attempts", attemptStatuses(second.outcome(task.ID)), "CANCELLED SUCCESS")
	same(c, "the later one", second.outcome(later.ID).Status, scheduler.Success)
}

func TestAFloodOfTasksLeavesSlotsToJobsAndToOtherHandlers(t *testing.T) {
	c := newCluster(t)
	n := c.start(scheduler.Config{Concurrency: 20}, blocks, noop)
	n.addTasks(50, scheduler.TaskSpec{Handler: "blocks"})
	running := func() (count int64) {
		c.ok(c.stores.DB.Table("belfry_queue").Where("owner <> '' AND need = 'blocks'").Count(&count).Error)
		return count
	}
	c.eventually("the tasks have their slots", func() bool { return running() >= 9 })
	same(c, "another handler's task", n.outcome(n.addTask(scheduler.TaskSpec{Handler: "noop"}).ID).Status, scheduler.Success)
	for i := range 10 {
		n.called(n.runNow(n.create(define(fmt.Sprint(i), "blocks", manual)).ID))
	}
	same(c, "slots in use", running(), 19)
}

func TestAPoolGivesItsPlaceToAJobBeforeOlderTasks(t *testing.T) {
	c := newCluster(t)
	n := c.start(defaults, blocks, noop)
	pool := n.pool("DB", 1)
	hog := n.called(n.addTask(scheduler.TaskSpec{Handler: "blocks", Pool: "db"}).Execution)
	task := n.addTask(scheduler.TaskSpec{Handler: "noop", Pool: "db"})
	n.editPool(pool, "Main", 1)
	run := n.runIn("main", "job", "noop")
	n.release(hog)
	n.startsAfter(run, hog)
	n.startsAfter(task.Execution, run)
	same(c, "its pool", n.outcome(task.ID).Task.Pool, "Main")
}

func TestATaskWhosePoolHasGoneStillRuns(t *testing.T) {
	c := newCluster(t)
	client := c.idle(defaults, noop)
	client.pool("db", 1)
	task := client.addTask(scheduler.TaskSpec{Handler: "noop", Pool: "db"})
	c.ok(c.stores.DB.Exec("DELETE FROM belfry_pools").Error)
	same(c, "outcome", c.start(defaults, noop).outcome(task.ID).Status, scheduler.Success)
}

func TestWhatIsDoneToATaskIsAuditedAndItsEnqueueingIsNot(t *testing.T) {
	c := newCluster(t)
	n := c.idle(defaults, new(postbox).handler())
	task := n.addTask(postLater("first", "k", ""))
	_, err := n.RescheduleTask(c.ctx, postKey("k"), time.Time{})
	c.ok(err)
	_, err = n.CancelTask(c.ctx, postKey("k"))
	c.ok(err)
	_, err = n.RunAgain(c.asAdmin(), task.ID)
	c.ok(err)
	var actions []string
	c.ok(c.stores.DB.Table("belfry_audit_events").Where("actor = 'ada' AND subject_id = ?", task.ID.String()).Order("id").Pluck("action", &actions).Error)
	same(c, "the trail", strings.Join(actions, " "), "task.reschedule execution.cancel task.run_again")
	same(c, "all entries", c.rows("belfry_audit_events"), 3)
}

func TestTasksAreCheckedWithNoTransactionOpen(t *testing.T) {
	c := newCluster(t)
	pool, err := c.stores.DB.DB()
	c.ok(err)
	checks, held := 0, 0
	n := c.idle(defaults, job.NewHandler("post", "", func(context.Context, letter) error { return nil }, job.Check(func(letter) error {
		checks++
		held += pool.Stats().InUse
		// The embedded store has a connection apart for its one writer, which another transaction would wait for.
		ctx, cancel := context.WithTimeout(c.ctx, 20*time.Second)
		defer cancel()
		return c.stores.Transact(ctx, func(*gorm.DB) error { return nil })
	})))
	task := n.addTask(post(""))
	same(c, "checked when enqueued", checks > 0, true)
	box := &postbox{}
	box.shut.Store(true)
	failing := c.start(defaults, box.handler())
	failing.reaches(task.ID, scheduler.Failed)
	failing.stop()
	checks = 0
	swept, err := n.RetryTasks(c.asAdmin(), scheduler.TaskFilter{}, time.Time{})
	c.ok(err)
	same(c, "retried after a check", swept.Done == 1 && checks > 0, true)
	same(c, "connections held during the checks", held, 0)
}
