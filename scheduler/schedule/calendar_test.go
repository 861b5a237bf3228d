package schedule

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

var mondayToFriday = []time.Weekday{time.Monday, time.Tuesday, time.Wednesday, time.Thursday, time.Friday}

func dates(texts string) (found []time.Time) {
	for text := range strings.FieldsSeq(texts) {
		found = append(found, instant(text))
	}
	return found
}

// plainCalendar answers one date at a time, and shares no code with the package.
type plainCalendar struct {
	week       []time.Weekday
	off, extra []time.Time
}

func (c plainCalendar) works(date time.Time) bool {
	return slices.Contains(c.extra, date) || slices.Contains(c.week, date.Weekday()) && !slices.Contains(c.off, date)
}

func (c plainCalendar) isNth(date time.Time, nth int) bool {
	step, count := -1, 0
	if nth < 0 {
		step, nth = 1, -nth
	}
	for day := date; day.Month() == date.Month(); day = day.AddDate(0, 0, step) {
		if c.works(day) {
			count++
		}
	}
	return nth == 0 || count == nth
}

// fires looks from a date through the days off beside it, whose times would move to it.
func (c plainCalendar) fires(date time.Time, spec Spec, matches func(time.Time) bool) bool {
	if !c.works(date) || !c.isNth(date, spec.WorkingDay) {
		return false
	}
	if step := map[OnDayOff]int{MoveToNext: -1, MoveToPrevious: 1}[spec.OnDayOff]; step != 0 {
		for day := date.AddDate(0, 0, step); !c.works(day); day = day.AddDate(0, 0, step) {
			if matches(day) {
				return true
			}
		}
	}
	return matches(date)
}

func drawCalendar(t *rapid.T, near time.Time) (c plainCalendar) {
	c.week = mondayToFriday
	if rapid.Bool().Draw(t, "odd week") {
		c.week = rapid.SliceOfN(rapid.Map(rapid.IntRange(0, 6), func(n int) time.Weekday { return time.Weekday(n) }), 1, 9).Draw(t, "week")
	}
	midnight := time.Date(near.Year(), near.Month(), near.Day(), 0, 0, 0, 0, time.UTC)
	for range rapid.IntRange(0, 4).Draw(t, "holidays") {
		first := rapid.IntRange(-70, 40).Draw(t, "first")
		for day := range rapid.OneOf(rapid.IntRange(1, 9), rapid.IntRange(30, 70)).Draw(t, "length") {
			c.off = append(c.off, midnight.AddDate(0, 0, first+day))
		}
	}
	for _, day := range rapid.SliceOfN(rapid.IntRange(-30, 30), 0, 4).Draw(t, "extra") {
		date := midnight.AddDate(0, 0, day)
		c.extra, c.off = append(c.extra, date), slices.DeleteFunc(c.off, date.Equal)
	}
	return c
}

// onCalendar makes the model match the dates that are left when a calendar has been applied to it.
func (m model) onCalendar(c plainCalendar, spec Spec) model {
	bare, known := m, map[time.Time]bool{}
	matches := func(day time.Time) bool {
		return (bare.months == nil || slices.Contains(bare.months, int(day.Month()))) && bare.date(day) && bare.weekday(day)
	}
	m.months, m.weekday = nil, func(time.Time) bool { return true }
	m.date = func(wall time.Time) bool {
		date := wall.UTC().Truncate(24 * time.Hour)
		if _, asked := known[date]; !asked {
			known[date] = c.fires(date, spec, matches)
		}
		return known[date]
	}
	return m
}

// drawOnCalendar gives a schedule that has been through its stored form, and its model.
func drawOnCalendar(t *rapid.T, m model, zone string, near time.Time) (Spec, *WorkingDays, model) {
	c, spec := drawCalendar(t, near), cronSpec(Spring, m.expression(), zone)
	spec.Calendar, spec.OnDayOff = "work", rapid.SampledFrom([]OnDayOff{SkipDayOff, MoveToNext, MoveToPrevious}).Draw(t, "on a day off")
	spec.WorkingDay = rapid.SampledFrom([]int{0, 0, 0, 0, 0, 1, -1, 2, -3, 22}).Draw(t, "working day")
	days, err := ReadWorkingDays(NewWorkingDays(c.week, c.off, c.extra).String())
	if err != nil {
		t.Fatal(err)
	}
	return spec, days, m.onCalendar(c, spec)
}

