//go:build integration

package faulttest

import (
	"context"
	"database/sql"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/params"
)

// inTransaction enqueues tasks that call the witness, as an application does, and leaves the transaction open.
func (c *cluster) inTransaction(db *sql.DB, name, query string, count int) (*sql.Tx, []scheduler.ID) {
	c.Helper()
	tx, err := db.BeginTx(c.ctx, nil)
	c.ok(err)
	c.Cleanup(func() { _ = tx.Rollback() })
	spec := scheduler.TaskSpec{Handler: "http.request", Params: params.Values{"url": c.witness.URL + "/" + name + "?" + query}}
	ids, err := c.desk().EnqueueIn(c.ctx, tx, slices.Repeat([]scheduler.TaskSpec{spec}, count)...)
	c.ok(err)
	return tx, ids
}

// eachSucceedsOnce holds history to what the witness saw: every attempt once, and nothing after the success.
func (c *cluster) eachSucceedsOnce(name string, ids []scheduler.ID) {
	c.Helper()
	attempts := map[string]int{}
	for _, id := range ids {
		c.eventually("the task finishes", func() bool {
			e, err := c.desk().Execution(c.ctx, id)
			if attempts[id.String()] = e.Attempt; err == nil && e.Status.Finished() && e.Status != scheduler.Success {
				c.Fatalf("the task %s ended as %s: %+v", id, e.Status, e.Attempts)
			}
			return err == nil && e.Status.Finished()
		})
	}
	seen := map[string][]int{}
	for _, call := range c.witness.calls(name) {
		if slices.Contains(seen[call.id], call.attempt) || call.attempt > attempts[call.id] {
			c.Errorf("history has %d attempts of the task %s, and the witness saw %v and then %d", attempts[call.id], call.id, seen[call.id], call.attempt)
		}
		seen[call.id] = append(seen[call.id], call.attempt)
	}
	for id, last := range attempts {
		if !slices.Contains(seen[id], last) {
			c.Errorf("the task %s succeeded in its attempt %d, and the witness saw only %v", id, last, seen[id])
		}
	}
}

// streamedTask is one whose commit was sent. Unless that was answered, the task may or may not exist.
type streamedTask struct {
	id       scheduler.ID
	answered bool
}

// streamTasks enqueues tasks for nodes and workers until it is stopped, each in a transaction. It rolls every fifth back.
func (c *cluster) streamTasks() (stop func() []streamedTask) {
	db, err := sql.Open("mysql", c.dsn)
	c.ok(err)
	var tasks []streamedTask
	enqueue := func(number int) {
		tx, err := db.BeginTx(c.ctx, nil)
		if err != nil {
			return // The database is down.
		}
		defer tx.Rollback()
		handler, url := []string{"http.request", "remote.call"}[number%2], c.witness.URL+"/task?for=600ms"
		ids, err := c.desk().EnqueueIn(c.ctx, tx, scheduler.TaskSpec{Handler: handler, Params: params.Values{"url": url}})
		if err == nil && number%5 != 0 {
			tasks = append(tasks, streamedTask{id: ids[0], answered: tx.Commit() == nil})
		}
	}
	ctx, cancel := context.WithCancel(c.Context())
	var streaming sync.WaitGroup
	streaming.Go(func() {
		defer db.Close()
		for number := 0; ctx.Err() == nil; number++ {
			enqueue(number)
			time.Sleep(time.Second)
		}
	})
	return func() []streamedTask {
		cancel()
		streaming.Wait()
		return tasks
	}
}

// judgeTasks follows judge. A task that was rolled back and yet ran shows as a call that is not in history.
func (c *cluster) judgeTasks(v *verdict, tasks []streamedTask) {
	c.Helper()
	var history []scheduler.Execution
	for _, task := range tasks {
		c.eventually("the task "+task.id.String()+" ends", func() bool {
			e, err := c.desk().Execution(c.ctx, task.id)
			if err == nil && e.Status.Finished() {
				history = append(history, e)
				return true
			}
			return !task.answered && problem.Is(err, problem.NotFound)
		})
	}
	if len(history) == 0 {
		c.Error("no task was enqueued")
	}
	var asJob scheduler.Job
	asJob.Name, asJob.Overlap = "task", scheduler.Allow
	c.checkCalls(v, asJob, history)
}

func TestCommittedTasksRunThroughAKilledNodeAndARedisOutage(t *testing.T) {
	c := newCluster(t)
	victim := c.start("a")[0]
	dsn, err := c.sql.NewDatabase() // The application has a database of its own.
	c.ok(err)
	db, err := sql.Open("mysql", dsn)
	c.ok(err)
	defer db.Close()
	commit := func(name, query string, count int) []scheduler.ID {
		tx, ids := c.inTransaction(db, name, query, count)
		c.ok(tx.Commit())
		return ids
	}
	slow, ofSlow := c.inTransaction(db, "slow", "", 5)
	undone, _ := c.inTransaction(db, "undone", "", 5)

	held := commit("held", "held=1", 3)
	c.awaitCalls("held", len(held))
	c.start("b")
	stream := commit("stream", "for=20ms", 200)
	c.awaitCalls("stream", 20)
	victim.kill()
	stream = append(stream, commit("stream", "for=20ms", 50)...)
	c.awaitCalls("held", 2*len(held))

	c.redis.Kill()
	stream = append(stream, commit("stream", "for=20ms", 50)...)
	c.ok(undone.Rollback())
	c.ok(slow.Commit())
	c.witness.release()
	c.ok(c.redis.Start())

	c.eachSucceedsOnce("stream", stream)
	c.eachSucceedsOnce("slow", ofSlow)
	for _, id := range held {
		c.endsAs(id, "SUCCESS: LOST SUCCESS")
	}
	if calls := c.witness.calls("undone"); len(calls) > 0 {
		t.Errorf("tasks ran although their transaction was rolled back: %+v", calls)
	}
	if got, want := c.talliedSuccesses(), int64(len(stream)+len(ofSlow)+len(held)); got != want {
		t.Errorf("%d successes of tasks were tallied, want %d", got, want)
	}
}

func (c *cluster) talliedSuccesses() (total int64) {
	db, err := sql.Open("mysql", c.dsn)
	c.ok(err)
	defer db.Close()
	c.ok(db.QueryRowContext(c.ctx, "SELECT SUM(total) FROM belfry_tallies WHERE kind_id <> 0 AND status = 'SUCCESS'").Scan(&total))
	return total
}
