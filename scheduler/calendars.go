package scheduler

import (
	"context"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/calendar"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// Calendar says which days are working days, for the cron schedules that name it.
type Calendar struct {
	calendar.Definition
	ID        ID
	Version   int
	UpdatedBy string
	CreatedAt time.Time
	UpdatedAt time.Time
}

func calendarOf(row store.Calendar) Calendar {
	return Calendar{
		Definition: calendar.Definition{
			Name: row.Name, WorkingWeek: row.WorkingWeek, DaysOff: row.DaysOff, ExtraWorkingDays: row.ExtraWorkingDays, KnownUntil: row.KnownUntil,
		},
		ID: row.ID, Version: row.Version, UpdatedBy: row.UpdatedBy, CreatedAt: instant(row.CreatedAt), UpdatedAt: instant(row.UpdatedAt),
	}
}

func calendarsOf(rows []store.Calendar, err error) ([]Calendar, error) {
	calendars := make([]Calendar, len(rows))
	for i, row := range rows {
		calendars[i] = calendarOf(row)
	}
	return calendars, err
}

// Calendars lists the calendars by name.
func (s *Scheduler) Calendars(ctx context.Context) ([]Calendar, error) {
	return calendarsOf(s.store.Session(ctx).Calendars())
}

// CalendarOutlines is Calendars without their lists of days.
func (s *Scheduler) CalendarOutlines(ctx context.Context) ([]Calendar, error) {
	return calendarsOf(s.store.Session(ctx).CalendarOutlines())
}

// Calendar returns one calendar.
func (s *Scheduler) Calendar(ctx context.Context, id ID) (Calendar, error) {
	row, err := findCalendar(s.store.Session(ctx), id)
	return calendarOf(row), err
}

func findCalendar(session *store.Session, id ID) (store.Calendar, error) {
	row, err := session.Calendar(id)
	switch {
	case err != nil:
		return store.Calendar{}, err
	case row == nil:
		return store.Calendar{}, problem.New(problem.NotFound, "there is no calendar %s", id.String())
	}
	return *row, nil
}

// CreateCalendar stores a new calendar. System jobs that were waiting for it begin to fire.
func (s *Scheduler) CreateCalendar(ctx context.Context, definition calendar.Definition) (Calendar, error) {
	return s.changeCalendar(ctx, func(c *change) (store.Calendar, error) {
		return c.saveCalendar(ctx, definition, store.Calendar{CreatedAt: c.now})
	})
}

// UpdateCalendar replaces a calendar's definition, unless it has been edited since the given version.
// Version 0 replaces whatever is there. Only due times after the edit follow it.
func (s *Scheduler) UpdateCalendar(ctx context.Context, id ID, version int, definition calendar.Definition) (Calendar, error) {
	return s.editCalendar(ctx, id, version, func(calendar.Definition) calendar.Definition { return definition })
}

func (s *Scheduler) editCalendar(ctx context.Context, id ID, version int, edit func(calendar.Definition) calendar.Definition) (Calendar, error) {
	return s.changeCalendar(ctx, func(c *change) (store.Calendar, error) {
		old, err := findCalendar(c.session, id)
		if err != nil {
			return old, err
		}
		if version != 0 && version != old.Version {
			return old, problem.New(problem.Conflict, "someone else has edited this calendar meanwhile: open it again to see their changes")
		}
		return c.saveCalendar(ctx, edit(calendarOf(old).Definition), old)
	})
}

func (s *Scheduler) changeCalendar(ctx context.Context, work func(*change) (store.Calendar, error)) (Calendar, error) {
	var row store.Calendar
	err := s.change(ctx, func(c *change) (err error) {
		row, err = work(c)
		return err
	})
	if err != nil {
		return Calendar{}, err
	}
	s.node.Cluster.Notices.Jobs.Send(ctx) // Its jobs were written in batches, which the change has lost count of.
	return calendarOf(row), nil
}

// saveCalendar stores what a definition makes of old, which has no id for a new calendar.
func (c *change) saveCalendar(ctx context.Context, d calendar.Definition, old store.Calendar) (store.Calendar, error) {
	if err := d.Validate(); err != nil {
		return old, err
	}
	action, detail := "calendar.create", ""
	if old.ID != 0 {
		action, detail = "calendar.edit", strings.Join(calendar.Changes(calendarOf(old).Definition, d), ", ")
		if detail == "" {
			return old, nil
		}
	}
	switch other, err := c.session.CalendarNamed(d.Name); {
	case err != nil:
		return old, err
	case other != nil && other.ID != old.ID:
		return old, problem.InField(problem.Conflict, "name", "is taken by another calendar")
	}
	row := store.Calendar{
		ID: old.ID, Name: d.Name, FoldedName: typed.Fold(d.Name), WorkingWeek: d.WorkingWeek, DaysOff: d.DaysOff, ExtraWorkingDays: d.ExtraWorkingDays,
		KnownUntil: d.KnownUntil, Version: old.Version + 1, UpdatedBy: c.actor, CreatedAt: old.CreatedAt, UpdatedAt: c.now,
	}
	if err := c.session.SaveCalendar(&row); err != nil {
		return old, err
	}
	if err := c.updateJobsOn(ctx, old.Name, d); err != nil {
		return old, err
	}
	c.entries = append(c.entries, calendarEntry(action, row, detail))
	return row, nil
}

// DeleteCalendar removes a calendar that no job uses.
func (s *Scheduler) DeleteCalendar(ctx context.Context, id ID) error {
	return s.change(ctx, func(c *change) error {
		row, err := findCalendar(c.session, id)
		if err != nil {
			return err
		}
		users, err := c.session.JobsOnCalendar(row.Name)
		if err != nil {
			return err
		}
		if len(users) > 0 {
			return &problem.Error{Kind: problem.Conflict, Message: phrase.Count(len(users),
				"%d job uses this calendar, so change or delete it first: %s", "%d jobs use this calendar, so change or delete them first: %s",
				len(users), firstJobNames(users))}
		}
		c.entries = append(c.entries, calendarEntry("calendar.delete", row, ""))
		return c.session.DeleteCalendar(id)
	})
}

func firstJobNames(rows []store.Job) string {
	users := make([]SecretUser, len(rows))
	for i, row := range rows {
		users[i] = SecretUser{Name: row.Name, Group: row.Group}
	}
	return someNames(users)
}

func calendarEntry(action string, row store.Calendar, detail string) audit.Entry {
	return audit.Entry{Action: action, SubjectKind: "calendar", SubjectID: row.ID.String(), Subject: row.Name, Detail: detail}
}
