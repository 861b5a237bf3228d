package scheduler_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
)

func fanOut(f scheduler.FanOut) func(*scheduler.Definition) {
	return func(d *scheduler.Definition) { d.FanOut = f }
}

func items(listed ...string) func(*scheduler.Definition) {
	return fanOut(scheduler.FanOut{Items: listed})
}

// parts reads all of an execution's parts, by index.
func (n node) parts(id scheduler.ID) (all []scheduler.Execution) {
	n.Helper()
	for filter := (scheduler.PartFilter{Limit: scheduler.MaxLimit}); ; {
		list, err := n.Parts(n.ctx, id, filter)
		n.ok(err)
		all, filter.Cursor = append(all, list.Items...), list.Next
		if list.Next == "" {
			return all
		}
	}
}

func (n node) partStatuses(id scheduler.ID) string {
	n.Helper()
	var statuses []string
	for _, part := range n.parts(id) {
		statuses = append(statuses, string(part.Status))
	}
	return strings.Join(statuses, " ")
}

func (n node) awaitParts(id scheduler.ID, status scheduler.Status, count int) {
	n.Helper()
	n.await(id, fmt.Sprint(count, " parts are ", status), func(e scheduler.Execution) bool {
		return e.Parts != nil && e.Parts.ByStatus[status] == count
	})
}

func (c *cluster) rows(table string) (count int64) {
	c.Helper()
	c.ok(c.stores.DB.Table(table).Count(&count).Error)
	return count
}

