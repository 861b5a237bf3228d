package scheduler_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
)

func labelled(name, region string) scheduler.Config {
	return scheduler.Config{Node: name, Labels: scheduler.Labels{"region": region, "disk": "ssd"}, MisfireWindow: time.Second, Lease: 2 * time.Second}
}

func pinned(region string) func(*scheduler.Definition) {
	return func(d *scheduler.Definition) { d.Labels = scheduler.Labels{"region": region} }
}

func TestLabelsPinAJobAndItsParts(t *testing.T) {
	c := newCluster(t)
	us := c.start(labelled("us-1", "us"), noop)
	j := us.enabled(define("pinned", "noop", everySecond, pinned("cn")))
	same(c, "no node matches", us.job(j.ID).NoMatchingNode, true)
	_, err := us.RunNow(c.ctx, j.ID, nil)
	c.refused(err, problem.Conflict, "no live node has this job's labels: region=cn")
	same(c, "reason", us.awaitCount(j.ID, scheduler.Missed, 1)[0].Reason, scheduler.ReasonNoMatchingNode)

	c.start(labelled("cn-1", "cn"), noop)
	same(c, "no node matches", us.job(j.ID).NoMatchingNode, false)
	for _, e := range us.awaitCount(j.ID, scheduler.Success, 2) {
		same(c, "node", e.Node, "cn-1")
	}
	byHand := us.create(define("by hand", "noop", manual, pinned("cn")))
	same(c, "a manual run's node", us.outcome(us.runNow(byHand.ID).ID).Node, "cn-1")
	shards := us.create(define("shards", "noop", manual, pinned("cn"), fanOut(scheduler.FanOut{Shards: 8})))
	for _, part := range us.parts(us.reaches(us.runNow(shards.ID).ID, scheduler.Success).ID) {
		same(c, "a part's node", part.Node, "cn-1")
	}
}

func TestEverywhereRunsOnEachMatchingNodeAndEndsWhenOneGoes(t *testing.T) {
	c := newCluster(t)
	held, open := heldHandler("held")
	us := c.start(labelled("us-1", "us"), held)
	c.start(labelled("cn-0", "cn"), noop)
	running, waiting := c.start(labelled("cn-1", "cn"), held), c.start(labelled("cn-3", "cn"), held)
	c.start(labelled("cn-2", "cn"), held)
	j := us.create(define("flush", "held", manual, pinned("cn"), fanOut(scheduler.FanOut{Everywhere: true, Parallel: 2})))
	e := us.runNow(j.ID)
	us.awaitParts(e.ID, scheduler.Running, 2)
	running.stop()
	waiting.stop()
	c.start(labelled("cn-1", "cn"), held)
	us.awaitParts(e.ID, scheduler.Failed, 2)
	open()

	same(c, "error", us.reaches(e.ID, scheduler.Failed).Error, "2 of 3 parts failed; part 0: its node has gone, and no other may run this part")
	var parts []string
	for _, part := range us.parts(e.ID) {
		parts = append(parts, fmt.Sprint(part.Part.Item, " ", part.Status, " ", part.Node))
	}
	if want := []string{"cn-1 FAILED cn-1", "cn-2 SUCCESS cn-2", "cn-3 FAILED "}; !slices.Equal(parts, want) {
		t.Errorf("got %q, want %q", parts, want)
	}

	us.resume(e.ID)
	us.outcome(e.ID)
	same(c, "after a resume, with the first node restarted", us.partStatuses(e.ID), "SUCCESS SUCCESS FAILED")
}
