package schedule

import (
	"strings"
	"time"
)

func (c *cron) words() words {
	times, allDay := c.timeWords()
	days, rest := c.dayWords(), words{}
	if c.calendar != nil {
		days, rest = c.calendarWords()
	} else if allDay && c.days == everyDay && c.months == allMonths && c.years == (years{}) {
		return times
	}
	if c.years != (years{}) {
		days.zh = strings.TrimPrefix(days.zh, "每年")
		days = say("%[1]s, %[2]s", "%[2]s的%[1]s", days, c.years.words())
	}
	return words{englishSentence(times.en, days.en) + rest.en, chineseSentence(times.zh, days.zh) + rest.zh}
}

func englishSentence(times, days string) string {
	// Once the times have said "every", the days do not say it again.
	saidEvery := strings.Contains(times, "every")
	if rest, ok := strings.CutPrefix(days, "every day"); ok && saidEvery {
		return times + rest
	}
	if rest, ok := strings.CutPrefix(days, "every "); ok && saidEvery {
		return times + " on " + rest
	}
	if strings.HasPrefix(days, "on ") || strings.HasPrefix(days, "every ") {
		return times + " " + days
	}
	return times + ", " + days
}

func chineseSentence(times, days string) string {
	if times[0] > '9' {
		return days + "，" + times
	}
	return days + times
}

func (c *cron) dayWords() words {
	dates, weekdays := c.days.byDate, c.days.byWeekday
	switch {
	case dates == anyDate:
		return c.weekdayWords()
	case weekdays == anyWeekday:
		return c.dateWords()
	case c.days.either:
		return say("%s, and also %s", "%s以及%s", c.dateWords(), c.weekdayWords())
	}
	names := ranges(mondayFirst(weekdays.every), weekdayName)
	for i, name := range names {
		if !strings.Contains(name.en, " to ") {
			names[i].en = "a " + name.en
		}
	}
	condition := join(append(names, weekdays.numbered()...), words{" or ", "或"})
	return say("%s, if that is %s", "%s（须为%s）", c.dateWords(), condition)
}

// ofMonths words days that are counted within a month.
func (c *cron) ofMonths(days words) words {
	if c.months == allMonths {
		return say("on %s of every month", "每月%s", days)
	}
	format := "每年%[2]s的%[1]s"
	if c.months.size() == 1 {
		format = "每年%[2]s%[1]s"
	}
	return say("on %[1]s of %[2]s", format, days, c.monthWords())
}

func (c *cron) monthWords() words {
	return list(ranges(c.months.values(), func(n int) words { return words{time.Month(n).String(), digits(n).zh + "月"} }))
}

// during gives "in May and July", or "from May to July".
func during(periods words) words {
	if parts := strings.Fields(periods.en); len(parts) == 3 && parts[1] == "to" {
		return say("from %s", "%s", periods)
	}
	return say("in %s", "%s", periods)
}

func (c *cron) dateWords() words {
	b := c.days.byDate
	dateName := func(n int) words { return say("%s", "%s日", ordinal(n)) }
	var items []words
	switch {
	case b.dates == steps(1, 31, 2):
		items = []words{{"the odd days", "单数日"}}
	case b.dates == steps(2, 30, 2):
		items = []words{{"the even days", "双数日"}}
	case b.dates != 0:
		items = ranges(b.dates.values(), dateName)
		items[0].en = "the " + items[0].en
	}
	for _, date := range b.nearest.values() {
		if date == 1 {
			items = append(items, words{"the first weekday", "第一个工作日"})
		} else {
			items = append(items, say("the weekday nearest the %s", "离%s最近的工作日", dateName(date)))
		}
	}
	for _, offset := range b.nearestFromEnd.values() {
		if offset == 0 {
			items = append(items, words{"the last weekday", "最后一个工作日"})
		} else {
			items = append(items, say("the weekday nearest %s", "离%s最近的工作日", fromEndName(offset)))
		}
	}
	for _, offset := range b.fromEnd.values() {
		items = append(items, fromEndName(offset))
	}
	return c.ofMonths(list(items))
}

func fromEndName(offset int) words {
	if offset == 0 {
		return words{"the last day", "最后一天"}
	}
	return say("the %s-to-last day", "倒数第%s天", ordinal(offset+1))
}

func (c *cron) weekdayWords() words {
	b := c.days.byWeekday
	var parts []words
	if b.every != 0 {
		weekly := weeklyWords(b.every)
		if c.months != allMonths {
			weekly = say("%[1]s %[2]s", "每年%[2]s的%[1]s", weekly, during(c.monthWords()))
		}
		parts = append(parts, weekly)
	}
	if numbered := b.numbered(); numbered != nil {
		parts = append(parts, c.ofMonths(list(numbered)))
	}
	return join(parts, words{", and also ", "以及"})
}

func weeklyWords(weekdays set) words {
	if weekdays == allWeekdays {
		return words{"every day", "每天"}
	}
	names := ranges(mondayFirst(weekdays), weekdayName)
	if len(names) < weekdays.size() {
		return say("%s", "每%s", list(names))
	}
	return say("every %s", "每%s", list(names))
}

// mondayFirst lists weekdays from Monday, unless that would break one run, such as Sunday to
// Thursday. Days of the following week are 7 and up.
func mondayFirst(weekdays set) []int {
	twoWeeks := weekdays | weekdays<<7
	for start := 1; start <= 7; start++ {
		if values := (twoWeeks & between(start, start+6)).values(); len(runs(values)) == 1 && len(values) > 2 {
			return values
		}
	}
	return (twoWeeks & between(1, 7)).values()
}

func weekdayName(n int) words {
	return words{time.Weekday(n % 7).String(), "周" + string([]rune("日一二三四五六")[n%7])}
}

// numbered words the weekdays that come once a month.
func (b *byWeekday) numbered() (items []words) {
	places := [maxNth]words{{"first", "第一个"}, {"second", "第二个"}, {"third", "第三个"}, {"fourth", "第四个"}, {"fifth", "第五个"}}
	for _, n := range b.nth.values() {
		items = append(items, say("the %s %s", "%s%s", places[n/7], weekdayName(n)))
	}
	for _, n := range b.last.values() {
		items = append(items, say("the last %s", "最后一个%s", weekdayName(n)))
	}
	return items
}

func (y *years) words() words {
	var values []int
	for year := firstYear; year <= lastYear; year++ {
		if y.has(year) {
			values = append(values, year)
		}
	}
	yearName := func(n int) words { return say("%d", "%d年", n) }
	first, last, step := values[0], values[len(values)-1], stride(values)
	switch {
	case last == lastYear && len(values) > 1 && len(runs(values)) == 1:
		return say("from %s on", "%s起", yearName(first))
	case step > 1 && last+step > lastYear:
		return say("every %[1]d years from %[2]s", "%[2]s起每%[1]d年", step, yearName(first))
	case step > 1:
		return say("every %[1]d years from %[2]s to %[3]s", "%[2]s至%[3]s每%[1]d年", step, yearName(first), yearName(last))
	}
	return during(list(ranges(values, yearName)))
}
