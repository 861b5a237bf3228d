package schedule

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
)

// Mode is one of the builder's ways to make an expression.
type Mode string

// The modes, and the parts of a [Builder] that each reads.
const (
	EverySeconds       Mode = "seconds"              // Interval
	EveryMinutes       Mode = "minutes"              // Interval
	EveryHours         Mode = "hours"                // Interval, Minute
	Daily              Mode = "daily"                // Hour, Minute
	Weekly             Mode = "weekly"               // Hour, Minute, Weekdays
	MonthlyOnDay       Mode = "monthly_day"          // Hour, Minute, Day
	MonthlyLastDay     Mode = "monthly_last_day"     // Hour, Minute
	MonthlyNthWeekday  Mode = "monthly_nth_weekday"  // Hour, Minute, Nth, Weekday
	MonthlyLastWeekday Mode = "monthly_last_weekday" // Hour, Minute, Weekday
	FieldByField       Mode = "fields"               // Fields
)

// Builder is the state of the job form's controls. It keeps the parts that its mode does not read,
// so that changing the mode loses nothing.
type Builder struct {
	Mode         Mode
	Interval     int
	Hour, Minute int
	Weekdays     []time.Weekday
	Day          int
	Nth          int
	Weekday      time.Weekday
	Fields       Fields
}

// Fields holds the text of each field of an expression. An empty Second is 0; any other is *.
type Fields struct {
	Second, Minute, Hour, Day, Month, Weekday, Year string
}

// NewBuilder gives a builder for 09:00 every day, with a valid value in every other part.
func NewBuilder() Builder {
	return Builder{
		Mode: Daily, Interval: 5, Hour: 9, Day: 1, Nth: 1, Weekday: time.Monday,
		Weekdays: []time.Weekday{time.Monday, time.Tuesday, time.Wednesday, time.Thursday, time.Friday},
		Fields:   Fields{Minute: "0", Hour: "9", Day: "*", Month: "*", Weekday: "*"},
	}
}

// Expression writes the builder's schedule in a dialect, with chosen weekdays as names. With no
// dialect it has five fields, unless the mode counts seconds or a Second or Year was typed. Typed
// Fields are passed on for [Parse] to judge.
//
// Its error is a problem that blames mode, interval, hour, minute, weekdays, day, nth, weekday or
// dialect.
func (b Builder) Expression(dialect Dialect) (string, error) {
	var blamed problem.Fields
	texts := b.texts(&blamed)
	hasSeconds, hasYear := texts[secondField] != "0", texts[yearField] != "*"
	dialect = keyword(dialect)
	switch {
	case dialect == Unix && hasSeconds:
		blamed.Add("dialect", "the Unix dialect has no seconds field; choose Spring or Quartz")
	case (dialect == Unix || dialect == Spring) && hasYear:
		blamed.Add("dialect", "only the Quartz dialect has a year field; choose it, or leave the year empty")
	}
	if err := blamed.Err(); err != nil {
		return "", err
	}
	if dialect == Quartz || hasYear {
		markOpenDay(&texts)
	}
	switch {
	case hasYear:
		return strings.Join(texts[:], " "), nil
	case dialect == Unix || dialect == "" && !b.needsSecondsField():
		return strings.Join(texts[minuteField:yearField], " "), nil
	default:
		return strings.Join(texts[:yearField], " "), nil
	}
}

func (b Builder) needsSecondsField() bool {
	return b.Mode == EverySeconds || b.Mode == FieldByField && tidy(b.Fields.Second) != ""
}

// markOpenDay puts ? where Quartz itself insists on it.
func markOpenDay(texts *[fieldCount]string) {
	if texts[weekdayField] == "*" {
		texts[weekdayField] = "?"
	} else if texts[dateField] == "*" {
		texts[dateField] = "?"
	}
}

func (b Builder) texts(blamed *problem.Fields) [fieldCount]string {
	checked := func(name string, value, low, high int) string {
		if value < low || value > high {
			blamed.Add(name, "must be from %d to %d", low, high)
		}
		return strconv.Itoa(value)
	}
	interval := func(most int) string {
		return strings.TrimSuffix("*/"+checked("interval", b.Interval, 1, most), "/1")
	}
	weekday := func(name string, day time.Weekday) string {
		checked(name, int(day), 0, 6)
		return shortWeekday(int(uint(day) % 7))
	}

	texts := [fieldCount]string{"0", "*", "*", "*", "*", "*", "*"}
	switch b.Mode {
	case FieldByField:
		return b.Fields.texts()
	case EverySeconds:
		texts[secondField] = interval(59)
		return texts
	case EveryMinutes:
		texts[minuteField] = interval(59)
		return texts
	case EveryHours:
		texts[minuteField], texts[hourField] = checked("minute", b.Minute, 0, 59), interval(23)
		return texts
	case Daily:
	case Weekly:
		var chosen set
		for _, day := range b.Weekdays {
			chosen |= only(indexOfName(weekdayNames, weekday("weekdays", day)))
		}
		if chosen == 0 {
			blamed.Add("weekdays", "needs at least one day of the week")
		}
		texts[weekdayField] = byWeekday{every: chosen}.text()
	case MonthlyOnDay:
		texts[dateField] = checked("day", b.Day, 1, 31)
	case MonthlyLastDay:
		texts[dateField] = "L"
	case MonthlyNthWeekday:
		texts[weekdayField] = weekday("weekday", b.Weekday) + "#" + checked("nth", b.Nth, 1, maxNth)
	case MonthlyLastWeekday:
		texts[weekdayField] = weekday("weekday", b.Weekday) + "L"
	default:
		blamed.Add("mode", "is not one of the builder's modes")
	}
	texts[hourField], texts[minuteField] = checked("hour", b.Hour, 0, 23), checked("minute", b.Minute, 0, 59)
	return texts
}

func (f Fields) texts() [fieldCount]string {
	texts := [fieldCount]string{cmp.Or(tidy(f.Second), "0"), f.Minute, f.Hour, f.Day, f.Month, f.Weekday, f.Year}
	for i, text := range texts {
		// A space left in one field would push the rest along, so "1 15" is read as a list.
		text = strings.NewReplacer(" - ", "-", " / ", "/", " ", ",").Replace(tidy(text))
		texts[i] = cmp.Or(strings.ToUpper(text), "*")
	}
	return texts
}

func shortWeekday(n int) string { return weekdayNames[n%7][:3] }

// text writes the field with names, and with no range that wraps, so every dialect reads it alike.
func (b byWeekday) text() string {
	if b == anyWeekday {
		return "*"
	}
	var items []string
	for _, run := range runs(b.every.values()) {
		if first, last := run[0], run[1]; last-first >= 2 {
			items = append(items, shortWeekday(first)+"-"+shortWeekday(last))
		} else {
			for _, n := range between(first, last).values() {
				items = append(items, shortWeekday(n))
			}
		}
	}
	for _, n := range b.nth.values() {
		items = append(items, shortWeekday(n)+"#"+strconv.Itoa(n/7+1))
	}
	for _, n := range b.last.values() {
		items = append(items, shortWeekday(n)+"L")
	}
	return strings.Join(items, ",")
}
