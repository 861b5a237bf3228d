//go:build integration

package faulttest

import (
	"fmt"
	"slices"
	"testing"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/params"
)

// fanOut runs a job whose parts call the witness under their items, and are held there.
func (c *cluster) fanOut(f scheduler.FanOut) scheduler.Execution {
	c.Helper()
	j := c.add("statements", "", manual, func(d *scheduler.Definition) {
		d.FanOut, d.Params = f, params.Values{"url": c.witness.URL + "/${item}?held=1"}
	})
	e, err := c.desk().RunNow(c.ctx, j.ID, nil)
	c.ok(err)
	return e
}

func (c *cluster) parts(id scheduler.ID) []scheduler.Execution {
	c.Helper()
	list, err := c.desk().Parts(c.ctx, id, scheduler.PartFilter{})
	c.ok(err)
	return list.Items
}

func (c *cluster) callsOf(names []string) (calls []call) {
	for _, name := range names {
		calls = append(calls, c.witness.calls(name)...)
	}
	return calls
}

// checkParts is checkCalls for a job that has shards.
func (c *cluster) checkParts(v *verdict, j scheduler.Job, history []scheduler.Execution) {
	unexplained := map[string][]int{} // The attempts that arrived, by their idempotency keys.
	for _, seen := range c.witness.calls(j.Name) {
		v.calls++
		if slices.Contains(unexplained[seen.id], seen.attempt) {
			c.fault(&v.duplicates, "%s: attempt %d of %s arrived twice", j.Name, seen.attempt, seen.id)
		}
		unexplained[seen.id] = append(unexplained[seen.id], seen.attempt)
	}
	for _, e := range history {
		if e.StartedAt.IsZero() {
			continue
		}
		succeeded := 0
		for i, part := range c.parts(e.ID) {
			key := fmt.Sprint(e.ID, "-", i)
			if part.Status == scheduler.Success {
				succeeded++
			}
			if part.Status == scheduler.Success && !slices.Contains(unexplained[key], part.Attempt) {
				c.fault(&v.losses, "%s: %s is a success, and never arrived", j.Name, key)
			}
			unexplained[key] = slices.DeleteFunc(unexplained[key], func(attempt int) bool { return attempt <= part.Attempt })
		}
		if (e.Status == scheduler.Success) != (succeeded == j.FanOut.Shards) {
			c.fault(&v.losses, "%s: %s is %s, and %d of its parts succeeded", j.Name, e.ID, e.Status, succeeded)
		}
	}
	for key, attempts := range unexplained {
		if len(attempts) > 0 {
			c.fault(&v.duplicates, "%s: the attempts %v of %s are not in history", j.Name, attempts, key)
		}
	}
}

func TestEachOfEightTenantsEndsOnceAcrossAKilledNode(t *testing.T) {
	c := newCluster(t)
	c.start("a", "b", "c")
	var tenants []string
	for i := range 8 {
		tenants = append(tenants, fmt.Sprint("租户-", i))
	}
	const parallel = 6
	e := c.fanOut(scheduler.FanOut{Items: tenants, Parallel: parallel})
	c.eventually("the first parts arrive", func() bool { return len(c.callsOf(tenants)) >= parallel })
	before := c.parts(e.ID)
	victim := before[0].Node
	lost := len(slices.DeleteFunc(slices.Clone(before), func(part scheduler.Execution) bool { return part.Node != victim }))
	c.node(victim).kill()
	c.start(victim)
	c.eventually("the lost parts arrive again", func() bool { return len(c.callsOf(tenants)) >= parallel+lost })
	if early := c.callsOf(tenants[parallel:]); len(early) > 0 {
		t.Errorf("%d parts began while all %d places were taken", len(early), parallel)
	}
	c.witness.release()

	c.endsAs(e.ID, "SUCCESS: ")
	for i, part := range c.parts(e.ID) {
		want := "SUCCESS: SUCCESS"
		if before[i].Node == victim {
			want = "SUCCESS: LOST SUCCESS"
		}
		c.endsAs(part.ID, want)
		calls, answered := c.witness.calls(tenants[i]), 0
		for _, seen := range calls {
			if !seen.hungUp {
				answered++
			}
			if key := fmt.Sprint(e.ID, "-", i); seen.id != key {
				t.Errorf("%s came with the key %s, want %s", tenants[i], seen.id, key)
			}
		}
		if answered != 1 || len(calls) != part.Attempt {
			t.Errorf("%s was answered %d times, in %d calls for %d attempts", tenants[i], answered, len(calls), part.Attempt)
		}
	}
	if history := c.history(e.JobID); len(history) != 1 {
		t.Errorf("history has %d executions", len(history))
	}
}

func TestTheEverywherePartOfAKilledNodeFails(t *testing.T) {
	c := newCluster(t)
	names := []string{"a", "b"}
	c.start(names...)
	e := c.fanOut(scheduler.FanOut{Everywhere: true})
	c.eventually("both nodes call", func() bool { return len(c.callsOf(names)) == 2 })
	c.node("a").kill()
	c.start("a")
	c.witness.release()

	c.endsAs(e.ID, "FAILED: ")
	parts := c.parts(e.ID)
	c.endsAs(parts[0].ID, "FAILED: LOST")
	c.endsAs(parts[1].ID, "SUCCESS: SUCCESS")
	if calls := c.callsOf(names); len(calls) != 2 {
		t.Errorf("the witness saw %d calls", len(calls))
	}
}
