package scheduler_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/schedule"
)

func TestTheTimelineFollowsDurationsWorkflowsFreezesAndCalendars(t *testing.T) {
	w := newWarp(t, "2030-01-04 00:00:00") // It is a Friday.
	n := w.start(noop)
	long := n.create(define("long", "noop", cron("0 * * * *", "UTC"), inGroup("ours")))
	measured := n.reaches(n.runNow(long.ID).ID, scheduler.Success)
	n.ok(n.stores.DB.Exec("UPDATE belfry_executions SET finished_at = started_at + ? WHERE id = ?", (90 * time.Minute).Milliseconds(), int64(measured.ID)).Error)
	_, err := n.EnableJob(n.ctx, long.ID)
	n.ok(err)
	n.enabled(define("next", "noop", after(long), inGroup("ours")))
	n.enabled(define("clean up", "noop", afterJobs(schedule.Failed, long), inGroup("ours")))
	n.create(define("disabled", "noop", cron("0 2 * * *", "UTC"), inGroup("ours")))
	n.createCalendar(daysOff("office"))
	n.enabled(define("office hours", "noop", onCalendar("0 9 * * *", "office", ""), inGroup("ours")))
	n.freeze(utc("2030-01-07 00:00:00"), utc("2030-01-08 00:00:00"), "OURS")

	week, err := n.Timeline(n.ctx, scheduler.TimelineFilter{Horizon: scheduler.ComingWeek, Group: "ours"})
	n.ok(err)
	var rows []string
	for _, row := range week.Rows.Items {
		rows = append(rows, fmt.Sprintf("%s from %s: %d due, %d frozen, %d overlaps, %d days off",
			row.Name, row.Running[0].From.Format("15:04"), row.DueTimes, row.FrozenDueTimes, row.Overlaps, len(row.DaysOff)))
	}
	same(w.cluster, "rows", strings.Join(rows, "\n"), `long from 00:00: 168 due, 24 frozen, 72 overlaps, 0 days off
next from 01:30: 168 due, 24 frozen, 0 overlaps, 0 days off
office hours from 09:00: 5 due, 1 frozen, 0 overlaps, 2 days off`)

	second, err := n.Timeline(n.ctx, scheduler.TimelineFilter{Group: "ours", Limit: 2})
	n.ok(err)
	second, err = n.Timeline(n.ctx, scheduler.TimelineFilter{Group: "ours", Limit: 2, Cursor: second.Rows.Next})
	n.ok(err)
	same(w.cluster, "the second page", second.Rows.Items[0].Name+second.Rows.Next, "office hours")
	_, err = n.Timeline(n.ctx, scheduler.TimelineFilter{Horizon: "year"})
	n.refused(err, problem.Invalid, "span")
}

func TestALargeTimelineFollowsEditsAndFreezesAtOnce(t *testing.T) {
	n := newWarp(t, "2030-01-04 00:00:00").start(noop)
	jobs := make([]scheduler.Job, 502)
	for i := range jobs {
		jobs[i] = n.enabled(define(fmt.Sprintf("job %03d", i), "noop", cron("0 12 * * *", "UTC"), inGroup("ours")))
	}
	look := func(horizon scheduler.Horizon) string {
		timeline, err := n.Timeline(n.ctx, scheduler.TimelineFilter{Horizon: horizon, Group: "ours"})
		n.ok(err)
		top := timeline.Rows.Items[0]
		return fmt.Sprintf("%d rows; %s: %d due, %d frozen", timeline.RowCount, top.Name, top.DueTimes, top.FrozenDueTimes)
	}
	for range 2 {
		same(n.cluster, "the day", look(scheduler.ComingDay), "502 rows; job 000: 1 due, 0 frozen")
	}
	same(n.cluster, "the week", look(scheduler.ComingWeek), "502 rows; job 000: 7 due, 0 frozen")
	n.freeze(utc("2030-01-07 00:00:00"), utc("2030-01-08 00:00:00"), "ours")
	same(n.cluster, "with a freeze", look(scheduler.ComingWeek), "502 rows; job 000: 7 due, 1 frozen")
	n.edit(jobs[0].ID, func(d *scheduler.Definition) { d.Schedule = cron("0 6,12 * * *", "UTC") })
	same(n.cluster, "after an edit", look(scheduler.ComingWeek), "502 rows; job 000: 14 due, 2 frozen")
}
