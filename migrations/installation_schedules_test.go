package migrations_test

import (
	"testing"
	"time"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/alert"
	"github.com/belfry/belfry/scheduler/calendar"
	"github.com/belfry/belfry/scheduler/schedule"
)

// A freeze that has ended is pruned, so this one is still to come.
var movingDay = scheduler.FreezeDefinition{
	Groups: []string{"shop"}, Reason: "Moving the warehouse",
	From: time.Date(2150, 3, 1, 0, 0, 0, 0, time.UTC), Until: time.Date(2150, 3, 2, 0, 0, 0, 0, time.UTC),
}

func fillFreezes(t *testing.T, p *portaltest.Portal) {
	got(p.Scheduler.CreateFreeze(p.As("ann"), movingDay))(t)
}

func checkFreezes(t *testing.T, p *portaltest.Portal) {
	same(t, "a freeze", got(p.Scheduler.Freezes(t.Context()))(t)[0].FreezeDefinition, movingDay)
}

// This calendar ran out long ago, which its jobs' channels are told once.
var officeDays = calendar.Definition{
	Name: "office", WorkingWeek: []string{"MON", "TUE", "WED", "THU", "FRI"}, KnownUntil: "2020-12-31",
	DaysOff: []calendar.Day{{Date: "2020-10-08", Name: "国庆节"}}, ExtraWorkingDays: []calendar.Day{{Date: "2020-10-10"}},
}

func fillCalendars(t *testing.T, p *portaltest.Portal) {
	ctx, ok := p.As("ann"), succeeds(t)
	ok(p.Scheduler.CreateCalendar(ctx, officeDays))
	ok(p.Alerts.CreateChannel(ctx, alert.Definition{
		Settings: alert.Settings{Name: "people", Kind: alert.Webhook, Groups: []string{"hr"}}, URL: startReceiver(t),
	}))
	payroll := p.AddJob("payroll", "demo.noop", nil, func(d *scheduler.Definition) {
		d.Group, d.Deadline = "hr", 2*time.Hour
		d.Schedule = schedule.Spec{Kind: schedule.Cron, Cron: "0 9 * * *", Zone: "Asia/Shanghai", Calendar: "office"}
	})
	ok(p.Scheduler.EnableJob(ctx, payroll.ID))
	testserver.Eventually(t, "the calendar's alert is delivered", func() bool { return len(deliveredTo(t, p, alert.CalendarEnded)) > 0 })
}

func checkCalendars(t *testing.T, p *portaltest.Portal) {
	same(t, "a calendar", got(p.Scheduler.Calendars(t.Context()))(t)[0].Definition, officeDays)
	payroll := jobsByName(t, p)["payroll"]
	same(t, "a deadline", payroll.Deadline, 2*time.Hour)

	var days []string
	due := time.Date(2020, 10, 7, 12, 0, 0, 0, time.UTC)
	for range 3 {
		due, _ = payroll.Times.Next(due)
		days = append(days, due.UTC().Format(time.DateOnly))
	}
	same(t, "a job's working days", days, []string{"2020-10-09", "2020-10-10", "2020-10-12"})
	same(t, "a channel's groups", got(p.Alerts.Channels(t.Context()))(t)[1].Groups, []string{"hr"})
	same(t, "the calendar's alert", deliveredTo(t, p, alert.CalendarEnded), []string{"people"})
}
