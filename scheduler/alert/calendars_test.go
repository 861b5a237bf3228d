package alert_test

import (
	"context"
	"testing"
	"time"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/alert"
	"github.com/belfry/belfry/scheduler/calendar"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/schedule"
)

func TestACalendarInUseAlertsOnceAtEachStage(t *testing.T) {
	closing := job.NewHandler("closing", "", func(context.Context, struct{}) error { return nil })
	declared := closing.SystemJob("books", job.Cron("0 9 1 1 *", "").Calendar("Head office", job.MoveToNext), struct{}{})
	n, all, chosen := idle(t, openStores(t), closing, declared).start(), newHook(t, nil), newHook(t, nil)
	n.add(to(alert.Webhook, all.url))
	all.hears(t, "calendar_missing books")

	knownFor := func(name string, days int) calendar.Definition {
		return calendar.Definition{Name: name, KnownUntil: calendar.DateOf(time.Now().UTC().AddDate(0, 0, days))}
	}
	_, err := n.jobs.CreateCalendar(t.Context(), knownFor("unused", 1))
	n.ok(err)
	office, err := n.jobs.CreateCalendar(t.Context(), knownFor("Head office", 40))
	n.ok(err)
	second := n.job("second", "work", func(d *scheduler.Definition) {
		d.Schedule = schedule.Spec{Kind: schedule.Cron, Cron: "0 9 1 1 *", Calendar: "Head office"}
	})
	_, err = n.jobs.EnableJob(t.Context(), second)
	n.ok(err)
	n.add(alert.Definition{Settings: alert.Settings{Name: "second", Kind: alert.Webhook, JobIDs: []scheduler.ID{second}}, URL: chosen.url})

	ending := knownFor("Head office", calendar.WarningDays)
	_, err = n.jobs.UpdateCalendar(t.Context(), office.ID, 0, ending)
	n.ok(err)
	alerts := all.hears(t, "calendar_missing books", "calendar_ending second")
	if alerts[1].Detail != string(ending.KnownUntil)+" Head office" || alerts[1].Link != portal+"/calendars" {
		t.Errorf("got %+v", alerts[1])
	}
	chosen.hears(t, "calendar_ending second")

	_, err = n.jobs.UpdateCalendar(t.Context(), office.ID, 0, knownFor("Head office", -1))
	n.ok(err)
	all.hears(t, "calendar_missing books", "calendar_ending second", "calendar_ended second")
}