// heldHandler is a handler whose calls wait until it is opened.
func heldHandler(key string) (h *job.Handler[none], open func()) {
	opened := make(chan struct{})
	return handler(key, func(ctx context.Context) error {
		select {
		case <-opened:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}), sync.OnceFunc(func() { close(opened) })
}

func TestEachPartHasItsOwnAttemptsLogAndKey(t *testing.T) {
	c := newCluster(t)
	var keys sync.Map
	send := handler("send", func(ctx context.Context) error {
		run := job.From(ctx)
		keys.Store(run.IdempotencyKey, run.ExecutionID)
		run.Log.Info(fmt.Sprintf("%s is %d of %d", run.Item, run.Shard, run.Shards))
		run.SetResult("sent to " + run.Item)
		switch {
		case run.Item == "broken", run.Item == "flaky" && run.Attempt == 1:
			return errors.New("no answer")
		case run.Item == "idle":
			return job.Skip("no statements")
		}
		return nil
	})
	n := c.start(defaults, send)
	j := n.enabled(define("statements", "send", manual, items(" 华东 ", "", "flaky", "broken", "华东", "idle"), retries(1, time.Millisecond)))
	e := n.outcome(n.runNow(j.ID).ID)

	same(c, "status", e.Status, scheduler.Failed)
	same(c, "error", e.Error, "1 of 5 parts failed; part 2: no answer")
	same(c, "the whole's attempts", len(e.Attempts), 0)
	same(c, "progress", [2]int64{e.ProgressDone, e.ProgressTotal}, [2]int64{5, 5})
	var attempts []string
	for i, part := range n.parts(e.ID) {
		attempts = append(attempts, attemptStatuses(part))
		of, _ := keys.Load(fmt.Sprint(e.ID, "-", i))
		same(c, "the execution of the part's key", of, any(e.ID.String()))
		log, err := n.WholeLog(c.ctx, part.ID, 0, "")
		c.ok(err)
		same(c, "lines", len(log.Items), part.Attempt)
		same(c, "line", log.Items[0].Text, fmt.Sprintf("%s is %d of 5", part.Part.Item, i))
	}
	same(c, "attempts", strings.Join(attempts, ", "), "SUCCESS, RETRY SUCCESS, RETRY FAILED, SUCCESS, SKIPPED")
	first := n.parts(e.ID)[0]
	same(c, "a part's result", n.outcome(first.ID).Result, "sent to 华东")
	_, err := n.RunAgain(c.ctx, first.ID)
	c.refused(err, problem.Conflict, "that is a part")

	var order []int
	for filter, more := (scheduler.PartFilter{FailedFirst: true, Limit: 2}), true; more; more = filter.Cursor != "" {
		list, err := n.Parts(c.ctx, e.ID, filter)
		c.ok(err)
		for _, part := range list.Items {
			order = append(order, part.Part.Index)
		}
		filter.Cursor = list.Next
	}
	same(c, "failed first", fmt.Sprint(order), "[2 4 0 1 3]")

	same(c, "history", len(n.history(j.ID)), 1)
	same(c, "incidents", c.rows("belfry_incidents"), 1)
	same(c, "the trouble", n.job(j.ID).TroubleID, e.ID)
	overview, err := n.Overview(c.ctx)
	c.ok(err)
	tallied := map[scheduler.Status]int64{}
	for _, hour := range overview.Hours {
		maps.Copy(tallied, hour.Outcomes)
	}
	same(c, "tallied failures", tallied[scheduler.Failed], 1)

	c.ok(n.DeleteExecution(c.ctx, e.ID))
	for _, table := range []string{"belfry_parts", "belfry_fan_outs", "belfry_attempts", "belfry_log_lines"} {
		same(c, "rows left in "+table, c.rows(table), 0)
	}
}

func TestPartsSpreadAndTheirExecutionEndsOnce(t *testing.T) {
	c := newCluster(t)
	var arrived atomic.Pointer[sync.WaitGroup]
	together := handler("together", func(context.Context) error {
		arrived.Load().Done()
		arrived.Load().Wait()
		return nil
	})
	var n node
	for _, name := range []string{"a", "b", "c"} {
		n = c.start(scheduler.Config{Node: name}, together)
	}
	j := n.create(define("shards", "together", manual, fanOut(scheduler.FanOut{Shards: 6})))
	const rounds = 8
	ranOn := map[string]int{}
	for range rounds {
		all := &sync.WaitGroup{}
		all.Add(6)
		arrived.Store(all)
		e := n.outcome(n.runNow(j.ID).ID)
		same(c, "status", e.Status, scheduler.Success)
		for _, part := range n.parts(e.ID) {
			ranOn[part.Node]++
		}
	}
	for _, name := range []string{"a", "b", "c"} {
		if ranOn[name] < rounds {
			t.Errorf("the parts ran on %v, which is not spread", ranOn)
		}
	}
	same(c, "successes", len(n.with(j.ID, scheduler.Success)), rounds)
}

func TestParallelHoldsThroughRetriesAndAHandOver(t *testing.T) {
	c := newCluster(t)
	var mu sync.Mutex
	running, most, successes := 0, 0, map[int]int{}
	proceed := make(chan struct{})
	work := handler("work", func(ctx context.Context) (err error) {
		run := job.From(ctx)
		mu.Lock()
		running++
		most = max(most, running)
		mu.Unlock()
		select {
		case <-proceed:
		case <-ctx.Done():
			err = ctx.Err()
		}
		if run.Attempt == 1 && run.Shard%2 == 0 {
			err = errors.New("try again")
		}
		mu.Lock()
		defer mu.Unlock()
		running--
		if err == nil {
			successes[run.Shard]++
		}
		return err
	})
	leaves, stays := c.start(defaults, work), c.start(defaults, work)
	j := stays.create(define("limited", "work", manual, fanOut(scheduler.FanOut{Shards: 20, Parallel: 3}), retries(1, time.Millisecond)))
	e := stays.runNow(j.ID)
	stays.awaitParts(e.ID, scheduler.Running, 3)
	same(c, "the job's unfinished executions", fmt.Sprint(stays.job(j.ID).Unfinished), fmt.Sprint([]scheduler.ID{e.ID}))
	same(c, "a second run", stays.runNow(j.ID).Reason, scheduler.ReasonOverlap)
	leaves.stop()
	c.eventually("three parts run again", func() bool {
		mu.Lock()
		defer mu.Unlock()
		return running == 3
	})
	close(proceed)
	same(c, "status", stays.outcome(e.ID).Status, scheduler.Success)
	same(c, "most at once", most, 3)
	same(c, "successes", fmt.Sprint(slices.Collect(maps.Values(successes))), fmt.Sprint(slices.Repeat([]int{1}, 20)))
}

func TestCancellingAndDeletingEndEveryPart(t *testing.T) {
	c := newCluster(t)
	n := c.start(defaults, handler("mixed", func(ctx context.Context) error {
		switch job.From(ctx).Shard {
		case 0:
			return nil
		case 1:
			return errors.New("again in an hour")
		}
		<-ctx.Done()
		return nil
	}))
	j := n.create(define("mixed", "mixed", manual, fanOut(scheduler.FanOut{Shards: 5, Parallel: 2}), retries(1, time.Hour)))
	for _, stop := range []func(scheduler.ID) error{
		func(id scheduler.ID) error {
			_, err := n.Cancel(c.ctx, id)
			return err
		},
		func(scheduler.ID) error { return n.DeleteJob(c.ctx, j.ID) },
	} {
		e := n.runNow(j.ID)
		c.eventually("the parts are under way", func() bool { return n.partStatuses(e.ID) == "SUCCESS RETRYING RUNNING QUEUED QUEUED" })
		c.ok(stop(e.ID))
		same(c, "status", n.outcome(e.ID).Status, scheduler.Cancelled)
		same(c, "parts", n.partStatuses(e.ID), "SUCCESS CANCELLED CANCELLED CANCELLED CANCELLED")
	}
}

func TestAnEditLeavesAFanOutUnderWayAlone(t *testing.T) {
	c := newCluster(t)
	held, open := heldHandler("held")
	var other calls
	n := c.start(defaults, held, other.handler("other"))
	j := n.create(define("edited", "held", manual, fanOut(scheduler.FanOut{Items: []string{"a", "b", "c"}, Parallel: 1})))
	e := n.runNow(j.ID)
	n.awaitParts(e.ID, scheduler.Running, 1)
	_, err := n.UpdateJob(c.ctx, j.ID, 0, define("edited", "other", manual, items("x")))
	c.ok(err)
	open()
	n.reaches(e.ID, scheduler.Success)
	same(c, "parts", n.partStatuses(e.ID), "SUCCESS SUCCESS SUCCESS")
	same(c, "calls of the new handler", len(other.all()), 0)
	n.outcome(n.runNow(j.ID).ID)
	same(c, "the next run's item", other.all()[0].Item, "x")
}

func TestALargeFanOutLeavesRoomForOtherJobs(t *testing.T) {
	c := newCluster(t)
	opened := make(chan struct{})
	shared := handler("shared", func(ctx context.Context) error {
		if job.From(ctx).JobName == "large" {
			select {
			case <-opened:
			case <-ctx.Done():
			}
		}
		return nil
	})
	n := c.start(scheduler.Config{Concurrency: 40}, shared)
	listed := make([]string, 1200)
	for i := range listed {
		listed[i] = fmt.Sprintf("%080d", i) // Together they are longer than a TEXT column.
	}
	large := n.create(define("large", "shared", manual, items(listed...)))
	e := n.runNow(large.ID)
	n.awaitParts(e.ID, scheduler.Running, 36)

	n.awaitCount(n.enabled(define("plain", "shared", everySecond)).ID, scheduler.Success, 1)
	n.reaches(n.runNow(n.create(define("small", "shared", manual, items("a", "b"))).ID).ID, scheduler.Success)
	close(opened)
	same(c, "successes", n.reaches(e.ID, scheduler.Success).Parts.ByStatus[scheduler.Success], len(listed))
	same(c, "the last item", n.parts(e.ID)[len(listed)-1].Part.Item, listed[len(listed)-1])
	_, err := n.ClearExecutions(c.ctx, scheduler.ExecutionFilter{JobID: large.ID})
	c.ok(err)
	same(c, "parts that are left", c.rows("belfry_parts"), 2)
}

func TestAFixedDelayCountsFromItsLastPart(t *testing.T) {
	c := newCluster(t)
	var called calls
	each := called.handler("each")
	n := c.start(defaults, each, each.SystemJob("paced", job.FixedDelay(time.Second).InitialDelay(0), none{}, job.Shards(3), job.Parallel(2)))
	runs := n.awaitCount(n.named("paced").ID, scheduler.Success, 2)
	same(c, "the next due time", runs[1].ScheduledAt, runs[0].FinishedAt.Add(time.Second))
	same(c, "shards", called.all()[0].Shards, 3)
}

func TestAFanOutIsChecked(t *testing.T) {
	c := newCluster(t)
	n := c.idle(defaults, noop)
	for says, f := range map[string]scheduler.FanOut{
		"exactly one of":        {Shards: 2, Everywhere: true},
		"must have exactly":     {Parallel: 2},
		"at least one item":     {Items: []string{" ", ""}},
		"from 1 to 10000":       {Shards: 10_001},
		"from 0 to 10000":       {Shards: 1, Parallel: -1},
		"has 10001 items":       {Items: slices.Repeat([]string{"a"}, 10_001)},
		"more than one line":    {Items: []string{"a\nb"}},
		"more than 16 KiB":      {Items: []string{strings.Repeat("a", 17<<10)}},
		"at most 1 MiB":         {Items: slices.Repeat([]string{strings.Repeat("a", 1<<10)}, 1025)},
		"is not text: number 2": {Items: []string{"a", "\x00"}},
	} {
		_, err := n.CreateJob(c.ctx, define("wrong", "noop", manual, fanOut(f)))
		c.refused(err, problem.Invalid, says)
	}
	for says, option := range map[string]job.Option{
		"fan_out.items: must have": job.Items(), "fan_out.shards: must be": job.Shards(0), "fan_out: must have": job.Parallel(2), "labels:": job.Label("a b", ""),
	} {
		if err := scheduler.Check(noop, noop.SystemJob("wrong", job.Manual(), none{}, option)); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want a mistake that says %q", err, says)
		}
	}
}

