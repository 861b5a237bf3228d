package scheduler_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
)

func TestHistoryFiltersAndPages(t *testing.T) {
	c := newCluster(t)
	n := c.start(scheduler.Config{Node: "a"}, noop, handler("fails", failsUntil(9)))
	good, bad := n.create(define("good", "noop", manual)), n.create(define("bad", "fails", manual))
	var ids []scheduler.ID
	for _, j := range []scheduler.Job{good, bad, good, bad, good} {
		ids = append(ids, n.outcome(n.runNow(j.ID).ID).ID)
	}
	for _, test := range []struct {
		filter scheduler.ExecutionFilter
		want   []scheduler.ID
	}{
		{scheduler.ExecutionFilter{Trigger: job.TriggerManual}, []scheduler.ID{ids[4], ids[3], ids[2], ids[1], ids[0]}},
		{scheduler.ExecutionFilter{JobID: good.ID, OldestFirst: true}, []scheduler.ID{ids[0], ids[2], ids[4]}},
		{scheduler.ExecutionFilter{Status: "failed", Node: "a"}, []scheduler.ID{ids[3], ids[1]}},
		{scheduler.ExecutionFilter{Status: scheduler.Failed, JobID: good.ID}, nil},
		{scheduler.ExecutionFilter{Status: scheduler.Failed, JobID: bad.ID}, []scheduler.ID{ids[3], ids[1]}},
		{scheduler.ExecutionFilter{Node: "b"}, nil},
		{scheduler.ExecutionFilter{To: good.CreatedAt, Trigger: job.TriggerManual}, nil},
	} {
		test.filter.Limit = 2
		same(c, fmt.Sprintf("%+v", test.filter), fmt.Sprint(n.listed(test.filter)), fmt.Sprint(test.want))
	}
	recent, err := n.RecentExecutions(c.ctx, []scheduler.ID{good.ID, bad.ID}, 2)
	c.ok(err)
	same(c, "recent", fmt.Sprint(len(recent[good.ID]), recent[good.ID][0].ID, recent[bad.ID][1].ID), fmt.Sprint(2, ids[4], ids[1]))
	overview, err := n.Overview(c.ctx)
	c.ok(err)
	same(c, "failures in the chart", overview.Hours[22].Outcomes[scheduler.Failed]+overview.Hours[23].Outcomes[scheduler.Failed], 2)
	names, err := n.ExecutionNodes(c.ctx)
	c.ok(err)
	same(c, "nodes", fmt.Sprint(names), "[a]")
}

func TestClearingSparesUnfinishedWorkAndRerunsNothing(t *testing.T) {
	c := newCluster(t)
	var called calls
	n := c.start(defaults, called.handler("count"), blocks)
	running := n.reaches(n.runNow(n.create(define("running", "blocks", manual)).ID).ID, scheduler.Running)
	c.refused(n.DeleteExecution(c.ctx, running.ID), problem.Conflict, "not finished")
	j := n.enabled(define("ticks", "count", everySecond))
	cleared := n.awaitCount(j.ID, scheduler.Success, 2)
	count, err := n.ClearExecutions(c.ctx, scheduler.ExecutionFilter{})
	c.ok(err)
	if count < 2 {
		t.Errorf("cleared %d", count)
	}
	n.reaches(running.ID, scheduler.Running)
	n.awaitCount(j.ID, scheduler.Success, 2)
	if first := n.history(j.ID)[0]; !first.ScheduledAt.After(cleared[1].ScheduledAt) {
		t.Errorf("a cleared due time came back: %+v", first)
	}
}

func TestPruningKeepsEachJobsLatestAndLeavesNoOrphans(t *testing.T) {
	c := newCluster(t)
	n := c.start(scheduler.Config{Retention: time.Second, KeepLatest: 2}, handler("logs", func(ctx context.Context) error {
		for range 6000 { // Together, more than one statement deletes.
			job.From(ctx).Log.Info("line")
		}
		return nil
	}))
	busy, quiet := n.create(define("busy", "logs", manual)), n.create(define("quiet", "logs", manual))
	var last scheduler.Execution
	for _, j := range []scheduler.Job{quiet, busy, busy, busy, busy} {
		last = n.outcome(n.runNow(j.ID).ID)
	}
	c.eventually("history is old", func() bool { return n.Now().Sub(last.ListedAt) > time.Second })
	prune := n.named("prune-history")
	c.eventually("pruning runs", func() bool { return n.outcome(n.runNow(prune.ID).ID).Status == scheduler.Success })
	same(c, "kept", fmt.Sprint(len(n.history(busy.ID)), len(n.history(quiet.ID)), n.history(busy.ID)[1].ID), fmt.Sprint(2, 1, last.ID))
	for _, table := range []string{"belfry_attempts", "belfry_log_lines"} {
		var orphans int64
		c.ok(c.stores.DB.Table(table).Where("execution_id NOT IN (SELECT id FROM belfry_executions)").Count(&orphans).Error)
		same(c, "orphans in "+table, orphans, 0)
	}
}

func TestAPeriodListsTheRangesThatReachIntoIt(t *testing.T) {
	w := newWarp(t, "2030-01-01 00:30:00")
	c, n := w.cluster, w.idle(scheduler.Config{Clock: w}, noop)
	missedUntil := func(j scheduler.Job, until string) scheduler.ID {
		w.to(utc(until))
		n.disable(j.ID)
		return n.history(j.ID)[0].ID
	}
	hourly := func(name, minute string) scheduler.Job {
		return n.enabled(define(name, "noop", cron(minute+" * * * *", "")))
	}
	ends, reaches, spans := hourly("ends before", "0"), hourly("reaches in", "1"), hourly("spans it", "2")
	missedUntil(ends, "2030-01-01 04:30:00")
	first := missedUntil(reaches, "2030-01-01 05:30:00")
	third := missedUntil(hourly("begins in it", "3"), "2030-01-01 06:30:00")
	second := missedUntil(spans, "2030-01-01 09:30:00")

	for filter, want := range map[scheduler.ExecutionFilter][]scheduler.ID{
		{}:                          {third, second, first},
		{OldestFirst: true}:         {first, second, third},
		{Status: scheduler.Missed}:  {third, second, first},
		{Status: scheduler.Skipped}: nil,
		{JobID: spans.ID}:           {second},
		{JobID: ends.ID}:            nil,
	} {
		filter.From, filter.To, filter.Limit = utc("2030-01-01 05:00:00"), utc("2030-01-01 07:00:00"), 1
		same(c, fmt.Sprintf("%+v", filter), fmt.Sprint(n.listed(filter)), fmt.Sprint(want))
	}
}

// listed reads every page.
func (n node) listed(filter scheduler.ExecutionFilter) (ids []scheduler.ID) {
	for {
		list, err := n.Executions(n.ctx, filter)
		n.ok(err)
		for _, e := range list.Items {
			ids = append(ids, e.ID)
		}
		if filter.Cursor = list.Next; list.Next == "" {
			return ids
		}
	}
}
