package scheduler_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/schedule"
)

func TestDisablingAgainNeverShortensAPauseOrDropsItsReason(t *testing.T) {
	c := newCluster(t)
	n := c.start(defaults, noop)
	soon, late := utc("2090-01-01 00:00:00"), utc("2091-01-01 00:00:00")
	type pause = scheduler.Pause
	for i, test := range []struct{ first, second, want pause }{
		{pause{Reason: "broken"}, pause{Until: soon}, pause{Reason: "broken"}},
		{pause{Reason: "audit", Until: late}, pause{}, pause{Reason: "audit", Until: late}},
		{pause{Reason: "audit", Until: late}, pause{Reason: "move", Until: soon}, pause{Reason: "audit; move", Until: late}},
		{pause{Reason: "audit", Until: soon}, pause{Reason: "audit", Until: late}, pause{Reason: "audit", Until: late}},
		{pause{Until: soon}, pause{Reason: "broken"}, pause{Reason: "broken", Until: soon}},
	} {
		j := n.enabled(define(fmt.Sprint("job ", i), "noop", manual))
		_, err := n.DisableJob(c.ctx, j.ID, test.first)
		c.ok(err)
		_, err = n.DisableJobs(c.ctx, []scheduler.ID{j.ID}, test.second)
		c.ok(err)
		if j = n.job(j.ID); j.DisabledReason != test.want.Reason || !j.DisabledUntil.Equal(test.want.Until) {
			t.Errorf("%+v: it is off until %s for %q", test, j.DisabledUntil, j.DisabledReason)
		}
	}
}

func TestChangingAPauseReplacesItUnlessAColleagueWasFirst(t *testing.T) {
	c := newCluster(t)
	n := c.start(defaults, noop)
	j := n.enabled(define("job", "noop", manual))
	_, err := n.ChangePause(c.ctx, j.ID, 0, scheduler.Pause{})
	c.refused(err, problem.Conflict, "no pause")
	seen, err := n.DisableJob(c.ctx, j.ID, scheduler.Pause{Reason: "broken"})
	c.ok(err)
	changed, err := n.ChangePause(c.ctx, j.ID, seen.LastChange, scheduler.Pause{Reason: "mended", Until: utc("2090-01-01 00:00:00")})
	c.ok(err)
	same(c, "pause", fmt.Sprint(changed.DisabledReason, changed.DisabledUntil.UTC().Year()), "mended2090")
	_, err = n.ChangePause(c.ctx, j.ID, seen.LastChange, scheduler.Pause{})
	c.refused(err, problem.Conflict, "someone else")
}

func TestManyJobsAreChangedButForThoseThatRefuse(t *testing.T) {
	c := newCluster(t)
	n := c.start(defaults, noop)
	inShop := func(d *scheduler.Definition) { d.Group = "Shop" }
	namesake := n.create(define("job 0", "noop", manual, inShop))
	c.ok(n.DeleteJob(c.ctx, namesake.ID))
	for i := range 60 {
		n.create(define(fmt.Sprint("job ", i), "noop", manual, inShop))
	}
	ids, err := n.JobIDs(c.ctx, scheduler.JobFilter{Group: "shop"})
	c.ok(err)
	tally := func(changed scheduler.Changed, err error) string {
		c.ok(err)
		return fmt.Sprint(changed.Done, changed.Already, len(changed.Refused))
	}
	same(c, "enabled", tally(n.EnableJobs(c.ctx, ids[:10])), "10 0 0")
	same(c, "enabled again", tally(n.EnableJobs(c.ctx, append(ids, namesake.ID, 7))), "50 10 2")
	same(c, "deleted", tally(n.DeleteJobs(c.ctx, ids)), "60 0 0")
	groups, err := n.DeletedGroups(c.ctx)
	c.ok(err)
	same(c, "deleted groups", fmt.Sprint(groups), "[Shop]")

	same(c, "undeleted", tally(n.UndeleteJobs(c.ctx, append(ids, namesake.ID))), "60 0 1")
	back, err := n.UndeleteJob(c.ctx, ids[0], "job 0, the second")
	c.ok(err)
	same(c, "name", back.Name, "job 0, the second")
}

func TestAnInitialDelayOfZeroRunsAtOnce(t *testing.T) {
	c := newCluster(t)
	n := c.start(defaults, noop)
	for _, kind := range []schedule.Kind{schedule.Rate, schedule.Delay} {
		j := n.enabled(define(string(kind), "noop", schedule.Spec{Kind: kind, Every: time.Hour, InitialDelay: schedule.GivenDelay(0)}))
		n.awaitCount(j.ID, scheduler.Success, 1)
		same(c, "initial delay", n.job(j.ID).Schedule.InitialDelayText(), "0s")
	}
}
