//go:build integration

package faulttest

import (
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler"
)

const (
	resumeTime = 3 * time.Second
	// inFlight is how long after a store stops a call that was already under way can still arrive.
	inFlight = time.Second
)

func TestNodeCutOffFromOneStoreKeepsItsWork(t *testing.T) {
	for name, pick := range map[string]func(*node) *wire{"Redis": func(n *node) *wire { return n.redis }, "SQL": func(n *node) *wire { return n.sql }} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			c.start("a", "b")
			victim := c.leader()
			long := c.runOn(victim, "long")
			tickers := c.tickers()
			c.betweenTicks()
			pick(victim).cut()
			cutAt := time.Now()
			time.Sleep(3 * c.lease)
			pick(victim).mend()
			c.nothingMissed(c.judge())
			c.keptFiring(tickers, period{cutAt.Add(c.lease), cutAt.Add(3 * c.lease)})
			c.endsAs(long.ID, "SUCCESS: SUCCESS")
		})
	}
}

func TestNodeCutOffFromRedisHandsOverARetry(t *testing.T) {
	c := newCluster(t)
	a := c.start("a", "b")[0]
	retried := c.runOn(a, "retried", func(d *scheduler.Definition) { d.Timeout, d.MaxRetries, d.RetryInterval = time.Second, 1, c.lease })
	a.redis.cut()
	if e := c.endsAs(retried.ID, "FAILED: RETRY FAILED"); e.Node != "b" {
		t.Errorf("the retry ran on node %s", e.Node)
	}
	c.judge()
}

func TestNodeCutOffFromBothStoresCancelsBeforeItsLeaseEnds(t *testing.T) {
	c := newCluster(t)
	a := c.start("a", "b")[0]
	long := c.runOn(a, "long")
	c.tickers()
	a.redis.cut()
	a.sql.cut()
	cutAt := time.Now()
	calls := c.awaitCalls("long", 2)
	if !calls[0].hungUp {
		t.Fatal("the old attempt was still running when the new one began")
	}
	c.within("cancelling", cutAt, calls[0].ended, c.lease)
	a.redis.mend()
	a.sql.mend()
	time.Sleep(c.lease)
	c.nothingMissed(c.judge())
	c.endsAs(long.ID, "SUCCESS: LOST SUCCESS")
}

// outage stops a store for three leases, and lets a held call finish meanwhile.
func (c *cluster) outage(server *testserver.Server, reason scheduler.Reason) {
	long := c.runOn(c.start("a", "b")[0], "long")
	tickers := c.tickers()
	server.Kill()
	stoppedAt := time.Now()
	time.Sleep(2 * c.lease)
	c.witness.release()
	time.Sleep(c.lease)
	startingAt := time.Now()
	c.ok(server.Start())
	backAt := time.Now()
	for _, name := range tickers {
		if calls := c.witness.arrivedBetween(name, stoppedAt.Add(inFlight), startingAt); len(calls) > 0 {
			c.Errorf("%s started during the outage: %+v", name, calls)
		}
	}
	c.within("resuming", backAt, c.awaitCallAfter(tickers[0], startingAt).arrived, resumeTime)
	time.Sleep(c.lease) // Time for a takeover that must not come.
	v := c.judge()
	c.endsAs(long.ID, "SUCCESS: SUCCESS")
	for outcome := range v.outcomes {
		if strings.HasPrefix(outcome, "MISSED") && outcome != "MISSED "+string(reason) {
			c.Errorf("outcomes: %v", v.outcomes)
		}
	}
	if v.missed(reason) < int64(3*len(tickers)) || v.takenOver > 0 {
		c.Errorf("outcomes: %v, with %d takeovers", v.outcomes, v.takenOver)
	}
}

func TestRedisStopsAndComesBackEmpty(t *testing.T) {
	c := newCluster(t)
	c.outage(c.redis.Server, scheduler.ReasonRedisDown)
}

func TestSQLStopsWhileHandlersFinish(t *testing.T) {
	c := newClusterWithOwnSQL(t)
	c.outage(c.sql.Server, scheduler.ReasonDatabaseDown)
}

func (c *cluster) flushRedis() error {
	client := redis.NewClient(&redis.Options{Addr: c.redis.Addr, MaxRetries: -1})
	defer client.Close()
	return client.FlushAll(c.ctx).Err()
}

func TestFlushingRedisMissesNothing(t *testing.T) {
	c := newCluster(t)
	nodes := c.start("a", "b", "c")
	// Redis is then this node's only sign of life.
	long := c.runOn(nodes[0], "long")
	nodes[0].sql.cut()
	c.tickers()
	c.add("overlaps", "for=1500ms", everySecond)
	for range 30 {
		time.Sleep(270 * time.Millisecond)
		c.ok(c.flushRedis())
	}
	nodes[0].sql.mend()
	c.nothingMissed(c.judge())
	c.endsAs(long.ID, "SUCCESS: SUCCESS")
}

