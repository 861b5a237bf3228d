//go:build integration

package faulttest

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/schedule"
)

func TestKilledNodeIsTakenOver(t *testing.T) {
	for _, role := range []string{"leader", "follower"} {
		t.Run(role, func(t *testing.T) {
			c := newCluster(t)
			c.lease = cmp.Or(*leaseFlag, c.lease)
			nodes := c.start("a", "b", "c")
			victim := c.leader()
			if role == "follower" {
				victim = nodes[slices.IndexFunc(nodes, func(n *node) bool { return n != victim })]
			}
			long := c.runOn(victim, "long")
			pinned := c.runOn(victim, "pinned", func(d *scheduler.Definition) { d.Takeover = false })
			tickers := c.tickers()
			c.betweenTicks()
			killedAt := time.Now()
			victim.kill()

			again := c.awaitCalls("long", 2)[1]
			c.within("takeover", killedAt, again.arrived, c.lease+2*time.Second)
			c.nothingMissed(c.judge())
			c.keptFiring(tickers, period{killedAt, again.arrived})
			c.endsAs(long.ID, "SUCCESS: LOST SUCCESS")
			c.endsAs(pinned.ID, "FAILED: LOST")
		})
	}
}

func TestFrozenNodeIsTakenOverAndItsLateWritesChangeNothing(t *testing.T) {
	c := newCluster(t)
	a := c.start("a", "b")[0]
	long := c.runOn(a, "long")
	c.tickers()
	a.freeze(func() { c.awaitCalls("long", 2) })
	c.eventually("the old owner lets go", func() bool { return c.witness.calls("long")[0].hungUp })
	time.Sleep(c.lease) // Whatever it has to write, it has tried by now.
	c.judge()
	if e := c.endsAs(long.ID, "SUCCESS: LOST SUCCESS"); e.Node != "b" {
		t.Errorf("the outcome is node %s's", e.Node)
	}
}

func TestNodeFrozenInsideATransactionHoldsNoJobForLong(t *testing.T) {
	c := newCluster(t)
	a := c.start("a", "b")[0]
	c.involve(a, everySecond)
	inside := make(chan struct{}, 1)
	resume := a.sql.pauseAt("FROM belfry_marks FORCE INDEX (PRIMARY)", inside)
	c.eventually("the node holds its jobs' locks", func() bool { return len(inside) > 0 })
	a.freeze(func() {
		frozenAt := time.Now()
		for _, j := range c.jobs {
			c.awaitCallAfter(j.Name, frozenAt.Add(time.Second))
		}
		resume()
		a.sql.mend()
	})
	// Judging disables the jobs, which would miss the due times that are still being worked off.
	wokenAt := time.Now()
	for _, j := range c.jobs {
		c.awaitCallAfter(j.Name, wokenAt.Add(3*time.Second))
	}
	c.nothingMissed(c.judge())
}

// With a slow database, a job's next due time has always come before its last outcome is stored.
func TestStoppingNodeThatIsBehindBeginsNoLaterDueTime(t *testing.T) {
	c := newCluster(t)
	c.lease = 10 * time.Second // With a shorter one, the slow database would count as down.
	a := c.node("a")
	a.env = append(a.env, "BELFRY_GRACE=30s")
	a.launch()
	a.awaitReady()
	c.add("behind", "", everySecond)
	c.awaitCalls("behind", 1)
	a.sql.add("slow", "latency", "downstream", `{"latency": 150}`)
	c.eventually("the node is more than a due time behind", func() bool {
		return slices.ContainsFunc(c.witness.calls("behind"), func(made call) bool { return made.arrived.Sub(made.due) > 1500*time.Millisecond })
	})
	toldAt := time.Now()
	a.terminate()
	for _, made := range c.witness.calls("behind") {
		if made.due.After(toldAt.Add(time.Second)) {
			t.Fatalf("the node began a time that was due %v after it was told to stop", made.due.Sub(toldAt))
		}
	}
}

func TestLongJobKeepsItsLockPastTheLease(t *testing.T) {
	c := newCluster(t)
	c.start("a", "b")
	j := c.add("long", "held=1", everySecond)
	c.awaitCalls("long", 1)
	time.Sleep(3 * c.lease)
	if calls := c.witness.calls("long"); len(calls) != 1 || calls[0].hungUp {
		t.Errorf("calls: %+v", calls)
	}
	if v := c.judge(); v.outcomes["SKIPPED overlap"] < 8 {
		t.Errorf("outcomes: %v", v.outcomes)
	}
	c.endsAs(c.history(j.ID)[0].ID, "SUCCESS: SUCCESS")
}

func TestQuickJobsOnNodesStartedApartAndLeadershipComingBack(t *testing.T) {
	c := newCluster(t)
	a := c.start("a")[0]
	c.tickers()
	c.add("rate", "for=10ms", schedule.Spec{Kind: schedule.Rate, Every: 1300 * time.Millisecond})
	c.add("delay", "for=10ms", schedule.Spec{Kind: schedule.Delay, Every: time.Second})
	time.Sleep(3 * time.Second)
	b := c.start("b")[0]
	time.Sleep(2 * time.Second)
	a.freeze(func() { c.eventually("b leads", func() bool { return c.leader() == b }) })
	time.Sleep(time.Second)
	b.terminate()
	c.eventually("a leads again", func() bool { return c.leader() == a })
	c.awaitCallAfter("delay", time.Now())
	c.nothingMissed(c.judge())
}

