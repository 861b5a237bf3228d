package scheduler_test

import (
	"fmt"
	"testing"

	"github.com/belfry/belfry/scheduler"
)

func TestANodesHistoryHasWhatWasTakenOverFromIt(t *testing.T) {
	c := newCluster(t)
	a := c.start(scheduler.Config{Node: "a"}, noop, blocks)
	quick, long := a.create(define("quick", "noop", manual)), a.create(define("long", "blocks", manual))
	before := a.outcome(a.runNow(quick.ID).ID)
	moved := a.called(a.runNow(long.ID))
	after := a.outcome(a.runNow(quick.ID).ID)
	a.stop()
	b := c.start(scheduler.Config{Node: "b"}, noop, blocks)
	taken := b.await(moved.ID, "it runs again", func(e scheduler.Execution) bool { return e.Attempt == 2 && e.Status == scheduler.Running })
	same(c, "the start of the running attempt", taken.AttemptStartedAt, taken.Attempts[1].StartedAt)

	for filter, want := range map[scheduler.ExecutionFilter][]scheduler.ID{
		{Node: "a"}:                            {after.ID, moved.ID, before.ID},
		{Node: "a", JobID: long.ID}:            {moved.ID},
		{Node: "a", Status: scheduler.Success}: {after.ID, before.ID},
		{Node: "b"}:                            {moved.ID},
	} {
		filter.Limit, filter.Trigger = 1, "manual"
		same(c, fmt.Sprintf("%+v", filter), fmt.Sprint(b.listed(filter)), fmt.Sprint(want))
	}
	_, err := b.Cancel(c.ctx, moved.ID)
	c.ok(err)
	b.outcome(moved.ID)
	ofA := scheduler.ExecutionFilter{Node: "a", Trigger: "manual"}
	counted, err := b.CountClearable(c.ctx, ofA)
	c.ok(err)
	cleared, err := b.ClearExecutions(c.ctx, ofA)
	c.ok(err)
	same(c, "counted and cleared", fmt.Sprint(counted, cleared), "3 3")
}
