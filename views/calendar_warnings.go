package views

import (
	"context"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/scheduler"
)

var calendarMissing = state{tone: Bad, icon: "icon-calendar-x", word: phrase.New("Calendar missing")}

func createCalendarNamed(ctx context.Context, name string) Act {
	return Act{To: NewCalendarRoute.To().With("name", name), Label: t(ctx, "Create the calendar")}
}

func calendarWarnings(ctx context.Context, found []scheduler.CalendarWarning) (warnings []warning) {
	for _, c := range found {
		jobs := len(c.Jobs)
		w := warning{state: state{tone: Warn, icon: "icon-calendar-clock"}, wayOn: addHolidays(ctx, c.ID)}
		if !can(ctx, w.wayOn.To.Route) {
			w.wayOn = Act{To: CalendarRoute.To(c.ID), Label: t(ctx, "See the calendar")}
		}
		switch c.Trouble {
		case scheduler.RunsOutSoon:
			w.text = tn(ctx, jobs, "The calendar “%s” runs out on %s. After that, %s job will know of no holidays.",
				"The calendar “%s” runs out on %s. After that, %s jobs will know of no holidays.", c.Name, c.KnownUntil, number(jobs))
		case scheduler.HasRunOut:
			w.text = tn(ctx, jobs, "The calendar “%s” ran out on %s, so %s job may run on holidays.",
				"The calendar “%s” ran out on %s, so %s jobs may run on holidays.", c.Name, c.KnownUntil, number(jobs))
		case scheduler.NoSuchCalendar:
			w.state, w.wayOn = calendarMissing, createCalendarNamed(ctx, c.Name)
			w.text = tn(ctx, jobs, "The calendar “%s” does not exist, so %s job has no due times: %s",
				"The calendar “%s” does not exist, so %s jobs have no due times, such as %s", c.Name, number(jobs), c.Jobs[0].Group+"/"+c.Jobs[0].Name)
		}
		warnings = append(warnings, w)
	}
	return warnings
}

// waitsForCalendar reports whether what matters most about a job now is that its calendar does not exist.
func waitsForCalendar(j scheduler.Job) bool { return j.Enabled && j.Times.LacksCalendar() }
