package migrations_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/schedule"
)

// fillBackfills leaves a backfill with one time begun and two to come.
func fillBackfills(t *testing.T, p *portaltest.Portal) {
	daily := p.AddJob("daily close", postKey, nil, func(d *scheduler.Definition) {
		d.Schedule = schedule.Spec{Kind: schedule.Cron, Cron: "0 18 * * *"}
	})
	period := scheduler.BackfillRequest{From: time.Date(2020, 2, 28, 0, 0, 0, 0, time.UTC), To: time.Date(2020, 3, 2, 0, 0, 0, 0, time.UTC), Parallel: 1}
	got(p.Scheduler.StartBackfill(scheduler.WithIdempotencyKey(p.As("ann"), "leap days"), daily.ID, period, nil))(t)
	awaitRunning(t, p, daily.Name)
}

func checkBackfills(t *testing.T, p *portaltest.Portal) {
	backfill := got(p.Scheduler.Backfills(t.Context(), jobsByName(t, p)["daily close"].ID, 10, ""))(t).Items[0]
	testserver.Eventually(t, "the backfill has ended", func() bool {
		backfill = got(p.Scheduler.Backfill(t.Context(), backfill.ID))(t)
		return backfill.Status != scheduler.Running
	})
	same(t, "a backfill", []any{backfill.Status, backfill.Succeeded, backfill.Actor}, []any{scheduler.Success, 3, "ann"})
	var outcomes []string
	for _, e := range executionsOf(t, p, "daily close") {
		outcomes = append(outcomes, fmt.Sprint(e.ScheduledAt.UTC().Format(time.DateTime), " ", e.Status))
	}
	same(t, "its executions", outcomes, []string{"2020-02-28 18:00:00 SUCCESS", "2020-02-29 18:00:00 SUCCESS", "2020-03-01 18:00:00 SUCCESS"})
}

// fillCatchUps drains the only node, so that a job under fire_all misses all three of its due times.
func fillCatchUps(t *testing.T, p *portaltest.Portal) {
	ctx := p.As("ann")
	must(t, p.Scheduler.DrainNode(ctx, got(p.Scheduler.Nodes(ctx))(t)[0].ID, true))
	first := p.Scheduler.Now().Add(5 * time.Second).Truncate(time.Second)
	meter := p.AddJob("meter", postKey, nil, func(d *scheduler.Definition) {
		d.Misfire = scheduler.FireAll
		d.Schedule = schedule.Spec{Kind: schedule.Cron, Cron: "* * * * * *", StartAt: first, EndAt: first.Add(2 * time.Second)}
	})
	got(p.Scheduler.EnableJob(ctx, meter.ID))(t)
	testserver.Eventually(t, "two missed times wait behind the first", func() bool {
		return got(p.Scheduler.Job(ctx, meter.ID))(t).Backlog.ToCatchUp == 2 && len(executionsOf(t, p, meter.Name)) == 1
	})
}

func checkCatchUps(t *testing.T, p *portaltest.Portal) {
	testserver.Eventually(t, "each missed time has an execution", func() bool { return len(executionsOf(t, p, "meter")) >= 3 })
	first := jobsByName(t, p)["meter"].Schedule.StartAt
	var outcomes []string
	for _, e := range executionsOf(t, p, "meter") {
		outcomes = append(outcomes, fmt.Sprint(e.ScheduledAt.Sub(first), " ", e.Trigger, " ", outcomeOf(t, p, e.ID).Status))
	}
	same(t, "the catch-ups", outcomes, []string{"0s catch_up SUCCESS", "1s catch_up SUCCESS", "2s catch_up SUCCESS"})
}
