package scheduler

import (
	"context"
	"slices"
	"strconv"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/calendar"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// AlignedSetting is the plan for a calendar or a pool.
type AlignedSetting struct {
	Name    string
	Action  Action // Created, Edited, or empty for nothing.
	Changes []Difference
	Risk    phrase.Phrase // What an edit may do to runs, if anything.
	Refusal *problem.Error
	Version int // 0 for a new one.
}

// alignCalendars also has jobs judged by the calendars as they will be. It spells each name as it is stored.
func (v *planner) alignCalendars(ctx context.Context, wanted []calendar.Definition) ([]AlignedSetting, error) {
	steps := make([]AlignedSetting, len(wanted))
	for i := range wanted {
		d, step := &wanted[i], &steps[i]
		row, err := v.session.CalendarNamed(d.Name)
		if err != nil {
			return nil, err
		}
		if row == nil {
			step.Action = Created
		} else {
			d.Name, step.Version = row.Name, row.Version
			if stored := calendarOf(*row).Definition; len(calendar.Changes(stored, *d)) > 0 {
				step.Action, step.Changes = Edited, calendarDifferences(stored, *d)
			}
		}
		step.Name = d.Name
		v.guards.calendars.assume(d)
		switch {
		case step.Action == "":
		case !v.may.ManageCalendars || !v.may.Reach.All(): // It changes the jobs of every group that follow it.
			step.Refusal = problem.New(problem.Forbidden, "your role may not create or change calendars")
		case step.Action == Edited && authority.Of(ctx).Reach.All(): // The risk names jobs of any group.
			if step.Risk, err = v.RiskOfEdit(ctx, calendarOf(*row), *d); err != nil {
				return nil, err
			}
		}
	}
	return steps, nil
}

// calendarDifferences gives each day that differs a line, since whole lists would be too long to compare by eye.
func calendarDifferences(was, is calendar.Definition) (found []Difference) {
	if !slices.Equal(was.WorkingWeek, is.WorkingWeek) {
		found = append(found, Difference{Field: "working_week", Before: listNames(was.WorkingWeek), After: listNames(is.WorkingWeek)})
	}
	if was.KnownUntil != is.KnownUntil {
		found = append(found, Difference{Field: "known_until", Before: string(was.KnownUntil), After: string(is.KnownUntil)})
	}
	return slices.Concat(found, dayDifferences("days_off", was.DaysOff, is.DaysOff), dayDifferences("extra_working_days", was.ExtraWorkingDays, is.ExtraWorkingDays))
}

func dayDifferences(field string, was, is []calendar.Day) (found []Difference) {
	var dates []calendar.Date
	texts := func(days []calendar.Day) map[calendar.Date]string {
		byDate := map[calendar.Date]string{}
		for _, day := range days {
			dates, byDate[day.Date] = append(dates, day.Date), string(day.Date)
			if day.Name != "" {
				byDate[day.Date] += " " + day.Name
			}
		}
		return byDate
	}
	before, after := texts(was), texts(is)
	slices.Sort(dates)
	for _, date := range slices.Compact(dates) {
		if before[date] != after[date] {
			found = append(found, Difference{Field: field, Before: before[date], After: after[date]})
		}
	}
	return found
}

// alignPools is alignCalendars for pools.
func (v *planner) alignPools(wanted []PoolDefinition) ([]AlignedSetting, error) {
	steps := make([]AlignedSetting, len(wanted))
	for i := range wanted {
		d, step := &wanted[i], &steps[i]
		row, err := v.session.PoolNamed(d.Name)
		if err != nil {
			return nil, err
		}
		limit := Difference{Field: "limit", After: strconv.Itoa(d.Limit)}
		if row == nil {
			step.Action, step.Changes = Created, []Difference{limit}
		} else {
			d.Name, step.Version = row.Name, row.Version
			if row.Places != d.Limit {
				limit.Before = strconv.Itoa(row.Places)
				step.Action, step.Changes = Edited, []Difference{limit}
			}
		}
		step.Name, v.guards.pools.names[typed.Fold(d.Name)] = d.Name, d.Name
		if step.Action != "" && !v.may.ManagePools {
			step.Refusal = problem.New(problem.Forbidden, "your role may not create or change pools")
		}
	}
	return steps, nil
}

func (c *change) saveAlignedCalendars(ctx context.Context, a *Alignment) error {
	for i, step := range a.Calendars {
		row, err := c.session.CalendarNamed(step.Name)
		if row == nil {
			row = &store.Calendar{CreatedAt: c.now}
		}
		switch {
		case err != nil:
		case row.Version != step.Version:
			err = changedMeanwhile(step.Name)
		case step.Action != "":
			_, err = c.saveCalendar(ctx, a.goal.Calendars[i], *row)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *change) saveAlignedPools(ctx context.Context, a *Alignment) error {
	for i, step := range a.Pools {
		row, err := c.session.PoolNamed(step.Name)
		if row == nil {
			row = &store.Pool{}
		}
		switch {
		case err != nil:
		case row.Version != step.Version:
			err = changedMeanwhile(step.Name)
		case step.Action != "":
			_, err = c.savePool(ctx, a.goal.Pools[i], *row)
			c.movedWork = true
		}
		if err != nil {
			return err
		}
	}
	return nil
}
