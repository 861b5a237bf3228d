package scheduler

import (
	"context"
	"slices"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/calendar"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// planCalendar has a wanted job judged as if the new calendar that comes with it existed.
func (v *planner) planCalendar(w Wanted) error {
	switch {
	case w.NewCalendar == nil:
		return nil
	case !v.may.ManageCalendars:
		return mayNotCreateCalendar(w.NewCalendar.Name)
	}
	v.guards.calendars.assume(w.NewCalendar)
	return nil
}

func mayNotCreateCalendar(name string) error {
	return problem.New(problem.Forbidden, "the calendar “%s” does not exist, and your role may not create calendars", name)
}

// createPlannedCalendars creates the calendars that come with the jobs that a plan changes.
func (c *change) createPlannedCalendars(ctx context.Context, plan []Planned) error {
	var created []*calendar.Definition
	for _, p := range plan {
		d := p.NewCalendar
		if d == nil || p.Action == "" || slices.Contains(created, d) {
			continue
		}
		if !authority.Of(ctx).ManageCalendars {
			return mayNotCreateCalendar(d.Name)
		}
		switch other, err := c.session.CalendarNamed(d.Name); {
		case err != nil:
			return err
		case other != nil:
			return changedMeanwhile(d.Name)
		}
		if _, err := c.saveCalendar(ctx, *d, store.Calendar{CreatedAt: c.now}); err != nil {
			return err
		}
		created = append(created, d)
	}
	return nil
}
