package scheduler

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/calendar"
	"github.com/belfry/belfry/scheduler/internal/ledger"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/schedule"
)

// A job's stored schedule holds the working days of its calendar. So an edit of a calendar is a
// change to each of its jobs, in the same transaction and under their marks' locks. That is why no
// node can run a day that is now off, and why a job's versions can explain the past.

// CalendarChanged is the action of a job whose calendar was created, renamed or given other working days.
const CalendarChanged Action = "calendar"

// updateJobsOn brings jobs up to date with a calendar, which had another name or none before.
func (c *change) updateJobsOn(ctx context.Context, oldName string, d calendar.Definition) error {
	users, err := c.session.JobsOnCalendar(d.Name)
	if err != nil {
		return err
	}
	if oldName != "" && typed.Fold(oldName) != typed.Fold(d.Name) {
		renamed, err := c.session.JobsOnCalendar(oldName)
		if err != nil {
			return err
		}
		if inCode := slices.DeleteFunc(slices.Clone(renamed), func(row store.Job) bool { return !row.System() }); len(inCode) > 0 {
			return problem.InField(problem.Conflict, "name", "cannot change while system jobs name the calendar in their code: %s", firstJobNames(inCode))
		}
		users = append(users, renamed...)
	}
	days := d.WorkingDays()
	for batch := range slices.Chunk(store.IDsOf(users, func(row store.Job) ID { return row.ID }), store.BatchSize) {
		drafts, err := c.open(batch...)
		if err != nil {
			return err
		}
		for _, job := range drafts {
			if err := c.followCalendar(job, d.Name, days); err != nil {
				return err
			}
		}
		if err := c.flush(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (c *change) followCalendar(d *draft, name string, days *schedule.WorkingDays) error {
	if err := c.readable(d.Definition); err != nil {
		return err
	}
	before, err := c.schedules.Parse(d.Schedule, d.AnchorAt)
	if err != nil {
		return err
	}
	spec := before.Spec()
	if !d.System() {
		spec.Calendar = name
	}
	encoded, err := json.Marshal(spec)
	if err != nil {
		return err
	}
	stored := store.WithWorkingDays(string(encoded), days)
	if stored == d.Schedule {
		return nil
	}
	if d.Enabled && !store.SameWorkingDays(stored, d.Schedule) {
		if err := c.turnToWorkingDays(d, before, days); err != nil {
			return err
		}
	}
	d.Schedule = stored
	// The calendar's own entry stands for all its jobs in the audit trail.
	entries := len(c.entries)
	c.save(d, CalendarChanged, name)
	c.entries = c.entries[:entries]
	return nil
}

// turnToWorkingDays has an enabled job's due times after now follow other working days. Those that
// have come already stay as they are, unless the new days would rewrite them. Then they get
// their outcomes now, under the old days.
func (c *change) turnToWorkingDays(d *draft, before *schedule.Schedule, days *schedule.WorkingDays) error {
	unsettled := d.mark.NextDueAt <= c.now
	if unsettled && !before.FiresOnSameDates(days, instant(d.mark.NextDueAt), c.time()) {
		if err := c.settleWhatHasCome(d); err != nil {
			return err
		}
		unsettled = false
	}
	if !unsettled {
		d.mark.NextDueAt = ledger.Next(before.On(days), max(c.now, d.mark.LastDueAt))
	}
	d.AnchorAt, d.mark.GapID = c.now, 0
	return nil
}

// settleWhatHasCome is stopSchedule for a schedule that goes on, so the missed due times that are
// already waiting to be caught up still will be.
func (c *change) settleWhatHasCome(d *draft) error {
	before, marks := d.mark, []store.Mark{d.mark}
	marks[0].CatchUpAt = 0
	queued, err := c.node.Firer.Close(c.session, marks)
	c.movedWork = c.movedWork || queued
	d.mark = marks[0]
	d.mark.CatchUpAt, d.mark.CatchUpUntil = before.CatchUpAt, before.CatchUpUntil
	return err
}

// giveWorkingDays has a stored schedule follow its calendar as that stands. If there is no such
// calendar, it has no due times until there is.
func (c *change) giveWorkingDays(stored string) (string, error) {
	name := store.CalendarOf(stored)
	if name == "" {
		return stored, nil
	}
	found, err := c.guards.calendars.find(name)
	return store.WithWorkingDays(stored, found.days), err
}

// namedCalendar is what a schedule needs of a calendar. It is zero for one that does not exist.
type namedCalendar struct {
	name string
	days *schedule.WorkingDays
}

// calendarShelf reads each calendar once for a whole change, or for one look ahead at a change.
type calendarShelf struct {
	session *store.Session
	read    map[string]namedCalendar
}

func (s *calendarShelf) find(name string) (namedCalendar, error) {
	found, wasRead := s.read[typed.Fold(name)]
	if wasRead {
		return found, nil
	}
	row, err := s.session.CalendarNamed(name)
	if row != nil {
		found = namedCalendar{name: row.Name, days: calendarOf(*row).WorkingDays()}
		s.read[row.FoldedName] = found
	}
	return found, err
}

// assume has jobs judged as if a valid calendar, which does not exist, did.
func (s *calendarShelf) assume(d *calendar.Definition) {
	if _, assumed := s.read[typed.Fold(d.Name)]; !assumed {
		s.read[typed.Fold(d.Name)] = namedCalendar{name: d.Name, days: d.WorkingDays()}
	}
}

// checkCalendar gives a schedule its calendar, and spells that as the calendar does. It returns nil
// for a schedule that is faulty, or whose calendar does not exist.
func checkCalendar(wrong *problem.Fields, spec *schedule.Spec, parsed *schedule.Schedule, guards guards) (*schedule.Schedule, error) {
	if parsed == nil || spec.Calendar == "" {
		return parsed, nil
	}
	found, err := guards.calendars.find(spec.Calendar)
	if err != nil {
		return nil, err
	}
	if found.days == nil {
		blameMissingCalendar(wrong, spec.Calendar)
		return nil, nil
	}
	spec.Calendar = found.name
	return parsed.On(found.days), nil
}

func blameMissingCalendar(wrong *problem.Fields, name string) {
	wrong.Add("schedule.calendar", "there is no calendar named “%s”: create it, or choose another", name)
}

// ParseSchedule checks a schedule and gives it the calendar that it names, so that its due times are
// those that a job would have. Its error blames the schedule's fields as schedule.Parse does.
func (s *Scheduler) ParseSchedule(ctx context.Context, spec schedule.Spec) (*schedule.Schedule, error) {
	parsed, err := schedule.Parse(spec)
	if err != nil || !parsed.LacksCalendar() {
		return parsed, err
	}
	name := parsed.Spec().Calendar
	row, err := s.store.Session(ctx).CalendarNamed(name)
	switch {
	case err != nil:
		return nil, err
	case row == nil:
		return nil, problem.InField(problem.Invalid, "calendar", "there is no calendar named “%s”: create it, or choose another", name)
	}
	return parsed.On(calendarOf(*row).WorkingDays()), nil
}

// blamePeriodOrCalendar says why a schedule has no time left, if its end or its calendar is the cause.
func blamePeriodOrCalendar(wrong *problem.Fields, parsed *schedule.Schedule, now time.Time) (blamed bool) {
	spec := parsed.Spec()
	endless := spec
	endless.EndAt = time.Time{}
	bare := schedule.Spec{Kind: spec.Kind, Cron: spec.Cron, Dialect: spec.Dialect, Zone: spec.Zone}
	fires := func(spec schedule.Spec) bool {
		other, err := schedule.Parse(spec)
		return err == nil && len(other.On(parsed.WorkingDays()).Upcoming(now, 1)) > 0
	}
	switch {
	case parsed.LacksCalendar():
		blameMissingCalendar(wrong, spec.Calendar)
	case parsed.EndsBefore(now):
		wrong.Add("schedule.end_at", "has passed: choose a time in the future")
	case !spec.EndAt.IsZero() && fires(endless):
		wrong.Add("schedule.end_at", "comes before the next due time, so the job would never run")
	case spec.Kind != schedule.Cron || !fires(bare):
		return false
	case spec.WorkingDay != 0:
		wrong.Add("schedule.working_day", "never fires: from now on, the expression matches no such working day")
	case spec.Calendar != "":
		wrong.Add("schedule.calendar", "never fires: from now on, the expression matches only days off")
	default:
		return false
	}
	return true
}
