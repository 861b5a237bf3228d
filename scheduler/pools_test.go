package scheduler_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
)

func inPool(name string) func(*scheduler.Definition) {
	return func(d *scheduler.Definition) { d.Pool = name }
}

func (n node) pool(name string, limit int) scheduler.Pool {
	n.Helper()
	created, err := n.CreatePool(n.ctx, scheduler.PoolDefinition{Name: name, Limit: limit})
	n.ok(err)
	return created
}

func (n node) editPool(pool scheduler.Pool, name string, limit int) {
	n.Helper()
	_, err := n.UpdatePool(n.ctx, pool.ID, 0, scheduler.PoolDefinition{Name: name, Limit: limit})
	n.ok(err)
}

// runIn runs a new manual job in a pool.
func (n node) runIn(pool, name, handler string, edits ...func(*scheduler.Definition)) scheduler.Execution {
	n.Helper()
	return n.runNow(n.create(define(name, handler, manual, append(edits, inPool(pool))...)).ID)
}

func (n node) waitsFor(e scheduler.Execution, cause scheduler.WaitCause) *scheduler.Wait {
	n.Helper()
	return n.await(e.ID, "it waits for its "+string(cause), func(e scheduler.Execution) bool { return e.Wait != nil && e.Wait.Cause == cause }).Wait
}

func (n node) release(e scheduler.Execution) scheduler.Execution {
	n.Helper()
	_, err := n.Cancel(n.ctx, e.ID)
	n.ok(err)
	return n.outcome(e.ID)
}

// startsAfter checks that one execution did not start until another had finished.
func (n node) startsAfter(later, earlier scheduler.Execution) {
	n.Helper()
	started := n.await(later.ID, "it starts", func(e scheduler.Execution) bool { return !e.StartedAt.IsZero() }).StartedAt
	if finished := n.outcome(earlier.ID).FinishedAt; started.Before(finished) {
		n.Fatalf("%s started at %v, before %s finished at %v", later.JobName, started, earlier.JobName, finished)
	}
}

func TestAPoolRunsOldestFirstAcrossHandlersAndNodes(t *testing.T) {
	c := newCluster(t)
	seen := &calls{}
	left := c.start(scheduler.Config{Node: "left"}, blocks, seen.handler("left"))
	c.start(scheduler.Config{Node: "right"}, seen.handler("right"))
	left.pool("DB", 1)
	hog := left.called(left.runIn("db", "hog", "blocks"))
	var waiting []scheduler.Execution
	var want []string
	for i, key := range []string{"right", "left", "left", "right", "right", "left", "right", "left"} {
		waiting = append(waiting, left.runIn("db", fmt.Sprint(i), key))
		want = append(want, fmt.Sprint(i))
	}
	same(c, "words", left.waitsFor(waiting[3], scheduler.ForPool).What.String(), "a place in the pool “DB”, which is running 1 of 1")
	pools, err := left.Pools(c.ctx)
	c.ok(err)
	same(c, "running, waiting and jobs", fmt.Sprint(pools[0].Running, pools[0].Waiting, pools[0].Jobs), "1 8 9")
	left.release(hog)
	left.outcome(waiting[7].ID)
	var order []string
	for _, run := range seen.all() {
		order = append(order, run.JobName)
	}
	same(c, "order", strings.Join(order, " "), strings.Join(want, " "))
}

func TestAPoolFillsItsPlacesAndNoMore(t *testing.T) {
	c := newCluster(t)
	const limit, runs = 3, 60
	var mu sync.Mutex
	var running, most int
	full := make(chan struct{})
	filled := sync.OnceFunc(func() { close(full) })
	counted := handler("counted", func(ctx context.Context) error {
		mu.Lock()
		running++
		if most = max(most, running); running == limit {
			filled()
		}
		mu.Unlock()
		select {
		case <-full:
		case <-ctx.Done():
		}
		time.Sleep(3 * time.Millisecond) // It gives an attempt too many the time to overlap.
		mu.Lock()
		defer mu.Unlock()
		running--
		return nil
	})
	nodes := []node{c.start(defaults, counted), c.start(defaults, counted), c.start(defaults, counted)}
	nodes[0].pool("db", limit)
	j := nodes[0].create(define("job", "counted", manual, allowOverlap, inPool("db")))
	for i := range runs {
		nodes[i%len(nodes)].runNow(j.ID)
	}
	nodes[0].awaitCount(j.ID, scheduler.Success, runs)
	same(c, "the most at once", most, limit)
}