func TestCalendarsAgreeWithBruteForceOverMonths(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		near := instant("2027").AddDate(0, 0, rapid.IntRange(0, 2000).Draw(t, "day"))
		from, to := near.AddDate(0, -4, 0), near.AddDate(0, 4, 0)
		for range 5 {
			m := drawModel(t, near)
			m.texts[0], m.texts[1], m.texts[2] = "0", "0", "9"
			spec, days, m := drawOnCalendar(t, m, "UTC", near)
			if rapid.Bool().Draw(t, "bounded") {
				spec.StartAt = near.Add(-time.Duration(rapid.IntRange(0, 400).Draw(t, "start")) * 3 * time.Hour)
				spec.EndAt = near.Add(time.Duration(rapid.IntRange(0, 400).Draw(t, "end")) * 3 * time.Hour)
			}
			var due, probes []time.Time
			for day := from; day.Before(to); day = day.AddDate(0, 0, 1) {
				at := day.Add(9 * time.Hour)
				if m.date(day) && !at.Before(spec.StartAt) && (spec.EndAt.IsZero() || !at.After(spec.EndAt)) {
					due = append(due, at)
				}
				if day.YearDay()%7 == 0 {
					probes = append(probes, day, at)
				}
			}
			checkAgainst(t, mustParse(t, spec).On(days), due, probes, from, to)
		}
	})
}

func TestCalendarsAgreeWithBruteForceWhenTheClocksChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		location, change := drawChange(t)
		for change.Year() >= LastListedYear {
			location, change = drawChange(t)
		}
		from, to := change.Add(-30*time.Hour), change.Add(30*time.Hour)
		for range 2 {
			m := drawModel(t, change.In(location).AddDate(0, 0, rapid.IntRange(-1, 1).Draw(t, "beside")))
			spec, days, m := drawOnCalendar(t, m, location.String(), change.In(location))
			probes := []time.Time{from, change.Add(-time.Millisecond), change, change.Add(time.Hour), to.Add(-time.Second)}
			checkAgainst(t, mustParse(t, spec).On(days), m.dueTimes(location, from, to), probes, from, to)
		}
	})
}

func onWorkCalendar(expression, zone string, onDayOff OnDayOff, nth int) Spec {
	return Spec{Kind: Cron, Cron: expression, Zone: zone, Calendar: "work", OnDayOff: onDayOff, WorkingDay: nth}
}

func TestDueTimesOnACalendar(t *testing.T) {
	// Monday 1 and Wednesday 31 March 2027 are off, and Saturday the 6th and Sunday the 14th are worked.
	days := NewWorkingDays(mondayToFriday, dates("2027-03-01 2027-03-31"), dates("2027-03-06 2027-03-14"))
	for spec, want := range map[Spec]string{
		onWorkCalendar("0 9 * * *", "", "", 0):                              "02-26 09:00, 03-02 09:00, 03-03 09:00",
		onWorkCalendar("0 9 1 * *", "", SkipDayOff, 0):                      "04-01 09:00, 06-01 09:00, 07-01 09:00",
		onWorkCalendar("0 9 1 * *", "", MoveToNext, 0):                      "03-02 09:00, 04-01 09:00, 05-03 09:00",
		onWorkCalendar("0 9 1 * *", "", MoveToPrevious, 0):                  "02-26 09:00, 04-01 09:00, 04-30 09:00",
		onWorkCalendar("0 9 * * SAT,SUN,MON", "", MoveToNext, 0):            "03-02 09:00, 03-06 09:00, 03-08 09:00",
		onWorkCalendar("0 9 * * *", "Asia/Shanghai", "", -1):                "02-26 01:00, 03-30 01:00, 04-30 01:00",
		onWorkCalendar("0 9 * 3,6 *", "", "", 5):                            "03-06 09:00, 06-07 09:00, 03-07 09:00",
		onWorkCalendar("30 2 13 * *", "America/New_York", MoveToNext, 0):    "03-14 07:00, 04-13 06:30, 05-13 06:30", // Into the gap.
		onWorkCalendar("30 2 7 11 *", "America/New_York", MoveToNext, 0):    "11-08 07:30, 11-07 07:30, 11-07 07:30",
		onWorkCalendar("0 0 9 ? * SUN 2028", "America/New_York", "skip", 0): "",
	} {
		if got := formatAll(mustParse(t, spec).On(days).Upcoming(instant("2027-02-26"), 3), "01-02 15:04"); got != want {
			t.Errorf("%+v is due at %s, want %s", spec, got, want)
		}
	}
}

func TestEverySecondIsCountedOverCenturies(t *testing.T) {
	s := mustParse(t, onWorkCalendar("* * * ? * SAT,SUN", "", MoveToNext, 0)).On(NewWorkingDays(mondayToFriday, nil, nil))
	const mondays = 146097 / 7
	if got := s.Count(instant("2028").Add(-time.Second), instant("2428").Add(-time.Second)); got != mondays*secondsPerDay {
		t.Errorf("counted %d", got)
	}
}

func TestAScheduleWithoutItsCalendarIsNeverDue(t *testing.T) {
	s := mustParse(t, onWorkCalendar("* * * * *", "", "", 0))
	if _, due := s.Next(instant("2027")); due || !s.LacksCalendar() || s.Omitted(instant("2027"), instant("2028")).Cause != NoCalendar {
		t.Error("it is due, or does not say why not")
	}
}

