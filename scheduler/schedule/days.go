package schedule

import (
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
)

// days is what the two day fields say together.
type days struct {
	byDate    byDate
	byWeekday byWeekday
	either    bool // One field's match is enough.
}

// byDate is the day-of-month field.
type byDate struct {
	dates          set // 15
	fromEnd        set // L is 0, L-3 is 3
	nearest        set // 15W
	nearestFromEnd set // LW, L-3W
}

// byWeekday is the day-of-week field. Sunday is 0.
type byWeekday struct {
	every set // FRI
	last  set // FRIL
	nth   set // FRI#3 is 7*(3-1) + 5
}

const maxNth = 5

var (
	anyDate    = byDate{dates: allDates}
	anyWeekday = byWeekday{every: allWeekdays}
	everyDay   = days{byDate: anyDate, byWeekday: anyWeekday}
)

// in gives the matching dates of a month, from its length and the weekday of its 1st.
func (d *days) in(length, opening int) set {
	dates, weekdays := d.byDate.in(length, opening), d.byWeekday.in(length, opening)
	if d.either {
		return (dates | weekdays) & between(1, length)
	}
	return dates & weekdays & between(1, length)
}

func (b *byDate) in(length, opening int) set {
	dates := b.dates | countedBack(b.fromEnd, length)
	targets := (b.nearest | countedBack(b.nearestFromEnd, length)) & between(1, length)
	for ; targets != 0; targets &= targets - 1 {
		dates |= only(nearestWeekday(targets.first(), length, opening))
	}
	return dates
}

func countedBack(offsets set, length int) (dates set) {
	for offsets &= between(0, length-1); offsets != 0; offsets &= offsets - 1 {
		dates |= only(length - offsets.first())
	}
	return dates
}

// nearestWeekday never leaves the month.
func nearestWeekday(date, length, opening int) int {
	switch weekday := time.Weekday((opening + date - 1) % 7); {
	case weekday == time.Saturday && date == 1:
		return date + 2
	case weekday == time.Saturday:
		return date - 1
	case weekday == time.Sunday && date == length:
		return date - 2
	case weekday == time.Sunday:
		return date + 1
	default:
		return date
	}
}

func (b *byWeekday) in(length, opening int) (dates set) {
	lastWeek := between(length-6, length)
	for week := range maxNth {
		dates |= firstWeek(b.every|b.nth>>(7*week)&allWeekdays, opening) << (7 * week)
		dates |= firstWeek(b.last, opening) << (7 * week) & lastWeek
	}
	return dates
}

// firstWeek gives the dates from 1 to 7 that fall on some weekdays.
func firstWeek(weekdays set, opening int) set {
	return (weekdays | weekdays<<7) >> opening & allWeekdays << 1
}

func parseDays(dateText, weekdayText string, dialect Dialect) (d days, err error) {
	if d.byDate, err = parseByDate(dateText, dialect); err != nil {
		return d, err
	}
	if d.byWeekday, err = parseByWeekday(weekdayText, dialect); err != nil {
		return d, err
	}
	if dialect == Quartz && !isOpen(dateText) && !isOpen(weekdayText) {
		return d, problem.New(problem.Invalid,
			"Quartz takes a day of the month or a day of the week, not both; put ? in one of them")
	}
	d.either = dialect == Unix && dateText[0] != '*' && weekdayText[0] != '*'
	if d.either && (d.byDate == anyDate || d.byWeekday == anyWeekday) {
		return everyDay, nil
	}
	return d, nil
}

func isOpen(text string) bool { return text == "*" || text == "?" }

func parseByDate(text string, dialect Dialect) (b byDate, err error) {
	if text == "?" && dialect != Unix {
		return anyDate, nil
	}
	for item := range strings.SplitSeq(text, ",") {
		if err := b.add(item, dialect); err != nil {
			return b, err
		}
	}
	if b != (byDate{dates: b.dates}) && dialect == Quartz && strings.Contains(text, ",") {
		return b, dateField.listRefusal(text)
	}
	if b.dates == allDates {
		return anyDate, nil
	}
	return b, nil
}

func (b *byDate) add(item string, dialect Dialect) error {
	const maxFromEnd = 30
	day, nearest := strings.CutSuffix(item, "W")
	offsetText, fromEnd := strings.CutPrefix(day, "L-")
	offset, isNumber := number(offsetText)
	switch {
	case day == "L":
		offset = 0
	case !fromEnd && (!nearest || !isNumber):
		dates, err := dateField.parseItem(item, dialect)
		b.dates |= dates
		return err
	case dialect == Unix:
		return problem.New(problem.Invalid,
			"“%s” in %s needs the Quartz or Spring dialect, which starts with a seconds field", clip(item), dateField.name())
	case !fromEnd:
		date, err := dateField.value(day, dialect)
		b.nearest |= only(date)
		return err
	case !isNumber || offset > maxFromEnd:
		return problem.New(problem.Invalid, "“%s” in %s must count back 0 to 30 days, as in L-3", clip(item), dateField.name())
	}
	if nearest {
		b.nearestFromEnd |= only(offset)
	} else {
		b.fromEnd |= only(offset)
	}
	return nil
}

func parseByWeekday(text string, dialect Dialect) (b byWeekday, err error) {
	if text == "?" && dialect != Unix {
		return anyWeekday, nil
	}
	if text == "L" && dialect == Quartz {
		return byWeekday{every: only(int(time.Saturday))}, nil
	}
	for item := range strings.SplitSeq(text, ",") {
		if err := b.add(item, dialect); err != nil {
			return b, err
		}
	}
	if b.last|b.nth != 0 && dialect == Quartz && strings.Contains(text, ",") {
		return b, weekdayField.listRefusal(text)
	}
	if b.every == allWeekdays {
		return anyWeekday, nil
	}
	return b, nil
}

func (b *byWeekday) add(item string, dialect Dialect) error {
	day, nthText, hasNth := strings.Cut(item, "#")
	day, isLast := strings.CutSuffix(day, "L")
	if !hasNth && !isLast {
		values, err := weekdayField.parseItem(item, dialect)
		b.every |= fromSunday(values, dialect)
		return err
	}
	nth, _ := number(nthText)
	if day == "" || hasNth && (isLast || nth < 1 || nth > maxNth) {
		return problem.New(problem.Invalid,
			"“%s” in %s must be like FRI#3 for the third Friday (#1 to #5), or FRIL for the last", clip(item), weekdayField.name())
	}
	value, err := weekdayField.value(day, dialect)
	if weekday := fromSunday(only(value), dialect); isLast {
		b.last |= weekday
	} else {
		b.nth |= weekday << (7 * (nth - 1))
	}
	return err
}

// fromSunday turns a dialect's weekday numbers into those of [time.Weekday].
func fromSunday(values set, dialect Dialect) set {
	if dialect == Quartz {
		return values >> 1
	}
	return values&allWeekdays | values>>7
}