func TestLostRepliesRunEachDueTimeOnce(t *testing.T) {
	for name, test := range map[string]struct {
		onRedis bool
		*interruption
	}{
		"to a claim":          {true, &interruption{on: "belfry:claims", deliver: true}},
		"to an insert":        {false, &interruption{after: "INSERT INTO belfry_executions", on: "COMMIT", deliver: true}},
		"to an outcome":       {false, &interruption{after: "DELETE belfry_queue", on: "COMMIT", deliver: true}},
		"the outcome is lost": {false, &interruption{after: "DELETE belfry_queue", on: "COMMIT"}},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			a := c.start("a")[0]
			tickers := c.tickers()
			if test.onRedis {
				a.redis.interrupt(test.interruption, 5)
			} else {
				a.sql.interrupt(test.interruption, 4)
			}
			c.eventually("the replies are dropped", func() bool { return test.left.Load() <= 0 })
			c.awaitCallAfter(tickers[0], time.Now().Add(2*time.Second))
			v := c.judge()
			if c.nothingMissed(v); v.calls != v.outcomes["SUCCESS "] || v.calls != v.dueTimes {
				t.Errorf("%d calls for %v", v.calls, v.outcomes)
			}
		})
	}
}

func TestClaimWhoseRowWasNeverWrittenPassesToAnotherNode(t *testing.T) {
	c := newCluster(t)
	a := c.start("a", "b")[0]
	c.involve(a, every(3))
	c.betweenTicks()
	a.sql.interrupt(&interruption{on: "INSERT INTO belfry_executions", then: a.kill}, 1)
	c.eventually("the claimant dies", a.exited)
	time.Sleep(scheduler.DefaultMisfireWindow + time.Second)
	v := c.judge()
	if c.nothingMissed(v); v.outcomes["SKIPPED overlap"] > 0 || v.takenOver > 0 {
		t.Errorf("outcomes: %v, with %d takeovers", v.outcomes, v.takenOver)
	}
}

// Overlap is allowed, so that the job's lock does not hide a second execution of one due time.
func TestSlowCommitIsNotRunAgainByTheNodeThatTakesItsClaim(t *testing.T) {
	c := newCluster(t)
	a := c.start("a", "b")[0]
	c.involve(a, everySecond, func(d *scheduler.Definition) { d.Overlap = scheduler.Allow })
	slow := &interruption{after: "INSERT INTO belfry_executions", on: "COMMIT", stall: 2 * time.Second}
	a.sql.interrupt(slow, 2)
	c.eventually("the commits have gone through", func() bool { return slow.left.Load() < 0 })
	c.nothingMissed(c.judge())
}

func TestADueTimeIsNotSkippedBehindAnotherNodesOutcomeThatIsOnItsWay(t *testing.T) {
	c := newCluster(t)
	a := c.start("a", "b")[0]
	nodes, err := c.desk().Nodes(c.ctx)
	c.ok(err)
	leaveTo := func(name string) {
		for _, listed := range nodes {
			c.ok(c.desk().DrainNode(c.ctx, listed.ID, listed.Name != name))
		}
	}
	leaveTo("a")
	c.add("quick", "", everySecond)
	c.awaitCalls("quick", 2)
	c.betweenTicks()
	a.sql.interrupt(&interruption{after: "DELETE belfry_queue", on: "COMMIT", stall: 1600 * time.Millisecond}, 1)
	c.awaitCallAfter("quick", time.Now())
	leaveTo("b")
	c.awaitCallAfter("quick", time.Now().Add(2*time.Second))
	c.betweenTicks() // Judging disables the job, which skips a due time that it finds waiting.
	if v := c.judge(); v.outcomes["SKIPPED overlap"] > 0 {
		t.Errorf("a job that returns at once was skipped: %v", v.outcomes)
	}
}

func TestSentinelFailover(t *testing.T) {
	c := newCluster(t)
	replica := testserver.StartRedis(t, "--replicaof", "127.0.0.1", c.redis.Port())
	client := redis.NewClient(&redis.Options{Addr: replica.Addr})
	defer client.Close()
	c.eventually("the replica is in step", func() bool { return strings.Contains(client.Info(c.ctx, "replication").Val(), "master_link_status:up") })
	c.otherRedisURL = "redis://" + testserver.StartSentinel(t, c.redis, "sentinel known-replica belfry 127.0.0.1 "+replica.Port()).Addr + "/0?master_name=belfry"
	long := c.runOn(c.start("a", "b")[0], "long")
	tickers := c.tickers()
	c.redis.Kill()
	c.awaitCallAfter(tickers[0], time.Now().Add(inFlight))
	time.Sleep(c.lease)
	c.judge()
	c.endsAs(long.ID, "SUCCESS: SUCCESS")
}
