package schedule

import (
	"time"

	"github.com/belfry/belfry/internal/base/problem"
)

// A schedule that repeats can have a start and an end. Both are included, and they bound the due
// times as they are once a calendar has moved them.

func (s *Schedule) readPeriod(spec Spec, fields *problem.Fields) {
	read := func(name string, t time.Time) time.Time {
		switch kind := s.spec.Kind; {
		case t.IsZero():
			return time.Time{}
		case kind != Cron && kind != Rate && kind != Delay:
			fields.Add(name, "is only for a cron schedule, a fixed rate or a fixed delay")
		case t.Unix() < 0 || t.Unix() >= endOfTime:
			fields.Add(name, "must be in the years 1970 to 9999")
		}
		return t.Truncate(time.Millisecond).UTC()
	}
	s.spec.StartAt, s.spec.EndAt = read("start_at", spec.StartAt), read("end_at", spec.EndAt)
	if s.EndsBefore(s.spec.StartAt) {
		fields.Add("end_at", "must not be before the start")
	}
}

// EndsBefore reports whether the schedule has an end, and a time is past it.
func (s *Schedule) EndsBefore(t time.Time) bool {
	return !s.spec.EndAt.IsZero() && t.After(s.spec.EndAt)
}

// Next gives the first due time strictly after a time, in UTC.
func (s *Schedule) Next(after time.Time) (time.Time, bool) {
	return s.ifInPeriod(s.next(s.skipToStart(after)))
}

// Previous gives the last due time strictly before a time, in UTC.
func (s *Schedule) Previous(before time.Time) (time.Time, bool) {
	if s.EndsBefore(before) {
		before = s.spec.EndAt.Add(time.Nanosecond)
	}
	return s.ifInPeriod(s.previous(before))
}

// Count gives the number of due times that are later than after and no later than through.
func (s *Schedule) Count(after, through time.Time) int64 {
	if s.EndsBefore(through) {
		through = s.spec.EndAt
	}
	return s.count(s.skipToStart(after), through)
}

// skipToStart is for cron alone, since an interval's first due time already allows for the start.
func (s *Schedule) skipToStart(after time.Time) time.Time {
	if s.spec.Kind == Cron && after.Before(s.spec.StartAt) {
		return s.spec.StartAt.Add(-time.Nanosecond)
	}
	return after
}

func (s *Schedule) ifInPeriod(due time.Time, found bool) (time.Time, bool) {
	if !found || due.Before(s.spec.StartAt) || s.EndsBefore(due) {
		return time.Time{}, false
	}
	return due, true
}

// firstFromStart gives the first due time of a rate or a delay that has a start and is enabled at a
// time, in Unix milliseconds. A rate keeps in step with its start even if that has passed, so "every
// 14 days from this Monday" stays on its Mondays through a pause.
func (s *Schedule) firstFromStart(enabled int64) int64 {
	start, every := millis(s.spec.StartAt), s.spec.Every.Milliseconds()
	switch {
	case s.spec.InitialDelay == 0 && (s.spec.Kind == Rate || start > enabled):
		return start
	case s.spec.Kind == Rate:
		return start + ticksThrough(start, every, s.firstAfterWait(enabled)-1)*every
	}
	return max(start, s.firstAfterWait(enabled))
}