func TestWhatNoNodeCanRunDoesNotBlockAPool(t *testing.T) {
	c := newCluster(t)
	succeed := func(context.Context) error { return nil }
	region := func(name string) func(*scheduler.Definition) {
		return func(d *scheduler.Definition) { d.Params = params.Values{"region": name} }
	}
	stays := c.start(defaults, blocks, servesRegions(succeed, "south"))
	goes := c.start(defaults, noop, servesRegions(succeed, "north"))
	stays.pool("db", 1)
	hog := stays.called(stays.runIn("db", "hog", "blocks"))
	noHandler, refused := goes.runIn("db", "no handler", "noop"), goes.runIn("db", "refused", "regional", region("north"))
	young := stays.runIn("db", "young", "regional", region("south"))
	goes.stop()
	stays.release(hog)
	stays.reaches(young.ID, scheduler.Success)
	stays.waitsFor(noHandler, scheduler.ForHandler)

	c.start(defaults, noop, servesRegions(succeed, "north"))
	stays.reaches(noHandler.ID, scheduler.Success)
	stays.reaches(refused.ID, scheduler.Success)
}

func TestARetryHoldsNoPlaceAndAHandOverKeepsItsTurn(t *testing.T) {
	c := newCluster(t)
	first := c.start(scheduler.Config{Node: "first"}, blocks, handler("fails", failsUntil(9)))
	first.pool("db", 1)
	retrying := first.reaches(first.runIn("db", "retries", "fails", retries(1, time.Hour)).ID, scheduler.Retrying)
	same(c, "when it goes on", first.waitsFor(retrying, scheduler.ForTime).Until, retrying.RetryAt)
	hog := first.called(first.runIn("db", "hog", "blocks"))
	next := first.runIn("db", "next", "blocks")
	second := c.start(scheduler.Config{Node: "second"}, blocks)
	first.stop()
	second.await(hog.ID, "it runs again", func(e scheduler.Execution) bool { return e.Node == "second" && e.Status == scheduler.Running })
	second.waitsFor(next, scheduler.ForPool)
}

func TestAPoolCanBeChangedWhileWorkRunsAndWaits(t *testing.T) {
	c := newCluster(t)
	n := c.start(defaults, blocks)
	db := n.pool("db", 1)
	n.pool("other", 1)
	var runs []scheduler.Execution
	for i := range 5 {
		runs = append(runs, n.runIn("db", fmt.Sprint(i), "blocks"))
	}
	n.called(runs[0])
	n.editPool(db, "db", 2)
	n.called(runs[1])

	n.editPool(db, "Warehouse", 1)
	same(c, "a job's pool", n.job(runs[4].JobID).Pool, "Warehouse")
	same(c, "places taken", n.waitsFor(runs[2], scheduler.ForPool).Pool.Running, 2)
	n.release(runs[0])

	moved := n.job(runs[4].JobID)
	moved.Pool = "other"
	_, err := n.UpdateJob(c.ctx, moved.ID, 0, moved.Definition)
	c.ok(err)
	n.called(runs[4])
	n.release(runs[1])
	n.startsAfter(runs[2], runs[1])

	// A running job takes its place with it.
	moved = n.job(runs[2].JobID)
	moved.Pool = ""
	_, err = n.UpdateJob(c.ctx, moved.ID, 0, moved.Definition)
	c.ok(err)
	n.called(runs[3])
}

func TestDueTimesBehindAFullPoolSaySo(t *testing.T) {
	w := newWarp(t, "2030-01-01 12:00:30")
	n := w.start(blocks, noop)
	n.pool("db", 1)
	hog := n.called(n.runIn("db", "hog", "blocks"))
	j := n.enabled(define("job", "blocks", cron("* * * * *", ""), inPool("db")))
	w.past(utc("2030-01-01 12:01:00"))
	waiting := n.awaitCount(j.ID, scheduler.Queued, 1)[0]
	why, err := n.Explain(n.ctx, j.ID, utc("2030-01-01 12:01:00"))
	n.ok(err)
	same(w.cluster, "why not", why.Execution.Wait.Cause, scheduler.ForPool)
	w.past(utc("2030-01-01 12:02:00"))
	skipped := n.awaitCount(j.ID, scheduler.Skipped, 1)[0]
	same(w.cluster, "reason", skipped.Reason, scheduler.ReasonPoolFull)
	same(w.cluster, "blocker", skipped.BlockerID, waiting.ID)

	n.release(hog)
	n.called(waiting)
	w.past(utc("2030-01-01 12:03:00"))
	same(w.cluster, "reason once it runs", n.awaitCount(j.ID, scheduler.Skipped, 2)[1].Reason, scheduler.ReasonOverlap)
	same(w.cluster, "incidents", len(n.incidents(j.ID)), 0)
}

