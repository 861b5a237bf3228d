//go:build integration

package faulttest

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/belfry/belfry/scheduler"
)

// addPool adds a pool, and jobs that want more of it every second than it has.
func (c *cluster) addPool(limit, jobs int, query string) (names []string) {
	c.Helper()
	_, err := c.desk().CreatePool(c.ctx, scheduler.PoolDefinition{Name: "shared", Limit: limit})
	c.ok(err)
	for i := range jobs {
		names = append(names, c.add(fmt.Sprint("pooled-", i), query, everySecond, inSharedPool).Name)
	}
	return names
}

func inSharedPool(d *scheduler.Definition) { d.Pool = "shared" }

// checkPools holds each pool to its limit, by the calls that the witness had open together.
func (c *cluster) checkPools(v *verdict) {
	pools, err := c.desk().PoolDefinitions(c.ctx)
	c.ok(err)
	for _, pool := range pools {
		calls := c.callsInPool(pool.Name)
		for _, seen := range calls {
			open := 0
			for _, other := range calls {
				slack := map[bool]time.Duration{true: clockSlack}[other.hungUp]
				if !other.arrived.After(seen.arrived) && seen.arrived.Add(slack).Before(other.ended) {
					open++
				}
			}
			if v.mostInPool = max(v.mostInPool, open); open > pool.Limit {
				c.fault(&v.overlaps, "pool %s: %d calls were open at %v, and its limit is %d", pool.Name, open, seen.arrived, pool.Limit)
			}
		}
	}
}

// callsInPool leaves out the calls of a node that was stopped for long enough to be taken over.
func (c *cluster) callsInPool(name string) (calls []call) {
	for _, j := range c.jobs {
		if j.Pool != name {
			continue
		}
		attempts := map[string][]scheduler.Attempt{}
		for _, e := range c.history(j.ID) {
			attempts[e.ID.String()] = e.Attempts
		}
		calls = append(calls, slices.DeleteFunc(c.witness.calls(j.Name), func(seen call) bool {
			return seen.attempt <= len(attempts[seen.id]) && c.wasFrozen(attempts[seen.id][seen.attempt-1], seen)
		})...)
	}
	return calls
}

func TestAPoolKeepsItsLimitThroughAKilledNodeAndARedisFlush(t *testing.T) {
	const limit = 3
	c := newCluster(t)
	victim := c.start("a")[0]
	names := c.addPool(limit, 8, "for=400ms")
	long := c.add("long", "held=1", manual, inSharedPool)
	held, err := c.desk().RunNow(c.ctx, long.ID, nil)
	c.ok(err)
	c.awaitCalls("long", 1)
	c.start("b", "c")

	everyJobRunsAgain := func() {
		since := time.Now()
		for _, name := range names {
			c.awaitCallAfter(name, since)
		}
	}
	c.ok(c.flushRedis())
	everyJobRunsAgain()
	victim.kill()
	c.ok(c.flushRedis())
	c.awaitCalls("long", 2)
	c.ok(c.flushRedis())
	everyJobRunsAgain()

	v := c.judge()
	c.endsAs(held.ID, "SUCCESS: LOST SUCCESS")
	if v.mostInPool != limit || v.outcomes["SKIPPED pool full"] == 0 {
		t.Errorf("the pool was never pressed: at most %d calls were open, and the outcomes are %v", v.mostInPool, v.outcomes)
	}
}

func TestNothingStartsInAFreezeOnNodesThatWereNotTold(t *testing.T) {
	c := newCluster(t)
	c.start("a", "b")
	tickers := c.tickers()
	f, err := c.desk().CreateFreeze(c.ctx, scheduler.FreezeDefinition{Until: time.Now().Add(time.Hour)})
	c.ok(err)
	c.ok(c.flushRedis())
	c.eventually("some due times are frozen", func() bool {
		return slices.ContainsFunc(c.history(c.jobs[0].ID), func(e scheduler.Execution) bool { return e.Reason == scheduler.ReasonFrozen && e.Count > 2 })
	})
	f, err = c.desk().EndFreeze(c.ctx, f.ID)
	c.ok(err)
	c.awaitCallAfter(tickers[0], f.Until)
	c.judge()
	for _, name := range tickers {
		for _, seen := range c.witness.calls(name) {
			if f.StateAt(seen.due) == scheduler.FreezeActive {
				t.Errorf("%s ran for %v, inside the freeze from %v until %v", name, seen.due, f.From, f.Until)
			}
		}
	}
}