func TestDaysOffAreThoseOfTheSchedulesZone(t *testing.T) {
	s := mustParse(t, onWorkCalendar("0 9 * * *", "America/New_York", "", 0)).On(NewWorkingDays(mondayToFriday, dates("2027-03-15"), dates("2027-03-13")))
	var got []string
	for _, day := range s.DaysOff(instant("2027-03-13"), instant("2027-03-15 04:00:01")) {
		got = append(got, fmt.Sprint(day.Start.UTC().Format("02 15:04 "), day.End.Sub(day.Start)))
	}
	if want := []string{"14 05:00 23h0m0s", "15 04:00 24h0m0s"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestIntervalsKeepToTheirStartAndEnd(t *testing.T) {
	enabled := instant("2027-03-10 12:00")
	for spec, want := range map[Spec]string{
		{Kind: Rate, Every: time.Hour, StartAt: instant("2027-03-11 09:30")}:                                   "11 09:30, 11 10:30, 11 11:30",
		{Kind: Rate, Every: time.Hour, StartAt: instant("2027-03-01 09:30")}:                                   "10 12:30, 10 13:30, 10 14:30",
		{Kind: Rate, Every: time.Hour, StartAt: instant("2027-03-01 09:30"), InitialDelay: 150 * time.Minute}:  "10 14:30, 10 15:30, 10 16:30",
		{Kind: Rate, Every: time.Hour, EndAt: instant("2027-03-10 14:00")}:                                     "10 13:00, 10 14:00",
		{Kind: Delay, Every: time.Hour, StartAt: instant("2027-03-10 12:10"), EndAt: instant("2027-03-10 13")}: "10 12:10",
		{Kind: Delay, Every: time.Hour, StartAt: instant("2027-03-01 09:30"), EndAt: instant("2027-03-10 13")}: "10 13:00",
	} {
		s := mustParse(t, spec).StartedAt(enabled)
		due := s.Upcoming(enabled, 3)
		last := due[len(due)-1]
		if got := formatAll(due, "02 15:04"); got != want || s.Count(enabled, last) != int64(len(due)) {
			t.Errorf("%+v is due at %s, want %s", spec, got, want)
		}
		if previous, _ := s.Previous(instant("2028")); !spec.EndAt.IsZero() && previous != last {
			t.Errorf("%+v was last due at %v", spec, previous)
		}
	}
}

func TestFaultyCalendarsAndPeriodsAreRefused(t *testing.T) {
	const daily = `"kind":"cron","cron":"0 9 * * *",`
	for input, want := range map[string][2]string{
		daily + `"on_day_off":"next"`:                                               {"calendar", "is required"},
		daily + `"working_day":-1`:                                                  {"calendar", "is required"},
		daily + `"calendar":"cn","on_day_off":"later"`:                              {"on_day_off", "skip, next, previous"},
		daily + `"calendar":"cn","working_day":32`:                                  {"working_day", "from 1 to 31"},
		daily + `"calendar":"cn","working_day":1.5`:                                 {"working_day", "from 1 to 31"},
		daily + `"start_at":"2030-01-01"`:                                           {"start_at", "with its offset"},
		daily + `"start_at":"2030-01-02T00:00:00Z","end_at":"2030-01-01T00:00:00Z"`: {"end_at", "before the start"},
		`"kind":"rate","every":"1h","calendar":"cn"`:                                {"calendar", "only for a cron"},
		`"kind":"manual","end_at":"2030-01-01T00:00:00Z"`:                           {"end_at", "only for"},
	} {
		var spec Spec
		err := json.Unmarshal([]byte("{"+input+"}"), &spec)
		if err == nil {
			_, err = Parse(spec)
		}
		wantRefusal(t, input, err, want[0], want[1])
	}
}

func TestCalendarsAndPeriodsInWords(t *testing.T) {
	for spec, want := range map[Spec][2]string{
		onWorkCalendar("0 9 * * *", "", "", -1):             {"At 09:00 on the last working day of every month (calendar: work)", "每月最后一个工作日 09:00（日历：work）"},
		onWorkCalendar("0 9 * 3 *", "", "", 3):              {"At 09:00 on the 3rd working day of March (calendar: work)", "每年 3 月第 3 个工作日 09:00（日历：work）"},
		onWorkCalendar("*/5 * * * *", "", MoveToNext, 0):    {"Every 5 minutes on working days (calendar: work)", "每个工作日，每 5 分钟（日历：work）"},
		onWorkCalendar("0 9 * * MON", "", "", 0):            {"At 09:00 every Monday, except on days off (calendar: work)", "每周一 09:00，休息日除外（日历：work）"},
		onWorkCalendar("0 9 15 * *", "", MoveToPrevious, 0): {"At 09:00 on the 15th of every month, or on the last working day before a day off (calendar: work)", "每月 15 日 09:00，遇休息日提前至上一个工作日（日历：work）"},
		{Kind: Rate, Every: time.Hour, Zone: "Asia/Shanghai", StartAt: instant("2027-03-01"), EndAt: instant("2027-04-01")}: {
			"Every hour, from 1 March 2027 at 08:00 until 1 April 2027 at 08:00", "每小时，自 2027 年 3 月 1 日 08:00 起至 2027 年 4 月 1 日 08:00 止",
		},
	} {
		s := mustParse(t, spec)
		if got := [2]string{s.Describe(English), s.Describe(Chinese)}; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
