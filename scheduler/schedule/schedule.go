// Package schedule is pure time arithmetic: it reads a schedule, finds its due times, counts them
// and puts them into words. Nothing here looks at the clock.
//
// A cron expression is read in three steps. Its text is tidied and its dialect decided
// (expression.go); each field becomes a set of values (field.go, days.go); and those sets are
// matched against a wall clock that never changes (wall.go), one stretch of constant offset at a
// time (cron.go, zone.go). A calendar changes which dates match (calendar.go), and a start and an
// end bound the result (period.go).
package schedule

import (
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
)

const (
	minInterval     = time.Second
	maxIntervalDays = 3650

	// Due times lie in the years 1970 to 9999, which RFC 3339 and Unix time can both hold.
	endOfTime = 253402300800
)

// Schedule is a checked [Spec]. It never changes, and is safe for concurrent use.
type Schedule struct {
	spec  Spec
	zone  *zone
	cron  cron
	first int64 // Rate and Delay: the first due time in Unix milliseconds, or 0 before StartedAt.
}

// Parse checks a spec. Its error is a problem that blames fields by their names in the API. A
// schedule that has no due time left, or never had one, is valid. One that names a calendar needs [Schedule.On].
func Parse(spec Spec) (*Schedule, error) {
	var fields problem.Fields
	s := &Schedule{spec: Spec{Kind: keyword(spec.Kind)}}
	if strings.TrimSpace(spec.Zone) != "" {
		var err error
		s.zone, err = findZone(spec.Zone)
		fields.Nest("zone", err)
	}
	switch s.spec.Kind {
	case Cron:
		s.readCron(spec, &fields)
	case Rate, Delay:
		s.readInterval(spec, &fields)
	case Once:
		s.readOnce(spec, &fields)
	case After:
		s.readAfter(spec, &fields)
	case Manual:
	default:
		fields.Add("kind", "must be cron, rate, delay, once, manual or after")
	}
	s.readCalendar(spec, &fields)
	s.readPeriod(spec, &fields)
	if err := fields.Err(); err != nil {
		return nil, err
	}
	if s.zone == nil {
		s.zone = utc()
	}
	s.spec.Zone = s.zone.location.String()
	return s, nil
}

func keyword[T ~string](typed T) T {
	return T(strings.ToLower(strings.TrimSpace(string(typed))))
}

func (s *Schedule) readInterval(spec Spec, fields *problem.Fields) {
	const longest = maxIntervalDays * 24 * time.Hour
	s.spec.Every = spec.Every.Truncate(time.Millisecond)
	if spec.InitialDelay > 0 {
		s.spec.InitialDelay = GivenDelay(spec.InitialDelay.Truncate(time.Millisecond))
	}
	if spec.Every < minInterval {
		fields.Add("every", "must be at least 1 second, such as 30s or 5m")
	} else if spec.Every > longest {
		fields.Add("every", "must be at most %d days", maxIntervalDays)
	}
	if spec.InitialDelay < 0 {
		fields.Add("initial_delay", "must not be negative")
	} else if spec.InitialDelay > longest {
		fields.Add("initial_delay", "must be at most %d days", maxIntervalDays)
	}
}

func (s *Schedule) readOnce(spec Spec, fields *problem.Fields) {
	s.spec.At = spec.At.Truncate(time.Millisecond).UTC()
	if spec.At.IsZero() {
		fields.Add("at", "needs the date and time of the run")
	} else if spec.At.Unix() < 0 || spec.At.Unix() >= endOfTime {
		fields.Add("at", "must be in the years 1970 to 9999")
	}
}

// Spec gives the schedule in its one stored form: the expression tidied, its dialect decided, the
// zone spelt as IANA spells it, and the fields of other kinds dropped.
func (s *Schedule) Spec() Spec { return s.spec }

// Location is the schedule's time zone.
func (s *Schedule) Location() *time.Location { return s.zone.location }