func TestACrowdInAFullPoolHoldsUpNobody(t *testing.T) {
	c := newCluster(t)
	n := c.start(defaults, blocks, noop)
	n.pool("full", 1)
	n.pool("roomy", 1)
	n.called(n.runIn("full", "hog", "blocks"))
	waiting := n.runIn("full", "crowd", "noop", allowOverlap)
	c.ok(store.New(c.stores).Transact(c.ctx, func(session *store.Session) error {
		rows, err := session.QueueRowsOf(waiting.JobID)
		c.ok(err)
		copies := slices.Repeat(rows, 3000)
		for i := range copies {
			copies[i].Slot, copies[i].ExecutionID = store.ID(i+1), store.ID(i+1)
		}
		return session.AddQueueRows(copies)
	}))
	n.reaches(n.runIn("roomy", "neighbour", "noop").ID, scheduler.Success)
	_, err := n.RunNow(c.ctx, waiting.JobID, nil)
	c.refused(err, problem.TooMany, "already waiting for its pool")
}

func TestASystemJobsPoolIsCreatedAndKept(t *testing.T) {
	c := newCluster(t)
	n := c.start(defaults, noop, noop.SystemJob("report", job.Cron("0 0 1 1 *", "UTC"), none{}, job.Pool("Reports")))
	pools, err := n.Pools(c.ctx)
	c.ok(err)
	same(c, "the pool", pools[0].PoolDefinition, scheduler.PoolDefinition{Name: "Reports", Limit: 1})
	n.reaches(n.runNow(n.named("report").ID).ID, scheduler.Success)
	n.editPool(pools[0], "REPORTS", 4)
	_, err = n.UpdatePool(c.ctx, pools[0].ID, 0, scheduler.PoolDefinition{Name: "other", Limit: 4})
	c.refused(err, problem.Conflict, "system/report")
	if err := scheduler.Check(noop, noop.SystemJob("bad", job.Cron("0 0 1 1 *", "UTC"), none{}, job.Pool("a\nb"))); err == nil || !strings.Contains(err.Error(), "pool: must be one line") {
		t.Fatalf("a faulty name gave %v", err)
	}
}

func TestFaultyPoolsAreRefused(t *testing.T) {
	c := newCluster(t)
	n := c.start(defaults, noop)
	db := n.pool(" db ", 2)
	for says, d := range map[string]scheduler.PoolDefinition{
		"name: is required": {Limit: 1}, "limit: must be from 1": {Name: "a"}, "to 100000": {Name: "a", Limit: scheduler.PoolLimit + 1},
	} {
		_, err := n.CreatePool(c.ctx, d)
		c.refused(err, problem.Invalid, says)
	}
	_, err := n.CreatePool(c.ctx, scheduler.PoolDefinition{Name: "DB", Limit: 1})
	c.refused(err, problem.Conflict, "is taken")
	_, err = n.UpdatePool(c.ctx, db.ID, db.Version+1, db.PoolDefinition)
	c.refused(err, problem.Conflict, "someone else")
	_, err = n.CreateJob(c.ctx, define("job", "noop", manual, inPool("dbb")))
	c.refused(err, problem.Invalid, `pool: there is no pool "dbb"`)

	j := n.create(define("job", "noop", manual, inPool(" DB")))
	same(c, "the job's pool", j.Pool, "db")
	c.refused(n.DeletePool(c.ctx, db.ID), problem.Conflict, "default/job")
	c.ok(n.DeleteJob(c.ctx, j.ID))
	c.ok(n.DeletePool(c.ctx, db.ID))
	_, err = n.UndeleteJob(c.ctx, j.ID, "")
	c.refused(err, problem.Conflict, `its pool "db" no longer exists`)
	c.refused(n.DeletePool(c.ctx, db.ID), problem.NotFound, "no pool")
}