func TestPartsTakePlacesInAPoolAndLeaveTurnsToOthers(t *testing.T) {
	c := newCluster(t)
	held, open := heldHandler("held")
	c.start(defaults, held)
	n := c.start(defaults, held)
	_, err := n.CreatePool(c.ctx, scheduler.PoolDefinition{Name: "erp", Limit: 2})
	c.ok(err)
	pooled := func(d *scheduler.Definition) { d.Pool = "erp" }
	wide := n.runNow(n.create(define("wide", "held", manual, pooled, fanOut(scheduler.FanOut{Shards: 250}))).ID)
	n.awaitParts(wide.ID, scheduler.Running, 2)
	plain := n.runNow(n.create(define("plain", "held", manual, pooled)).ID)
	n.await(plain.ID, "it waits for the pool", func(e scheduler.Execution) bool { return e.Wait != nil && e.Wait.Cause == scheduler.ForPool })
	last := n.parts(wide.ID)[249]
	same(c, "the last part's wait", n.reaches(last.ID, scheduler.Queued).Wait.Cause, scheduler.ForParts)
	n.awaitParts(wide.ID, scheduler.Running, 2)

	open()
	n.reaches(wide.ID, scheduler.Success)
	if started := n.outcome(plain.ID).StartedAt; !started.Before(n.outcome(last.ID).StartedAt) {
		t.Errorf("the pool's other job started at %v, after every part", started)
	}
}