func TestClocksApartRunNothingEarlyOrTwice(t *testing.T) {
	c := newCluster(t)
	c.node("ahead").env = []string{clockOffset + "=3s"}
	c.node("behind").env = []string{clockOffset + "=-3s"}
	c.start("ahead", "behind")
	tickers := c.tickers()
	from := time.Now()
	time.Sleep(6 * time.Second)
	c.nothingMissed(c.judge())
	c.keptFiring(tickers, period{from, from.Add(6 * time.Second)})
}

func TestRollingRestartWithAChangedSystemSchedule(t *testing.T) {
	c := newCluster(t)
	for _, name := range []string{"a", "b", "c"} {
		c.node(name).env = []string{systemCron + "=*/2 * * * * *"}
	}
	nodes := c.start("a", "b", "c")
	c.awaitCalls("ticker", 1)
	list, err := c.desk().Jobs(c.ctx, scheduler.JobFilter{Search: "ticker"})
	c.ok(err)
	c.jobs = append(c.jobs, list.Items...)
	long := c.runOn(nodes[0], "long", func(d *scheduler.Definition) { d.MaxRetries = 1 })
	c.tickers()

	var newSince, oldUntil time.Time
	for i, n := range nodes {
		oldUntil = time.Now()
		n.terminate()
		n.env = []string{systemCron + "=*/3 * * * * *"}
		if c.start(n.name); i == 0 {
			newSince = time.Now()
		}
		time.Sleep(2 * time.Second)
	}
	endedAt := c.awaitCallAfter("ticker", time.Now()).due
	c.nothingMissed(c.judge())

	ran := map[int64]bool{}
	for _, e := range c.history(list.Items[0].ID) {
		ran[e.ScheduledAt.Unix()] = true
	}
	for at := c.witness.calls("ticker")[0].due; at.Before(endedAt); at = at.Add(time.Second) {
		old, fresh := at.Unix()%2 == 0 && at.Before(oldUntil.Add(-time.Second)), at.Unix()%3 == 0 && at.After(newSince)
		if (old || fresh) && !ran[at.Unix()] {
			t.Errorf("%v was lost (old schedule: %v, new: %v)", at, old, fresh)
		}
	}
	e, err := c.desk().Execution(c.ctx, long.ID)
	c.ok(err)
	handedOver := func(a scheduler.Attempt) bool { return a.Status == scheduler.Cancelled }
	if rest := slices.DeleteFunc(e.Attempts, handedOver); e.Attempt < 2 || len(rest) != 1 || rest[0].Status != scheduler.Success {
		t.Errorf("handing over cost a retry or a loss: %+v", e)
	}
}

func TestAllNodesDownTwice(t *testing.T) {
	c := newCluster(t)
	nodes := c.start("a", "b")
	c.add("skips", "", everySecond)
	catches := c.add("catches-up", "", everySecond, func(d *scheduler.Definition) { d.Misfire = scheduler.FireOnce })
	var outages []period
	for range 2 {
		c.awaitCallAfter("catches-up", time.Now().Add(2*time.Second))
		c.betweenTicks()
		for _, n := range nodes {
			n.kill()
		}
		from := time.Now()
		time.Sleep(9 * time.Second)
		outages = append(outages, period{from, time.Now().Add(-scheduler.DefaultMisfireWindow)})
		c.start("a", "b")
	}
	c.awaitCallAfter("catches-up", time.Now().Add(time.Second))
	if v := c.judge(); v.missed(scheduler.ReasonNoNodeUp) < 12 {
		t.Errorf("outcomes: %v", v.outcomes)
	}
	for _, seen := range c.witness.calls("skips") {
		if slices.ContainsFunc(outages, func(p period) bool { return seen.due.After(p.from) && seen.due.Before(p.to) }) {
			t.Errorf("the missed %v ran", seen.due)
		}
	}
	catchUps := slices.DeleteFunc(c.history(catches.ID), func(e scheduler.Execution) bool { return e.Trigger != job.TriggerCatchUp })
	if len(catchUps) != 2 {
		t.Errorf("%d catch-ups for two outages", len(catchUps))
	}
}

func TestFourNodesStartAtOnceOnAnEmptyDatabase(t *testing.T) {
	c := newCluster(t)
	c.start("a", "b", "c", "d")
	c.awaitCalls(c.tickers()[0], 2)
	c.nothingMissed(c.judge())
}

func TestHandlerThatExitsTheProcessFailsAfterThreeLosses(t *testing.T) {
	c := newCluster(t)
	n := c.start("a")[0]
	var innocent []scheduler.Execution
	for i := range 2 {
		innocent = append(innocent, c.runOn(n, fmt.Sprint("innocent-", i)))
	}
	j := c.add("exits", "", manual, func(d *scheduler.Definition) { d.Handler, d.Params = "exits", nil })
	killer, err := c.desk().RunNow(c.ctx, j.ID, nil)
	c.ok(err)
	for loss := 1; loss <= 3; loss++ {
		c.eventually("the node dies", n.exited)
		if n.launch(); loss == 2 {
			// Long enough for them to be running still when the third loss comes, if they went together.
			c.awaitCallAfter("innocent-0", time.Now())
			time.AfterFunc(time.Second, c.witness.release)
		}
	}
	c.endsAs(killer.ID, "FAILED: LOST LOST LOST")
	for _, e := range innocent {
		c.endsAs(e.ID, "SUCCESS: LOST LOST SUCCESS")
	}
	c.judge()
}
