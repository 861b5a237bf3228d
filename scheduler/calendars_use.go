package scheduler

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/calendar"
	"github.com/belfry/belfry/scheduler/internal/directory"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/schedule"
)

// CalendarUser is a job whose schedule names a calendar.
type CalendarUser struct {
	ID          ID
	Name, Group string
	Enabled     bool
	System      bool
}

func calendarUserOf(row store.Job) CalendarUser {
	return CalendarUser{ID: row.ID, Name: row.Name, Group: row.Group, Enabled: row.Enabled, System: row.System()}
}

// CalendarUsers lists the jobs that use a calendar, by group and name.
func (s *Scheduler) CalendarUsers(ctx context.Context, c Calendar) ([]CalendarUser, error) {
	rows, err := s.store.Session(ctx).JobsOnCalendar(c.Name)
	users := make([]CalendarUser, len(rows))
	for i, row := range rows {
		users[i] = calendarUserOf(row)
	}
	return visibleUsers(ctx, users), err
}

// CountCalendarUsers counts the jobs that use each of some calendars.
func (s *Scheduler) CountCalendarUsers(ctx context.Context, calendars []Calendar) (map[ID]int64, error) {
	view, err := s.visibleJobs(s.store.Session(ctx))
	if err != nil {
		return nil, err
	}
	counts := make(map[ID]int64, len(calendars))
	for _, c := range calendars {
		counts[c.ID] = view.Calendars[typed.Fold(c.Name)]
	}
	return counts, nil
}

// CalendarTrouble is what is wrong with a calendar that enabled jobs use.
type CalendarTrouble string

// The troubles.
const (
	RunsOutSoon    CalendarTrouble = "calendar_ending" // It is known for at most calendar.WarningDays more.
	HasRunOut      CalendarTrouble = "calendar_ended"
	NoSuchCalendar CalendarTrouble = "calendar_missing" // System jobs name it, and so have no due times.
)

// CalendarWarning is a calendar that needs an admin's attention.
type CalendarWarning struct {
	Trouble    CalendarTrouble
	ID         ID // Zero for one that does not exist.
	Name       string
	KnownUntil calendar.Date
	Jobs       []CalendarUser // The enabled ones that use it. There is at least one.
}

// calendarWarnings is what CalendarWarnings found, which only a change or a new day can outdate.
type calendarWarnings struct {
	revision int64
	day      calendar.Date
	found    []CalendarWarning
}

// CalendarWarnings lists the calendars in use that run out soon, have run out or do not exist, by
// name. The list is shared, and must not be changed.
func (s *Scheduler) CalendarWarnings(ctx context.Context) ([]CalendarWarning, error) {
	all, err := s.allCalendarWarnings(ctx)
	var warnings []CalendarWarning
	for _, warning := range all {
		warning.Jobs = visibleUsers(ctx, warning.Jobs)
		if len(warning.Jobs) > 0 {
			warnings = append(warnings, warning)
		}
	}
	return warnings, err
}

func visibleUsers(ctx context.Context, users []CalendarUser) []CalendarUser {
	return keepVisible(authority.Of(ctx), users, func(user CalendarUser) string { return user.Group })
}

func (s *Scheduler) allCalendarWarnings(ctx context.Context) ([]CalendarWarning, error) {
	session, now := s.store.Session(ctx), s.Now().UTC()
	revision, err := session.Revision()
	if err != nil {
		return nil, err
	}
	if last := s.calendarWarnings.Load(); last != nil && last.revision == revision && last.day == calendar.DateOf(now) {
		return last.found, nil
	}
	found, err := s.findCalendarWarnings(session, now)
	if err == nil {
		s.calendarWarnings.Store(&calendarWarnings{revision, calendar.DateOf(now), found})
	}
	return found, err
}

func (s *Scheduler) findCalendarWarnings(session *store.Session, now time.Time) (found []CalendarWarning, err error) {
	rows, err := session.JobsOnCalendars()
	if err != nil {
		return nil, err
	}
	inUse := map[string]CalendarWarning{}
	for _, row := range rows {
		if !row.Enabled || s.hasEnded(row, now) {
			continue
		}
		name := store.CalendarOf(row.Schedule)
		users := inUse[typed.Fold(name)].Jobs
		inUse[typed.Fold(name)] = CalendarWarning{Trouble: NoSuchCalendar, Name: name, Jobs: append(users, calendarUserOf(row))}
	}
	outlines, err := calendarsOf(session.CalendarOutlines())
	if err != nil {
		return nil, err
	}
	for _, c := range outlines {
		key := typed.Fold(c.Name)
		warning := CalendarWarning{Trouble: RunsOutSoon, ID: c.ID, Name: c.Name, KnownUntil: c.KnownUntil, Jobs: inUse[key].Jobs}
		if c.HasRunOut(now) {
			warning.Trouble = HasRunOut
		}
		inUse[key] = warning
		if len(warning.Jobs) == 0 || !c.RunsOutSoon(now) {
			delete(inUse, key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(inUse)) {
		found = append(found, inUse[key])
	}
	return found, nil
}

func (s *Scheduler) hasEnded(row store.Job, now time.Time) bool {
	times, err := s.schedules.Parse(row.Schedule, 0)
	return err == nil && times.EndsBefore(now)
}

// overviewCalendars spares an installation with no calendar in use the search for their jobs.
func (s *Scheduler) overviewCalendars(ctx context.Context, view *directory.View) ([]CalendarWarning, error) {
	if len(view.Calendars) == 0 {
		return nil, nil
	}
	return s.CalendarWarnings(ctx)
}

// RiskOfEdit warns if an edit of a calendar would move a run across the present moment. Since an edit
// changes only the future, a run that moves into the past is lost, and one that moves out of it
// happens again. It is zero if no enabled job is at risk, or if the edit is not valid.
func (s *Scheduler) RiskOfEdit(ctx context.Context, c Calendar, edited calendar.Definition) (phrase.Phrase, error) {
	if isValid := edited.Validate() == nil; !isValid {
		return phrase.Phrase{}, nil
	}
	rows, err := s.store.Session(ctx).JobsOnCalendar(c.Name)
	days, now, verdicts := edited.WorkingDays(), s.Now(), map[string]bool{}
	rows = slices.DeleteFunc(rows, func(row store.Job) bool {
		if _, judged := verdicts[row.Schedule]; !judged {
			times, unreadable := s.schedules.Parse(row.Schedule, 0)
			verdicts[row.Schedule] = unreadable == nil && movesAcross(times, times.On(days), now)
		}
		return !row.Enabled || !verdicts[row.Schedule]
	})
	if len(rows) == 0 {
		return phrase.Phrase{}, err
	}
	return phrase.Count(len(rows),
		"For %d job this change moves a run to or from a time that has passed, so that run is left out or happens twice. Check its next times: %s",
		"For %d jobs this change moves a run to or from a time that has passed, so that run is left out or happens twice. Check their next times: %s",
		len(rows), firstJobNames(rows)), err
}

// movesAcross reports whether a schedule that follows the working days gains due times on one side of
// now, and loses some on the other.
func movesAcross(before, after *schedule.Schedule, now time.Time) bool {
	const reach = 20 * 24 * time.Hour // Further than a holiday moves a run, and short of the next month's.
	if spec := before.Spec(); spec.OnDayOff == schedule.SkipDayOff && spec.WorkingDay == 0 {
		return false
	}
	gained := func(from, through time.Time) int64 { return after.Count(from, through) - before.Count(from, through) }
	return gained(now.Add(-reach), now)*gained(now, now.Add(reach)) < 0
}
