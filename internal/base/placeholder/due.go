package placeholder

import (
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
)

var (
	dueForm   = regexp.MustCompile(`^due((?:[+-]\d{1,5}(?:mo|[smhdwy]))*)(?::(.+))?$`)
	shiftForm = regexp.MustCompile(`([+-]\d+)([a-z]+)`)
	// The lower-case years and days are Java's spelling.
	layoutField = regexp.MustCompile(`unix|YYYY|yyyy|YY|yy|MM|DD|dd|HH|mm|ss|SSS|Z`)
)

var goLayouts = map[string]string{
	"YYYY": "2006", "yyyy": "2006", "YY": "06", "yy": "06", "MM": "01", "DD": "02", "dd": "02",
	"HH": "15", "mm": "04", "ss": "05", "Z": "Z07:00",
}

// due is a placeholder such as ${due-1d:YYYY-MM-DD}.
type due struct {
	shifts string // Such as "-1d".
	layout string // Empty for RFC 3339.
}

func parseDue(inside string) (due, bool) {
	parts := dueForm.FindStringSubmatch(inside)
	if parts == nil || parts[2] != "" && !isLayout(parts[2]) {
		return due{}, false
	}
	return due{shifts: parts[1], layout: parts[2]}, true
}

// isLayout tells a layout from other text after a colon, such as the shell's ${due:-never}. Between
// its fields a layout has no Latin letter but T, and nothing that could start another placeholder.
func isLayout(layout string) bool {
	between := layoutField.ReplaceAllString(layout, "")
	return between != layout && !strings.ContainsFunc(between, func(r rune) bool {
		return r < unicode.MaxASCII && unicode.IsLetter(r) && r != 'T' || unicode.IsControl(r) || r == '$' || r == '{'
	})
}

func (d due) format(at time.Time) string {
	for _, shift := range shiftForm.FindAllStringSubmatch(d.shifts, -1) {
		count, _ := strconv.Atoi(shift[1]) // It has at most five digits.
		at = shifted(at, count, shift[2])
	}
	if d.layout == "" {
		return at.Format("2006-01-02T15:04:05.999Z07:00")
	}
	return layoutField.ReplaceAllStringFunc(d.layout, func(field string) string {
		switch field {
		case "unix":
			return strconv.FormatInt(at.Unix(), 10)
		case "SSS":
			return at.Format(".000")[1:]
		}
		return at.Format(goLayouts[field])
	})
}

// shifted moves by elapsed time for hours and less, and by the calendar for days and more, so that
// the day before is the day before even when the clocks changed.
func shifted(at time.Time, count int, unit string) time.Time {
	switch unit {
	case "s":
		return at.Add(time.Duration(count) * time.Second)
	case "m":
		return at.Add(time.Duration(count) * time.Minute)
	case "h":
		return at.Add(time.Duration(count) * time.Hour)
	case "d":
		return addDays(at, count)
	case "w":
		return addDays(at, 7*count)
	case "mo":
		return addMonths(at, count)
	}
	return addMonths(at, 12*count)
}

func addDays(at time.Time, days int) time.Time {
	return onDate(at, time.Date(at.Year(), at.Month(), at.Day()+days, 0, 0, 0, 0, time.UTC))
}

// addMonths stops at the end of a shorter month, so a month before 31 March is in February.
func addMonths(at time.Time, months int) time.Time {
	last := time.Date(at.Year(), at.Month()+time.Month(months)+1, 0, 0, 0, 0, 0, time.UTC)
	return onDate(at, last.AddDate(0, 0, min(at.Day(), last.Day())-last.Day()))
}

// onDate is the same time of day on another date.
func onDate(at, date time.Time) time.Time {
	moved := time.Date(date.Year(), date.Month(), date.Day(), at.Hour(), at.Minute(), at.Second(), at.Nanosecond(), at.Location())
	// Where the clocks skip midnight, Go may answer with the last hour of the day before.
	if moved.Day() != date.Day() && moved.Hour() == 23 {
		return moved.Add(time.Hour)
	}
	return moved
}
