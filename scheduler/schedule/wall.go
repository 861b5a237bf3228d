package schedule

import "time"

// A wall time is what a clock shows, counted in seconds as if it were UTC. Its days all have 24
// hours. Ranges of wall times include their start and not their end.

const (
	allSixty    = set(1)<<60 - 1
	allHours    = set(1)<<24 - 1
	allDates    = set(1)<<32 - 2
	allMonths   = set(1)<<13 - 2
	allWeekdays = set(1)<<7 - 1
)

// month is a month of the calendar.
type month struct {
	year   int
	number int
	start  int64
}

func monthAt(wall int64) month {
	year, number, date := time.Unix(wall, 0).UTC().Date()
	return month{year, int(number), wall - int64(secondOfDay(wall)) - int64(date-1)*secondsPerDay}
}

func secondOfDay(wall int64) int { return int((wall%secondsPerDay + secondsPerDay) % secondsPerDay) }

func (m month) length() int {
	if m.number == 2 && m.year%4 == 0 && (m.year%100 != 0 || m.year%400 == 0) {
		return 29
	}
	return [...]int{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}[m.number-1]
}

func (m month) end() int64 { return m.start + int64(m.length())*secondsPerDay }

func (m month) following() month {
	return month{m.year + m.number/12, m.number%12 + 1, m.end()}
}

func (m month) preceding() month { return monthAt(m.start - 1) }

// opening is the weekday of the month's 1st.
func (m month) opening() int { return int(time.Unix(m.start, 0).UTC().Weekday()) }

// locate takes a wall time in the month, or its end.
func (m month) locate(wall int64) (date, second int) {
	elapsed := int(wall - m.start)
	return elapsed/secondsPerDay + 1, elapsed % secondsPerDay
}

// datesIn gives the days of a month on which the expression fires.
func (c *cron) datesIn(m month) set {
	if c.calendar != nil {
		return c.calendar.datesIn(c, m)
	}
	return c.matchesIn(m)
}

// matchesIn gives the days of a month that the expression matches, whatever a calendar makes of them.
func (c *cron) matchesIn(m month) set {
	if !c.months.has(m.number) || !c.years.has(m.year) {
		return 0
	}
	return c.days.in(m.length(), m.opening())
}

// nextWall gives the first matching wall time in a range, or else the range's end.
func (c *cron) nextWall(from, end int64) int64 {
	for m := monthAt(from); m.start < end; m = m.following() {
		date, second := m.locate(max(from, m.start))
		for dates := c.datesIn(m).from(date); dates != 0; dates &= dates - 1 {
			if dates.first() != date {
				second = 0
			}
			if found, ok := c.nextOfDay(second); ok {
				return min(m.start+int64((dates.first()-1)*secondsPerDay+found), end)
			}
		}
	}
	return end
}

// nextOfDay gives the first matching second of a day, from a given one on.
func (c *cron) nextOfDay(from int) (int, bool) {
	hour, minute, second := from/3600, from/60%60, from%60
	if c.hours.has(hour) {
		if later := c.seconds.from(second); later != 0 && c.minutes.has(minute) {
			return hour*3600 + minute*60 + later.first(), true
		}
		if later := c.minutes.from(minute + 1); later != 0 {
			return hour*3600 + later.first()*60 + c.seconds.first(), true
		}
	}
	later := c.hours.from(hour + 1)
	return later.first()*3600 + c.minutes.first()*60 + c.seconds.first(), later != 0
}

// countWall counts the matching wall times in a range, a month at a time.
func (c *cron) countWall(from, end int64) (count int64) {
	if from >= end {
		return 0
	}
	for m := monthAt(from); m.start < end; m = m.following() {
		dates := c.datesIn(m)
		count += c.countInMonth(m, dates, min(end, m.end())) - c.countInMonth(m, dates, max(from, m.start))
	}
	return count
}

// countInMonth counts the matches from the start of a month to just before a wall time.
func (c *cron) countInMonth(m month, dates set, wall int64) int64 {
	date, second := m.locate(wall)
	count := dates.below(date)
	inside := dates.has(date)
	for _, digit := range [...]struct {
		values set
		at     int
	}{{c.hours, second / 3600}, {c.minutes, second / 60 % 60}, {c.seconds, second % 60}} {
		count *= digit.values.size()
		if inside {
			count += digit.values.below(digit.at)
			inside = digit.values.has(digit.at)
		}
	}
	return int64(count)
}
