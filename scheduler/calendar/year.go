package calendar

import (
	"iter"
	"slices"
	"strconv"
)

// LastDayOf is a year's 31 December.
func LastDayOf(year int) Date { return Date(strconv.Itoa(year) + "-12-31") }

func firstDayOf(year int) Date { return Date(strconv.Itoa(year) + "-01-01") }

func (d Date) next() Date { return DateOf(d.Time().AddDate(0, 0, 1)) }

// DatesOf gives each date of a year.
func DatesOf(year int) iter.Seq[Date] {
	return func(yield func(Date) bool) {
		for date := firstDayOf(year); date <= LastDayOf(year); date = date.next() {
			if !yield(date) {
				return
			}
		}
	}
}

// WeekHas reports whether a date falls in the working week, whether or not it is listed.
func (d Definition) WeekHas(date Date) bool {
	return slices.Contains(d.WorkingWeek, Week[(date.Time().Weekday()+6)%7])
}

// IsException reports whether a valid calendar makes a date other than its working week would.
func (d Definition) IsException(date Date) bool {
	class, _ := d.Listed(date)
	return class != Ignored && (class == Off) == d.WeekHas(date)
}

// ListedIn gives a valid calendar's days off and extra working days of one year, in order. Days in a
// row that are alike make one event.
func (d Definition) ListedIn(year int) []Event {
	var listed Holidays
	for date := range DatesOf(year) {
		if class, name := d.Listed(date); class != Ignored {
			listed.addOrExtend(Event{Name: name, Dates: []Date{date}, Class: class})
		}
	}
	return listed.Events
}
