package schedule

import (
	"strconv"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
)

// field is a position in the longest form of an expression.
type field int

const (
	secondField field = iota
	minuteField
	hourField
	dateField
	monthField
	weekdayField
	yearField
	fieldCount
)

const firstYear, lastYear = 1970, 2199

var (
	monthNames   = upperNames[time.Month](1, 12)
	weekdayNames = upperNames[time.Weekday](0, 6)
)

func upperNames[T interface {
	~int
	String() string
}](first, last T) (names []string) {
	for n := first; n <= last; n++ {
		names = append(names, strings.ToUpper(n.String()))
	}
	return names
}

func (f field) name() phrase.Phrase {
	return [fieldCount]phrase.Phrase{
		phrase.New("the seconds field"),
		phrase.New("the minute field"),
		phrase.New("the hour field"),
		phrase.New("the day-of-month field"),
		phrase.New("the month field"),
		phrase.New("the day-of-week field"),
		phrase.New("the year field"),
	}[f]
}

func (f field) bounds(dialect Dialect) (low, high int) {
	if f == weekdayField && dialect == Quartz {
		return 1, 7
	}
	return [fieldCount]int{0, 0, 0, 1, 1, 0, firstYear}[f], [fieldCount]int{59, 59, 23, 31, 12, 7, lastYear}[f]
}

// progression is one item of a field's list. Where a range wraps round, last is past the field's
// highest value.
type progression struct{ first, last, step int }

func (f field) parse(text string, dialect Dialect) (all set, err error) {
	for item := range strings.SplitSeq(text, ",") {
		values, err := f.parseItem(item, dialect)
		if err != nil {
			return 0, err
		}
		all |= values
	}
	return all, nil
}

func (f field) parseItem(item string, dialect Dialect) (set, error) {
	p, err := f.progression(item, dialect)
	if err != nil {
		return 0, err
	}
	low, high := f.bounds(dialect)
	var values set
	for n := p.first; n <= p.last; n += p.step {
		if n > high {
			values |= only(n - high - 1 + low)
		} else {
			values |= only(n)
		}
	}
	return values, nil
}

func (f field) progression(item string, dialect Dialect) (p progression, err error) {
	low, high := f.bounds(dialect)
	span, stepText, stepped := strings.Cut(item, "/")
	firstText, lastText, ranged := strings.Cut(span, "-")
	p = progression{low, high, 1}
	if stepped {
		p.step, _ = number(stepText)
		if p.step < 1 {
			return p, problem.New(problem.Invalid,
				"the step of “%s” in %s must be a whole number from 1, as in */5", clip(item), f.name())
		}
		if dialect == Quartz && f != yearField && !ranged && p.step > high {
			return p, problem.New(problem.Invalid,
				"the step of “%s” in %s must be at most %d; for a longer interval, use a fixed rate", clip(item), f.name(), high)
		}
	}
	switch {
	case span == "*" || span == "" && stepped && dialect == Quartz:
		if f == weekdayField && dialect == Spring {
			p.first = 1 // Spring's week starts on Monday.
		}
		return p, nil
	case firstText == "" || ranged && lastText == "":
		return p, problem.New(problem.Invalid,
			"%s lacks a value beside a comma, hyphen or slash; write a list as 1,5, a range as 1-5 and a step as */5", f.name())
	case ranged:
		p.first, p.last, err = f.parseRange(firstText, lastText, dialect)
	default:
		if p.first, err = f.value(span, dialect); !stepped {
			p.last = p.first
		}
	}
	return p, err
}

func (f field) parseRange(firstText, lastText string, dialect Dialect) (first, last int, err error) {
	if first, err = f.value(firstText, dialect); err != nil {
		return 0, 0, err
	}
	if last, err = f.value(lastText, dialect); err != nil {
		return 0, 0, err
	}
	low, high := f.bounds(dialect)
	switch {
	case f == weekdayField && dialect == Spring && first == 7:
		return 0, last, nil
	case first <= last:
		return first, last, nil
	case f == weekdayField && dialect == Unix && strings.HasPrefix(lastText, "SUN"):
		return first, 7, nil
	case f == yearField:
		return 0, 0, problem.New(problem.Invalid, "the range %d-%d in %s runs backwards; put the earlier year first", first, last, f.name())
	case dialect == Quartz:
		return first, last + high - low + 1, nil
	}
	return 0, 0, problem.New(problem.Invalid, "the range %s in %s runs backwards, which only Quartz allows; write %d-%d,%d-%d",
		clip(firstText+"-"+lastText), f.name(), first, high, low, last)
}

// value reads a number or a name, and gives the dialect's number for it.
func (f field) value(text string, dialect Dialect) (int, error) {
	low, high := f.bounds(dialect)
	if n, ok := number(text); ok && low <= n && n <= high {
		return n, nil
	}
	allowed := phrase.New("%d to %d", low, high)
	switch {
	case text == "?":
		return 0, problem.New(problem.Invalid,
			"? stands only for a whole day field, in an expression of 6 or 7 fields; in %s, use *", f.name())
	case f == monthField:
		if i := indexOfName(monthNames, text); i >= 0 {
			return i + 1, nil
		}
		allowed = phrase.New("1 to 12, or JAN to DEC")
	case f == weekdayField:
		if i := indexOfName(weekdayNames, text); i == 0 && dialect == Spring {
			return 7, nil
		} else if i >= 0 {
			return i + low, nil
		}
		allowed = phrase.New("%d (Sunday) to 7, or SUN to SAT", low)
	}
	return 0, problem.New(problem.Invalid, "“%s” does not fit %s, which takes %s", clip(text), f.name(), allowed)
}

// indexOfName takes any start of a name from three letters on: THU, THURS, THURSDAY.
func indexOfName(names []string, text string) int {
	for i, name := range names {
		if len(text) >= 3 && strings.HasPrefix(name, text) {
			return i
		}
	}
	return -1
}

func (f field) listRefusal(text string) error {
	return problem.New(problem.Invalid,
		"Quartz allows no L, W or # in a list, as in “%s” in %s; keep one item, or choose the Spring dialect", clip(text), f.name())
}

// number takes digits alone, and no more than cron could have a use for.
func number(text string) (int, bool) {
	if text == "" || text[0] > '9' {
		return 0, false
	}
	n, err := strconv.ParseUint(text, 10, 24)
	if err != nil {
		return 0, false
	}
	return int(n), true
}

// years is Quartz's year field, as offsets from firstYear. Its zero value is every year, for ever.
type years [4]set

func (y *years) has(year int) bool {
	if *y == (years{}) {
		return true
	}
	return firstYear <= year && year <= lastYear && y[(year-firstYear)/64].has((year-firstYear)%64)
}

func parseYears(text string) (y years, err error) {
	if text == "*" {
		return years{}, nil
	}
	for item := range strings.SplitSeq(text, ",") {
		p, err := yearField.progression(item, Quartz)
		if err != nil {
			return y, err
		}
		for year := p.first; year <= p.last; year += p.step {
			y[(year-firstYear)/64] |= only((year - firstYear) % 64)
		}
	}
	return y, nil
}
