package schedule

import (
	"strings"
	"time"
)

// Builder gives the builder that makes this schedule: the simplest mode that means exactly the
// same, or else [FieldByField]. Its Fields are filled in either case. A schedule of another kind
// than [Cron] gives [NewBuilder].
func (s *Schedule) Builder() Builder {
	b := NewBuilder()
	if s.spec.Kind != Cron {
		return b
	}
	c := &s.cron
	b.Fields = s.fields()
	if c.minutes.size() == 1 {
		b.Minute = c.minutes.first()
	}
	if c.hours.size() == 1 {
		b.Hour = c.hours.first()
	}
	// Each mode is a guess, kept only if its expression compiles to the same thing.
	for _, mode := range []Mode{
		Daily, EveryHours, EveryMinutes, EverySeconds,
		Weekly, MonthlyOnDay, MonthlyLastDay, MonthlyNthWeekday, MonthlyLastWeekday,
	} {
		guess := c.guess(b, mode)
		if text, err := guess.Expression(Spring); err == nil {
			if built, err := compile(text, Spring); err == nil && built == *c {
				return guess
			}
		}
	}
	b.Mode = FieldByField
	return b
}

func (c *cron) guess(b Builder, mode Mode) Builder {
	weekdays := c.days.byWeekday
	b.Mode = mode
	switch mode {
	case EverySeconds:
		b.Interval = c.seconds.from(1).first()
	case EveryMinutes:
		b.Interval = c.minutes.from(1).first()
	case EveryHours:
		b.Interval = c.hours.from(1).first()
	case Weekly:
		b.Weekdays = nil
		for _, n := range weekdays.every.values() {
			b.Weekdays = append(b.Weekdays, time.Weekday(n))
		}
	case MonthlyOnDay:
		b.Day = c.days.byDate.dates.first()
	case MonthlyNthWeekday:
		b.Nth, b.Weekday = weekdays.nth.first()/7+1, time.Weekday(weekdays.nth.first()%7)
	case MonthlyLastWeekday:
		b.Weekday = time.Weekday(weekdays.last.first())
	case Daily, MonthlyLastDay, FieldByField:
	}
	return b
}

// fields gives the expression's own text, with weekday numbers turned into names so that they
// survive a change of dialect.
func (s *Schedule) fields() Fields {
	texts, _ := split(s.spec.Cron, s.spec.Dialect) // Parse has split it before.
	// In the Unix dialect a leading * also decides how the two day fields combine.
	weekdays, _ := parseByWeekday(texts[weekdayField], s.spec.Dialect)
	leadingStarMatters := s.spec.Dialect == Unix && texts[dateField][0] != '*'
	if named := weekdays.text(); !leadingStarMatters || (named == "*") == strings.HasPrefix(texts[weekdayField], "*") {
		texts[weekdayField] = named
	}
	if texts[dateField] == "?" {
		texts[dateField] = "*"
	}
	if s.spec.Dialect == Unix {
		texts[secondField] = ""
	}
	if texts[yearField] == "*" {
		texts[yearField] = ""
	}
	return Fields{
		texts[secondField], texts[minuteField], texts[hourField],
		texts[dateField], texts[monthField], texts[weekdayField], texts[yearField],
	}
}
