package schedule

import "time"

// Cause is why a schedule has no due time where its expression or its interval alone would give one.
type Cause int

// The causes.
const (
	BeforeStart Cause = iota + 1
	AfterEnd
	NoCalendar      // The calendar that it names does not exist.
	OnADayOff       // See Omission.MovedTo.
	OtherWorkingDay // The day is not the working day of the month that it asks for.
)

// Omission explains a period without due times. Its Cause is 0 if there is nothing to explain.
type Omission struct {
	Cause Cause
	// At is when the expression matched, in the period or else on its day. It is zero for the other causes.
	At time.Time
	// MovedTo is the due time that stands in for one on a day off, if there is one.
	MovedTo time.Time
}

// Omitted says why there is no due time from one time through another, where the start, the end or
// the calendar is the reason.
func (s *Schedule) Omitted(from, through time.Time) Omission {
	switch {
	case through.Before(s.spec.StartAt):
		return Omission{Cause: BeforeStart}
	case s.EndsBefore(from):
		return Omission{Cause: AfterEnd}
	case s.LacksCalendar():
		return Omission{Cause: NoCalendar}
	case s.cron.calendar == nil:
		return Omission{}
	}
	at, matches := s.matchNear(from, through)
	switch nth := s.spec.WorkingDay; {
	case !matches:
		return Omission{}
	case s.IsDayOff(at):
		return Omission{Cause: OnADayOff, At: at, MovedTo: s.standInFor(at)}
	case nth != 0:
		local := at.In(s.Location())
		if !nthOf(s.WorkingDays().in(monthAt(wallOf(local))), nth).has(local.Day()) {
			return Omission{Cause: OtherWorkingDay, At: at}
		}
	}
	return Omission{}
}

// matchNear finds where the bare expression matches in a period, or else on the day when that begins.
func (s *Schedule) matchNear(from, through time.Time) (time.Time, bool) {
	bare := s.cron
	bare.calendar = nil
	match, found := bare.next(s.zone, seconds(from.Add(-time.Nanosecond))+1, seconds(through)+1)
	if !found {
		year, month, day := from.In(s.Location()).Date()
		midnight := func(day int) int64 {
			return max(OnClock(time.Date(year, month, day, 0, 0, 0, 0, time.UTC), s.Location()).Unix(), 0)
		}
		match, found = bare.next(s.zone, midnight(day), midnight(day+1))
	}
	return time.Unix(match, 0).UTC(), found
}

// standInFor is zero unless a time on a day off has moved to a due time.
func (s *Schedule) standInFor(at time.Time) time.Time {
	step := map[OnDayOff]int{MoveToNext: 1, MoveToPrevious: -1}[s.spec.OnDayOff]
	if step == 0 {
		return time.Time{}
	}
	wall := time.Unix(wallOf(at.In(s.Location())), 0).UTC()
	for !s.WorkingDays().Has(wall) {
		wall = wall.AddDate(0, 0, step)
	}
	if moved := OnClock(wall, s.Location()).UTC(); s.IsDueAt(moved) {
		return moved
	}
	return time.Time{}
}

// IsDueAt reports whether an instant is one of the due times.
func (s *Schedule) IsDueAt(t time.Time) bool {
	due, found := s.Next(t.Add(-time.Millisecond))
	return found && due.Equal(t)
}
