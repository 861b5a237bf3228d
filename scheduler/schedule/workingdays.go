package schedule

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"slices"
	"time"
)

// LastListedYear is the last year in which a calendar may differ from its working week. The search
// for a due time counts on everything repeating from then on.
const LastListedYear = 2199

// WorkingDays is all that due times need of a calendar: which dates are working days. It never changes.
type WorkingDays struct {
	week       set
	exceptions map[int64]set // The dates that differ from the week, by the start of their month.
	text       string
}

// NewWorkingDays takes a week with at least one working day, and dates from 1970 through
// [LastListedYear] as midnights in UTC.
func NewWorkingDays(week []time.Weekday, off, extra []time.Time) *WorkingDays {
	var weekdays set
	for _, weekday := range week {
		weekdays |= only(int(weekday))
	}
	var exceptions []int64
	for i, date := range slices.Concat(off, extra) {
		if isOff := i < len(off); isOff == weekdays.has(int(date.Weekday())) {
			exceptions = append(exceptions, date.Unix()/secondsPerDay)
		}
	}
	slices.Sort(exceptions)
	return workingDaysOf(weekdays, slices.Compact(exceptions))
}

// workingDaysOf takes the exceptions in order, as days since 1970.
func workingDaysOf(week set, exceptions []int64) *WorkingDays {
	w := &WorkingDays{week: week, exceptions: map[int64]set{}}
	encoded, previous := binary.AppendUvarint(nil, uint64(week)), int64(0)
	for _, day := range exceptions {
		m := monthAt(day * secondsPerDay)
		date, _ := m.locate(day * secondsPerDay)
		w.exceptions[m.start] |= only(date)
		encoded, previous = binary.AppendUvarint(encoded, uint64(day-previous)), day
	}
	w.text = base64.RawURLEncoding.EncodeToString(encoded)
	return w
}

// String is the stored form, which is alike for calendars that have the same working days. It holds
// the week, then the distance from each exception to the next, so a year takes some 40 characters.
func (w *WorkingDays) String() string { return w.text }

var errNotWorkingDays = errors.New("the working days are in an unknown form")

// ReadWorkingDays reads the stored form.
func ReadWorkingDays(text string) (*WorkingDays, error) {
	encoded, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || len(encoded) == 0 || encoded[0] == 0 || set(encoded[0]) > allWeekdays {
		return nil, errNotWorkingDays
	}
	var exceptions []int64
	day := int64(0)
	for rest := encoded[1:]; len(rest) > 0; {
		distance, size := binary.Uvarint(rest)
		if size <= 0 || distance >= uint64(steadyFrom/secondsPerDay-day) {
			return nil, errNotWorkingDays
		}
		day += int64(distance)
		exceptions, rest = append(exceptions, day), rest[size:]
	}
	return workingDaysOf(set(encoded[0]), exceptions), nil
}

// Has reports whether the date that a time has in its own zone is a working day.
func (w *WorkingDays) Has(t time.Time) bool {
	return w.in(monthAt(wallOf(t))).has(t.Day())
}

// in gives the working days of a month.
func (w *WorkingDays) in(m month) set {
	usual := byWeekday{every: w.week}
	return (usual.in(m.length(), m.opening()) ^ w.exceptions[m.start]) & between(1, m.length())
}

func wallOf(t time.Time) int64 {
	_, offset := t.Zone()
	return t.Unix() + int64(offset)
}
