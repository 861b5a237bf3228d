// Package calendar says which days a business works. It checks a calendar, and reads days off from
// holiday files and from countries' rules. It is pure: nothing here looks at a clock or a store.
package calendar

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/width"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/schedule"
)

// The limits on a calendar.
const (
	MostDays  = 5000 // Its days off and extra working days together.
	FirstYear = 1970
	LastYear  = schedule.LastListedYear
)

// Date is a day in no particular zone, such as 2030-01-31. Valid ones sort as text.
type Date string

// DateOf is the date that a time has in its own zone.
func DateOf(t time.Time) Date { return Date(t.Format(time.DateOnly)) }

// Time is the date's midnight in UTC, or zero if it is not valid.
func (d Date) Time() time.Time {
	t, _ := time.Parse(time.DateOnly, string(d))
	return t
}

// ParseDate reads a date with the year first. The error's message is worded to follow the name of a field.
func ParseDate(text string) (Date, error) {
	t, err := time.Parse("2006-1-2", strings.ReplaceAll(strings.TrimSpace(width.Fold.String(text)), "/", "-"))
	switch {
	case err != nil:
		return "", problem.New(problem.Invalid, "“%.40s” is not a date; write it as 2030-01-31", text)
	case t.Year() < FirstYear || t.Year() > LastYear:
		return "", problem.New(problem.Invalid, "%s is not in the years %d to %d", DateOf(t), FirstYear, LastYear)
	}
	return DateOf(t), nil
}

// Day is a date that a calendar lists.
type Day struct {
	Date Date   `json:"date" example:"2030-01-01"`
	Name string `json:"name,omitempty" example:"New Year's Day"`
}

// Definition is all that an admin says about a calendar.
type Definition struct {
	Name             string
	WorkingWeek      []string // MON to SUN. Nil is Monday to Friday.
	DaysOff          []Day
	ExtraWorkingDays []Day
	// KnownUntil is the last date for which the lists are complete. Without it the calendar never runs out.
	KnownUntil Date
}

// Week is the days of the week from Monday, as WorkingWeek spells them.
var Week = []string{"MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN"}

// Weekday is the day that one of Week stands for.
func Weekday(name string) time.Weekday { return time.Weekday((slices.Index(Week, name) + 1) % 7) }

// Validate tidies the definition, puts its lists in order, and reports all that is wrong with it.
// It leaves the slices that it was given alone.
func (d *Definition) Validate() error {
	var wrong problem.Fields
	d.Name = typed.Name(&wrong, "name", d.Name)
	d.WorkingWeek = tidyWeek(&wrong, d.WorkingWeek)
	if len(d.DaysOff)+len(d.ExtraWorkingDays) > MostDays {
		wrong.Add("days_off", "must be at most %d, together with the extra working days", MostDays)
		return wrong.Err()
	}
	d.DaysOff = tidyDays(&wrong, "days_off", d.DaysOff)
	d.ExtraWorkingDays = tidyDays(&wrong, "extra_working_days", d.ExtraWorkingDays)
	for _, day := range d.ExtraWorkingDays {
		if _, isOff := find(d.DaysOff, day.Date); isOff {
			wrong.Add("extra_working_days", "%s is also among the days off; keep it in one list", day.Date)
			break
		}
	}
	if known := strings.TrimSpace(string(d.KnownUntil)); known == "" {
		d.KnownUntil = ""
	} else {
		var err error
		d.KnownUntil, err = ParseDate(known)
		wrong.Nest("known_until", err)
	}
	return wrong.Err()
}

func tidyWeek(wrong *problem.Fields, given []string) []string {
	if given == nil {
		return slices.Clone(Week[:5])
	}
	if len(given) == 0 {
		wrong.Add("working_week", "has no working day: choose at least one day of the week")
	}
	chosen := map[string]bool{}
	for _, text := range given {
		text = strings.TrimSpace(text)
		i := slices.IndexFunc(Week, func(name string) bool {
			return strings.EqualFold(text, name) || strings.EqualFold(text, Weekday(name).String())
		})
		if i < 0 {
			wrong.Add("working_week", "“%.40s” is not a day of the week; use MON to SUN", text)
			break
		}
		chosen[Week[i]] = true
	}
	return slices.DeleteFunc(slices.Clone(Week), func(name string) bool { return !chosen[name] })
}

