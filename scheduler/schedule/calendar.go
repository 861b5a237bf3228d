package schedule

import (
	"math/bits"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
)

// OnDayOff says what becomes of a cron expression's times on a day off.
type OnDayOff string

// What can become of them. A moved time keeps its time of day, and times that meet become one.
const (
	SkipDayOff     OnDayOff = "skip"
	MoveToNext     OnDayOff = "next"
	MoveToPrevious OnDayOff = "previous"
)

// MaxWorkingDay bounds [Spec.WorkingDay], counting from either end of the month.
const MaxWorkingDay = 31

// calendarRule is how a calendar changes the dates on which an expression fires. It changes whole
// dates and nothing else, so times of day, clock changes and counting work as they do without it.
type calendarRule struct {
	days     *WorkingDays // Nil until the schedule is given them, and nothing fires until then.
	onDayOff OnDayOff
	nth      int
}

func (s *Schedule) readCalendar(spec Spec, fields *problem.Fields) {
	onDayOff := typed.Choice(fields, "on_day_off", spec.OnDayOff, SkipDayOff, SkipDayOff, MoveToNext, MoveToPrevious)
	if spec.WorkingDay < -MaxWorkingDay || spec.WorkingDay > MaxWorkingDay {
		fields.Add("working_day", "must be from 1 to %[1]d, or from -1 to -%[1]d to count from the end of the month", MaxWorkingDay)
	}
	switch {
	case strings.TrimSpace(spec.Calendar) == "":
		if onDayOff != SkipDayOff || spec.WorkingDay != 0 {
			fields.Add("calendar", "is required, to say which days are working days")
		}
	case s.spec.Kind != Cron:
		fields.Add("calendar", "is only for a cron schedule")
	default:
		s.spec.Calendar, s.spec.OnDayOff, s.spec.WorkingDay = typed.Name(fields, "calendar", spec.Calendar), onDayOff, spec.WorkingDay
		s.cron.calendar = &calendarRule{onDayOff: onDayOff, nth: spec.WorkingDay}
	}
}

// On gives the schedule the working days of the calendar that it names. Until then it has no due
// times. One that names no calendar returns itself.
func (s *Schedule) On(days *WorkingDays) *Schedule {
	if s.cron.calendar == nil {
		return s
	}
	on, rule := *s, *s.cron.calendar
	rule.days, on.cron.calendar = days, &rule
	return &on
}

// WorkingDays is nil for a schedule that names no calendar, or lacks the one that it names.
func (s *Schedule) WorkingDays() *WorkingDays {
	if s.cron.calendar == nil {
		return nil
	}
	return s.cron.calendar.days
}

// LacksCalendar reports whether the schedule names a calendar and has not been given its working days.
func (s *Schedule) LacksCalendar() bool { return s.cron.calendar != nil && s.cron.calendar.days == nil }

// IsDayOff reports whether a time falls on a day off of the schedule's calendar, in the schedule's zone.
func (s *Schedule) IsDayOff(t time.Time) bool {
	days := s.WorkingDays()
	return days != nil && !days.Has(t.In(s.Location()))
}

// DayOff is one day off in a schedule's zone. It includes its start and not its end.
type DayOff struct{ Start, End time.Time }

// DaysOff lists the days off that reach into a period, in order. A schedule with no calendar has none.
func (s *Schedule) DaysOff(from, until time.Time) (found []DayOff) {
	days := s.WorkingDays()
	if days == nil {
		return nil
	}
	year, month, day := from.In(s.Location()).Date()
	for date := time.Date(year, month, day, 0, 0, 0, 0, time.UTC); ; date = date.AddDate(0, 0, 1) {
		start := OnClock(date, s.Location())
		if !start.Before(until) {
			return found
		}
		if !days.Has(date) {
			found = append(found, DayOff{Start: start, End: OnClock(date.AddDate(0, 0, 1), s.Location())})
		}
	}
}

// FiresOnSameDates reports whether a schedule keeps its due times in a period when it is given other
// working days. It may say no when only the dates beside the period differ.
func (s *Schedule) FiresOnSameDates(other *WorkingDays, from, through time.Time) bool {
	changed := s.On(other)
	// A time that the clocks skip can fire on the date after its own.
	first, last := wallOf(from.In(s.Location()))-secondsPerDay, wallOf(through.In(s.Location()))
	for m := monthAt(first); m.start <= last; m = m.following() {
		firstDate, _ := m.locate(max(first, m.start))
		lastDate, _ := m.locate(min(last, m.end()-1))
		if (s.cron.datesIn(m)^changed.cron.datesIn(m))&between(firstDate, lastDate) != 0 {
			return false
		}
	}
	return true
}

// datesIn gives the days of a month on which an expression fires under the calendar.
func (r *calendarRule) datesIn(c *cron, m month) set {
	if r.days == nil {
		return 0
	}
	working := r.days.in(m)
	if working == 0 {
		return 0
	}
	dates := c.matchesIn(m)
	switch r.onDayOff {
	case MoveToNext:
		dates = r.movedToNext(c, m, dates, working)
	case MoveToPrevious:
		dates = r.movedToPrevious(c, m, dates, working)
	case SkipDayOff:
	}
	return dates & nthOf(working, r.nth)
}

// movedToNext adds the working days that matches move to, from this month or from before it.
func (r *calendarRule) movedToNext(c *cron, m month, dates, working set) set {
	for off := dates &^ working; off != 0; off &= off - 1 {
		later := working.from(off.first())
		dates |= later.lowest()
	}
	for earlier := m.preceding(); ; earlier = earlier.preceding() {
		worked := r.days.in(earlier)
		if c.matchesIn(earlier).from(worked.last()+1) != 0 {
			return dates | only(working.first())
		}
		if worked != 0 {
			return dates
		}
	}
}

// movedToPrevious adds the working days that matches move to, from this month or from after it.
func (r *calendarRule) movedToPrevious(c *cron, m month, dates, working set) set {
	for off := dates &^ working; off != 0; off &= off - 1 {
		if earlier := working & between(0, off.first()); earlier != 0 {
			dates |= only(earlier.last())
		}
	}
	for later := m.following(); ; later = later.following() {
		worked := r.days.in(later)
		if matches := c.matchesIn(later); matches != 0 && matches.first() < worked.first() {
			return dates | only(working.last())
		}
		if worked != 0 {
			return dates
		}
	}
}

// nthOf keeps the nth of some dates, counting from the last if n is negative. For 0 it keeps them all.
func nthOf(dates set, n int) set {
	switch {
	case n == 0:
		return dates
	case n < 0:
		mirrored := nthOf(set(bits.Reverse64(uint64(dates))), -n)
		return set(bits.Reverse64(uint64(mirrored)))
	}
	for range n - 1 {
		dates &= dates - 1
	}
	return dates.lowest()
}
