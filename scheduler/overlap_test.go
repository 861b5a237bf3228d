package scheduler_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
)

// turnstile is the handler "turnstile". Each call waits until the test lets it through, or its context ends.
type turnstile struct {
	calls
	through chan error
}

func newTurnstile() *turnstile { return &turnstile{through: make(chan error)} }

func (t *turnstile) handler() *job.Handler[none] {
	return handler("turnstile", func(ctx context.Context) error {
		t.mu.Lock()
		t.runs = append(t.runs, *job.From(ctx))
		t.mu.Unlock()
		select {
		case err := <-t.through:
			return err
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	})
}

// open lets every call through from now on.
func (t *turnstile) open() { close(t.through) }

// dueTimes lists what a handler was called for, by a layout, with the trigger where that is not the schedule.
func (c *calls) dueTimes(layout string) string {
	var seen []string
	for _, run := range c.all() {
		seen = append(seen, strings.TrimSuffix(run.ScheduledAt.Format(layout)+":"+string(run.Trigger), ":schedule"))
	}
	return strings.Join(seen, " ")
}

func (n node) awaitCalls(c *calls, count int) {
	n.Helper()
	n.eventually(fmt.Sprint("the handler has had ", count, " calls"), func() bool { return len(c.all()) >= count })
}

func queueOf(most int) func(*scheduler.Definition) {
	return func(d *scheduler.Definition) { d.Overlap, d.MaxWaiting = scheduler.Queue, most }
}

func replaces(d *scheduler.Definition) { d.Overlap = scheduler.Replace }

func (n node) edit(id scheduler.ID, edits ...func(*scheduler.Definition)) {
	n.Helper()
	d := n.job(id).Definition
	for _, edit := range edits {
		edit(&d)
	}
	_, err := n.UpdateJob(n.ctx, id, 0, d)
	n.ok(err)
}

// awaitStory waits until a job's history, oldest first, reads as it should.
func (n node) awaitStory(id scheduler.ID, want string) {
	n.Helper()
	var got string
	defer func() {
		if got != want {
			n.Logf("its history is %q", got)
		}
	}()
	n.eventually("the history is "+want, func() bool {
		var rows []string
		for _, e := range n.history(id) {
			row := strings.TrimSpace(string(e.Status) + " " + string(e.Reason))
			if e.Count > 1 {
				row += fmt.Sprint(" ×", e.Count)
			}
			rows = append(rows, row)
		}
		got = strings.Join(rows, ", ")
		return got == want
	})
}

// nextMinutes lets some due times of an every-minute job come, one at a time.
func (w *warp) nextMinutes(n node, id scheduler.ID, count int) {
	w.Helper()
	for range count {
		due := n.job(id).NextDueAt
		w.to(due.Add(900 * time.Millisecond)) // It is overdue, and not yet late enough to join a catch-up.
		n.eventually("the due time is settled", func() bool { return n.job(id).NextDueAt.After(due) })
	}
}

var everyMinute = cron("* * * * *", "")

func TestQueuedDueTimesRunInOrderAndTheOldestGiveWay(t *testing.T) {
	w, gate := newWarp(t, "2030-01-01 12:00:30"), newTurnstile()
	n := w.start(gate.handler())
	j := n.enabled(define("job", "turnstile", everyMinute, queueOf(2), retries(1, 0)))
	w.nextMinutes(n, j.ID, 4)
	n.awaitStory(j.ID, "RUNNING, SKIPPED queue full, QUEUED, QUEUED")
	history := n.history(j.ID)
	same(w.cluster, "what it was skipped behind", history[1].BlockerID, history[0].ID)
	same(w.cluster, "backlog", n.job(j.ID).Backlog, scheduler.Backlog{Waiting: 2})

	gate.through <- errors.New("its retry keeps the lock")
	gate.open()
	n.awaitStory(j.ID, "SUCCESS, SKIPPED queue full, SUCCESS, SUCCESS")
	same(w.cluster, "calls", gate.dueTimes("04"), "01 01 03 04")
	n.accounted(j)
}

func TestWhatWaitsFollowsChangesToItsJob(t *testing.T) {
	edit := func(edit func(*scheduler.Definition)) func(node, scheduler.ID) {
		return func(n node, id scheduler.ID) { n.edit(id, edit) }
	}
	cancel := func(row int) func(node, scheduler.ID) {
		return func(n node, id scheduler.ID) {
			_, err := n.Cancel(n.ctx, n.history(id)[row].ID)
			n.ok(err)
		}
	}
	// Each starts from one due time that runs, two that wait, and a manual run that waits.
	for name, test := range map[string]struct {
		change     func(node, scheduler.ID)
		then, last string
	}{
		"disabled":      {node.disable, "RUNNING, SKIPPED disabled, SKIPPED disabled, QUEUED", "SUCCESS, SKIPPED disabled, SKIPPED disabled, SUCCESS"},
		"deleted":       {func(n node, id scheduler.ID) { n.ok(n.DeleteJob(n.ctx, id)) }, "CANCELLED, CANCELLED, CANCELLED, CANCELLED", ""},
		"a lower limit": {edit(queueOf(1)), "RUNNING, SKIPPED queue full, SKIPPED queue full, QUEUED", "SUCCESS, SKIPPED queue full, SKIPPED queue full, SUCCESS"},
		"allow":         {edit(allowOverlap), "RUNNING, RUNNING, RUNNING, RUNNING", "SUCCESS, SUCCESS, SUCCESS, SUCCESS"},
		"forbid":        {edit(func(d *scheduler.Definition) { d.Overlap = scheduler.Forbid }), "RUNNING, QUEUED, QUEUED, QUEUED", "SUCCESS, SUCCESS, SUCCESS, SUCCESS"},
		"a handler":     {edit(func(d *scheduler.Definition) { d.Handler = "blocks" }), "RUNNING, QUEUED, QUEUED, QUEUED", "SUCCESS, RUNNING, QUEUED, QUEUED"},
		"the holder":    {cancel(0), "CANCELLED, RUNNING, QUEUED, QUEUED", "CANCELLED, SUCCESS, SUCCESS, SUCCESS"},
		"the next":      {cancel(1), "RUNNING, CANCELLED, QUEUED, QUEUED", "SUCCESS, CANCELLED, SUCCESS, SUCCESS"},
	} {
		t.Run(name, func(t *testing.T) {
			w, gate := newWarp(t, "2030-01-01 12:00:30"), newTurnstile()
			n := w.start(gate.handler(), blocks)
			j := n.enabled(define("job", "turnstile", everyMinute, queueOf(5)))
			w.nextMinutes(n, j.ID, 3)
			n.runNow(j.ID)
			test.change(n, j.ID)
			n.awaitStory(j.ID, test.then)
			if gate.open(); test.last != "" {
				n.awaitStory(j.ID, test.last)
			}
		})
	}
}

func TestAQueuedRunWaitsForAllThatBeganSideBySide(t *testing.T) {
	c := newCluster(t)
	n := c.start(defaults, blocks)
	j := n.create(define("job", "blocks", manual, allowOverlap))
	first, second := n.called(n.runNow(j.ID)), n.called(n.runNow(j.ID))
	n.edit(j.ID, queueOf(1))
	n.runNow(j.ID)
	_, err := n.Cancel(n.ctx, first.ID)
	c.ok(err)
	n.awaitStory(j.ID, "CANCELLED, RUNNING, QUEUED")
	_, err = n.Cancel(n.ctx, second.ID)
	c.ok(err)
	n.awaitStory(j.ID, "CANCELLED, CANCELLED, RUNNING")
}

func TestNoRunIsStrandedWhileRunsCancelsAndEditsRace(t *testing.T) {
	c := newCluster(t)
	var alone sync.Mutex
	exclusive := handler("exclusive", func(context.Context) error {
		if !alone.TryLock() {
			return errors.New("two ran at once")
		}
		defer alone.Unlock()
		time.Sleep(time.Millisecond) // It gives a second one the time to show.
		return nil
	})
	nodes := []node{c.start(scheduler.Config{Node: "a"}, exclusive), c.start(scheduler.Config{Node: "b"}, exclusive)}
	j := nodes[0].create(define("job", "exclusive", manual, queueOf(3)))
	var racers sync.WaitGroup
	for _, n := range nodes {
		racers.Go(func() {
			for i := range 40 {
				e, err := n.RunNow(n.ctx, j.ID, nil)
				switch {
				case err == nil && i%4 == 1:
					_, err = n.Cancel(n.ctx, e.ID)
				case err == nil && i%8 == 2:
					d := j.Definition
					d.Overlap = []scheduler.Overlap{scheduler.Queue, scheduler.Replace}[i/8%2]
					_, err = n.UpdateJob(n.ctx, j.ID, 0, d)
				}
				if err != nil && !problem.Is(err, problem.Conflict) {
					t.Error(err)
				}
			}
		})
	}
	racers.Wait()
	c.eventually("all have ended", func() bool {
		return !slices.ContainsFunc(nodes[0].history(j.ID), func(e scheduler.Execution) bool { return !e.Status.Finished() })
	})
	same(c, "executions", len(nodes[0].history(j.ID)), 80)
	same(c, "failures", len(nodes[0].with(j.ID, scheduler.Failed)), 0)
}

func TestReplaceCancelsAndStartsOnlyOnceTheHandlerHasReturned(t *testing.T) {
	w, release, called := newWarp(t, "2030-01-01 12:00:30"), make(chan struct{}), make(chan context.Context, 3)
	n := w.start(handler("deaf", func(ctx context.Context) error {
		called <- ctx
		<-release
		return nil
	}))
	j := n.enabled(define("job", "deaf", everyMinute, replaces))
	w.nextMinutes(n, j.ID, 1)
	first := <-called
	w.nextMinutes(n, j.ID, 2)
	<-first.Done()
	n.awaitStory(j.ID, "RUNNING, SKIPPED replaced, QUEUED")
	close(release)
	n.awaitStory(j.ID, "CANCELLED replaced, SKIPPED replaced, SUCCESS")
}

func TestReplaceEndsAWaitForARetry(t *testing.T) {
	c := newCluster(t)
	n := c.start(defaults, handler("fails", failsUntil(9)))
	j := n.create(define("job", "fails", manual, replaces, retries(1, time.Hour)))
	first := n.reaches(n.runNow(j.ID).ID, scheduler.Retrying)
	n.runNow(j.ID)
	n.awaitStory(j.ID, "CANCELLED replaced, RETRYING")
	same(c, "its attempts", attemptStatuses(n.outcome(first.ID)), "FAILED")
}

func TestOverlapPoliciesAreCheckedAndDeclared(t *testing.T) {
	c := newCluster(t)
	n := c.start(defaults, noop, noop.SystemJob("in code", job.Manual(), none{}, job.Queue(7), job.FireAll()))
	for _, most := range []int{0, -1, scheduler.WaitingLimit + 1} {
		_, err := n.CreateJob(n.ctx, define("job", "noop", manual, queueOf(most)))
		c.refused(err, problem.Invalid, "max_waiting: must be from 1 to 10000")
	}
	n.edit(n.named("in code").ID, retries(2, time.Second))
	j := n.named("in code")
	same(c, "policies", fmt.Sprint(j.Overlap, " ", j.MaxWaiting, " ", j.Misfire, " ", j.LateLimit), "queue 7 fire_all 0s")

	var policy string
	c.ok(c.stores.DB.Raw("SELECT policy FROM belfry_jobs WHERE id = ?", n.create(define("plain", "noop", manual)).ID).Scan(&policy).Error)
	same(c, "what a plain job stores", policy, `{"retry_interval":10000}`)
}