// tidyDays blames only the first faulty day, since one mistake often runs through a whole list. Of
// a date that is listed twice it keeps the first.
func tidyDays(wrong *problem.Fields, field string, given []Day) []Day {
	days, before := make([]Day, 0, len(given)), len(*wrong)
	for _, day := range given {
		date, err := ParseDate(string(day.Date))
		wrong.Nest(field, err)
		var badName problem.Fields
		name := strings.TrimSpace(day.Name)
		typed.Line(&badName, field, name, typed.NameLimit)
		if err == nil && len(badName) > 0 {
			wrong.Add(field, "the name of %s %s", date, badName[0].Message)
		}
		if len(*wrong) > before {
			break
		}
		days = append(days, Day{Date: date, Name: name})
	}
	slices.SortStableFunc(days, func(a, b Day) int { return cmp.Compare(a.Date, b.Date) })
	return slices.CompactFunc(days, func(a, b Day) bool { return a.Date == b.Date })
}

// find looks a date up in a list that is in order.
func find(days []Day, date Date) (Day, bool) {
	i, found := slices.BinarySearchFunc(days, date, func(day Day, date Date) int { return cmp.Compare(day.Date, date) })
	if !found {
		return Day{}, false
	}
	return days[i], true
}

// Class is what a date is to a calendar.
type Class string

// The classes.
const (
	Off     Class = "off"
	Working Class = "working"
	Ignored Class = "ignored" // It is not listed, so the working week applies.
)

// Listed says how a valid calendar lists a date, and under what name.
func (d Definition) Listed(date Date) (Class, string) {
	if day, found := find(d.DaysOff, date); found {
		return Off, day.Name
	}
	if day, found := find(d.ExtraWorkingDays, date); found {
		return Working, day.Name
	}
	return Ignored, ""
}

// WorkingDays gives a valid calendar as schedules use it. On every date that is not listed, before
// KnownUntil or after, the working week applies.
func (d Definition) WorkingDays() *schedule.WorkingDays {
	week := make([]time.Weekday, len(d.WorkingWeek))
	for i, name := range d.WorkingWeek {
		week[i] = Weekday(name)
	}
	return schedule.NewWorkingDays(week, midnights(d.DaysOff), midnights(d.ExtraWorkingDays))
}

func midnights(days []Day) []time.Time {
	times := make([]time.Time, len(days))
	for i, day := range days {
		times[i] = day.Date.Time()
	}
	return times
}

// Changes names the fields in which two valid calendars differ.
func Changes(was, is Definition) (fields []string) {
	note := func(field string, same bool) {
		if !same {
			fields = append(fields, field)
		}
	}
	note("name", was.Name == is.Name)
	note("working_week", slices.Equal(was.WorkingWeek, is.WorkingWeek))
	note("days_off", slices.Equal(was.DaysOff, is.DaysOff))
	note("extra_working_days", slices.Equal(was.ExtraWorkingDays, is.ExtraWorkingDays))
	note("known_until", was.KnownUntil == is.KnownUntil)
	return fields
}

// WarningDays is how long before a calendar runs out people are told.
const WarningDays = 30

// RunsOutSoon reports whether the calendar is known for at most WarningDays more, or has run out.
func (d Definition) RunsOutSoon(now time.Time) bool {
	return d.KnownUntil != "" && d.KnownUntil <= DateOf(now.UTC().AddDate(0, 0, WarningDays))
}

// HasRunOut reports whether the last date that is known has passed.
func (d Definition) HasRunOut(now time.Time) bool {
	return d.KnownUntil != "" && d.KnownUntil < DateOf(now.UTC())
}