func TestAFreezeHoldsThePartsThatHaveNotStarted(t *testing.T) {
	c := newCluster(t)
	held, open := heldHandler("held")
	n := c.start(defaults, held)
	e := n.runNow(n.create(define("frozen", "held", manual, fanOut(scheduler.FanOut{Shards: 3, Parallel: 1}))).ID)
	n.awaitParts(e.ID, scheduler.Running, 1)
	freeze, err := n.CreateFreeze(c.ctx, scheduler.FreezeDefinition{Until: n.Now().Add(time.Hour)})
	c.ok(err)
	open()
	n.await(e.ID, "it waits for the freeze", func(e scheduler.Execution) bool { return e.Wait != nil && e.Wait.Cause == scheduler.ForFreeze })
	same(c, "parts", n.partStatuses(e.ID), "SUCCESS QUEUED QUEUED")
	_, err = n.EndFreeze(c.ctx, freeze.ID)
	c.ok(err)
	n.reaches(e.ID, scheduler.Success)
}

func TestALaterRunReplacesAFanOutOnceAllItsPartsHaveStopped(t *testing.T) {
	c := newCluster(t)
	held, open := heldHandler("held")
	n := c.start(defaults, held)
	replaces := func(d *scheduler.Definition) { d.Overlap = scheduler.Replace }
	j := n.create(define("replaced", "held", manual, replaces, fanOut(scheduler.FanOut{Shards: 3, Parallel: 2})))
	first := n.runNow(j.ID)
	n.awaitParts(first.ID, scheduler.Running, 2)
	second := n.runNow(j.ID)
	n.awaitParts(second.ID, scheduler.Running, 2)
	same(c, "the first one's parts", n.partStatuses(first.ID), "CANCELLED CANCELLED CANCELLED")
	same(c, "reason", n.reaches(first.ID, scheduler.Cancelled).Reason, scheduler.ReasonReplaced)
	open()
	n.reaches(second.ID, scheduler.Success)
}

func TestAnEndedFanOutPassesItsLockToTheNextInTheQueue(t *testing.T) {
	c := newCluster(t)
	held, open := heldHandler("held")
	n := c.start(defaults, held)
	queues := func(d *scheduler.Definition) { d.Overlap = scheduler.Queue }
	j := n.create(define("queued", "held", manual, queues, items("a", "b")))
	first := n.runNow(j.ID)
	n.awaitParts(first.ID, scheduler.Running, 2)
	second := n.runNow(j.ID)
	_, err := n.UpdateJob(c.ctx, j.ID, 0, define("queued", "held", manual, queues, items("a", "b", "c")))
	c.ok(err)
	open()
	same(c, "the parts of the one that waited through an edit", n.reaches(second.ID, scheduler.Success).Parts.Total, 3)
	same(c, "the parts of the first", n.reaches(first.ID, scheduler.Success).Parts.Total, 2)
}