// StartedAt anchors a rate or a delay: it is first due its initial delay (or else one interval)
// after t, and every interval from there. Other kinds need no anchor, and return themselves.
//
// Without an anchor, a rate or a delay answers as if it started at the time it is asked about.
func (s *Schedule) StartedAt(t time.Time) *Schedule {
	if s.spec.Every == 0 {
		return s
	}
	started := *s
	started.first = s.firstAfterStart(millis(t))
	return &started
}

func (s *Schedule) firstAfterStart(start int64) int64 {
	if !s.spec.StartAt.IsZero() {
		return s.firstFromStart(start)
	}
	return s.firstAfterWait(start)
}

func (s *Schedule) firstAfterWait(start int64) int64 {
	if s.spec.InitialDelay != 0 {
		return start + max(s.spec.InitialDelay.Milliseconds(), 1) // Due times come strictly after the start.
	}
	return start + s.spec.Every.Milliseconds()
}

// ticks gives a rate's or a delay's first due time and interval, in milliseconds.
func (s *Schedule) ticks(asked int64) (first, every int64) {
	first = s.first
	if first == 0 {
		first = s.firstAfterStart(asked)
	}
	return first, s.spec.Every.Milliseconds()
}

func ticksThrough(first, every, through int64) int64 {
	if through < first {
		return 0
	}
	return (through-first)/every + 1
}

// next, previous and count leave the start and the end to their exported namesakes.
func (s *Schedule) next(after time.Time) (time.Time, bool) {
	switch s.spec.Kind {
	case Cron:
		if due, ok := s.cron.next(s.zone, seconds(after)+1, endOfTime); ok {
			return time.Unix(due, 0).UTC(), true
		}
	case Rate, Delay:
		first, every := s.ticks(millis(after))
		if due := first + ticksThrough(first, every, millis(after))*every; due < endOfTime*1000 {
			return time.UnixMilli(due).UTC(), true
		}
	case Once:
		if s.spec.At.After(after) {
			return s.spec.At, true
		}
	case Manual, After:
	}
	return time.Time{}, false
}

func (s *Schedule) previous(before time.Time) (time.Time, bool) {
	through := before.Add(-time.Nanosecond)
	switch s.spec.Kind {
	case Cron:
		if due, ok := s.cron.previous(s.zone, seconds(through)+1); ok {
			return time.Unix(due, 0).UTC(), true
		}
	case Rate, Delay:
		first, every := s.ticks(millis(through))
		if passed := ticksThrough(first, every, millis(through)); passed > 0 {
			return time.UnixMilli(first + (passed-1)*every).UTC(), true
		}
	case Once:
		if s.spec.At.Before(before) {
			return s.spec.At, true
		}
	case Manual, After:
	}
	return time.Time{}, false
}

func (s *Schedule) count(after, through time.Time) int64 {
	if !through.After(after) {
		return 0
	}
	switch s.spec.Kind {
	case Cron:
		return s.cron.count(s.zone, seconds(after)+1, seconds(through)+1)
	case Rate, Delay:
		first, every := s.ticks(millis(after))
		return ticksThrough(first, every, millis(through)) - ticksThrough(first, every, millis(after))
	case Once:
		if s.spec.At.After(after) && !s.spec.At.After(through) {
			return 1
		}
	case Manual, After:
	}
	return 0
}

// Upcoming gives the next n due times, or fewer where the schedule ends. It is never nil.
func (s *Schedule) Upcoming(after time.Time, n int) []time.Time {
	if s.first == 0 {
		s = s.StartedAt(after)
	}
	times := []time.Time{}
	for range n {
		due, ok := s.Next(after)
		if !ok {
			break
		}
		times = append(times, due)
		after = due
	}
	return times
}

// seconds rounds down, and brings any time to the edge of the years that can hold a due time.
func seconds(t time.Time) int64 {
	return min(max(t.Unix(), -1), endOfTime-1)
}

func millis(t time.Time) int64 {
	return min(max(t.UnixMilli(), 0), endOfTime*1000-1)
}
