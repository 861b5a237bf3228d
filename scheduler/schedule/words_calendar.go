package schedule

import "time"

// sentence is all that is said of a schedule. The calendar's name comes last, and stays as it was typed.
func (s *Schedule) sentence() words {
	w := s.withPeriod(s.words()).finished()
	if s.spec.Calendar == "" {
		return w
	}
	return say("%s (calendar: %s)", "%s（日历：%s）", w, s.spec.Calendar)
}

func (s *Schedule) withPeriod(w words) words {
	moment := func(t time.Time) words {
		local := t.In(s.Location())
		return say("%s at %s", "%s%s", calendarDate(local), clockAt(local))
	}
	switch start, end := s.spec.StartAt, s.spec.EndAt; {
	case !start.IsZero() && !end.IsZero():
		return say("%s, from %s until %s", "%s，自%s起至%s止", w, moment(start), moment(end))
	case !start.IsZero():
		return say("%s, from %s", "%s，自%s起", w, moment(start))
	case !end.IsZero():
		return say("%s, until %s", "%s，至%s止", w, moment(end))
	}
	return w
}

// calendarWords words the days of an expression that has a calendar, and what is left to say after
// the times of day.
func (c *cron) calendarWords() (days, rest words) {
	rule := c.calendar
	// With every date matching, a moved time always meets one that is there already.
	daily := c.days == everyDay && (rule.onDayOff == SkipDayOff || c.months == allMonths && c.years == years{})
	switch {
	case daily && rule.nth != 0:
		return c.ofMonths(workingDayName(rule.nth)), words{}
	case daily && c.months == allMonths:
		return words{"on working days", "每个工作日"}, words{}
	case rule.onDayOff == MoveToNext:
		rest = words{", or on the next working day after a day off", "，遇休息日顺延至下一个工作日"}
	case rule.onDayOff == MoveToPrevious:
		rest = words{", or on the last working day before a day off", "，遇休息日提前至上一个工作日"}
	case rule.nth == 0:
		rest = words{", except on days off", "，休息日除外"}
	}
	if rule.nth != 0 {
		rest = say("%s, only if that is %s of the month", "%s，且须为当月%s", rest, workingDayName(rule.nth))
	}
	return c.dayWords(), rest
}

func workingDayName(nth int) words {
	switch {
	case nth == 1:
		return words{"the first working day", "第一个工作日"}
	case nth == -1:
		return words{"the last working day", "最后一个工作日"}
	case nth < 0:
		return say("the %s-to-last working day", "倒数第%s个工作日", ordinal(-nth))
	}
	return say("the %s working day", "第%s个工作日", ordinal(nth))
}
