package scheduler

import (
	"github.com/belfry/belfry/scheduler/calendar"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/schedule"
)

// The verdicts for a time that a schedule's start, end or calendar leaves out.
const (
	NotStarted      Verdict = "not_started"       // The schedule starts at Since.
	Ended           Verdict = "ended"             // The schedule ended at Since.
	DayOff          Verdict = "day_off"           // In Calendar, which calls it Reason. See MovedTo.
	OtherWorkingDay Verdict = "other_working_day" // It was not the working day of the month that the schedule asks for.
	CalendarMissing Verdict = "calendar_missing"  // No calendar had the name Calendar.
)

// explainOmission gives the cause of a spell's having no due time, if that is the schedule's start,
// end or calendar as they were then. Otherwise it returns the explanation as it is.
func (s *Scheduler) explainOmission(session *store.Session, row *store.Job, times *schedule.Schedule, in spell, found Explanation) (Explanation, error) {
	spec, omitted := times.Spec(), times.Omitted(instant(in.from), instant(in.through))
	switch omitted.Cause {
	case schedule.BeforeStart:
		found.Verdict, found.Since = NotStarted, spec.StartAt
	case schedule.AfterEnd:
		found.Verdict, found.Since = Ended, spec.EndAt
	case schedule.NoCalendar:
		found.Verdict, found.Calendar = CalendarMissing, spec.Calendar
	case schedule.OtherWorkingDay:
		found.Verdict, found.Calendar, found.Date = OtherWorkingDay, spec.Calendar, calendar.DateOf(omitted.At.In(times.Location()))
	case schedule.OnADayOff:
		found.Verdict, found.Calendar, found.Date = DayOff, spec.Calendar, calendar.DateOf(omitted.At.In(times.Location()))
		var err error
		if found.Reason, err = nameOfDayOff(session, spec.Calendar, found.Date); err != nil {
			return found, err
		}
		moved, err := s.wasDueAt(session, row, in, millis(omitted.MovedTo))
		if moved {
			found.MovedTo = omitted.MovedTo
		}
		return found, err
	}
	return found, nil
}

// nameOfDayOff is what a calendar calls a date today, if it still lists it as off. A job's versions
// keep which days were off, and not their names.
func nameOfDayOff(session *store.Session, calendarName string, date calendar.Date) (string, error) {
	stored, err := session.CalendarNamed(calendarName)
	if err != nil || stored == nil {
		return "", err
	}
	if class, name := calendarOf(*stored).Listed(date); class == calendar.Off {
		return name, nil
	}
	return "", nil
}

// wasDueAt reports whether an instant was a due time of the job as it stood then. The job, or its
// calendar, may have changed between a day off and the day that its time was to move to.
func (s *Scheduler) wasDueAt(session *store.Session, row *store.Job, in spell, at int64) (bool, error) {
	if at == 0 {
		return false, nil
	}
	then, err := session.JobVersionAt(row.ID, at-1)
	if in.version.Number == 0 && at >= in.version.AnchorAt { // The spell follows a pause that has yet to end.
		then = in.version
	}
	if err != nil || then == nil || !then.Enabled {
		return false, err
	}
	times, err := s.schedules.Parse(then.Definition.Schedule, then.AnchorAt)
	return err == nil && times.IsDueAt(instant(at)), err
}
