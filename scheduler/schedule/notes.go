package schedule

import (
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/phrase"
)

// Notes tells what the author of a cron expression may not expect: an uneven step, a date that some
// months lack, and what the clock changes in the year after a time do to its runs.
func (s *Schedule) Notes(after time.Time) []phrase.Phrase {
	if _, fires := s.Next(after); s.spec.Kind != Cron || !fires { // That it never fires says it all.
		return nil
	}
	var notes []phrase.Phrase
	add := func(note phrase.Phrase) {
		if !note.IsZero() {
			notes = append(notes, note)
		}
	}
	texts, _ := split(s.spec.Cron, s.spec.Dialect) // Parse has split it before.
	for f := range yearField {
		add(f.unevenStepNote(texts[f], s.spec.Dialect))
		add(f.namedStepNote(texts[f], s.spec.Dialect))
	}
	add(s.cron.shortMonthNote())
	from := max(seconds(after), 0)
	for change := s.zone.stretchAt(from).end; change <= from+366*secondsPerDay; {
		following := s.zone.stretchAt(change)
		add(s.cron.clockChangeNote(following))
		change = following.end
	}
	return notes
}

func (f field) unevenStepNote(text string, dialect Dialect) phrase.Phrase {
	low, high := f.bounds(dialect)
	p, err := f.progression(text, dialect)
	if err != nil || p.step == 1 || p.last != high || p.first > low && strings.Contains(text, "-") {
		return phrase.Phrase{} // A list, or a range that is meant to stop.
	}
	if f == dateField || f == weekdayField {
		if f == weekdayField && p.step == 7 {
			return phrase.Phrase{}
		}
		return phrase.New("The step “%s” in %s starts again each %s, so the gaps between runs are uneven. For even gaps, use a fixed rate.",
			text, f.name(), f.period())
	}
	gap := high - low + 1 - (p.last-p.first)/p.step*p.step
	if gap == p.step {
		return phrase.Phrase{}
	}
	return phrase.New("The step “%s” in %s is uneven: it starts again each %s, after a gap of %d instead of %d. For even gaps, use a fixed rate.",
		text, f.name(), f.period(), gap, p.step)
}

// period is the time after which a field starts again.
func (f field) period() phrase.Phrase {
	return [...]words{minuteUnit, hourUnit, dayUnit, {"month", "月"}, {"year", "年"}, {"week", "周"}}[f].phrase()
}

func (f field) namedStepNote(text string, dialect Dialect) phrase.Phrase {
	for item := range strings.SplitSeq(text, ",") {
		if dialect == Quartz && item[0] >= 'A' && strings.Contains(item, "/") {
			return phrase.New("Belfry follows the step in “%s” in %s. Quartz itself ignores a step after a name.", item, f.name())
		}
	}
	return phrase.Phrase{}
}

func (c *cron) shortMonthNote() phrase.Phrase {
	b := c.days.byDate
	dates := b.dates | b.nearest
	if dates == 0 || b.fromEnd|b.nearestFromEnd != 0 || c.days.either {
		return phrase.Phrase{}
	}
	for _, number := range c.months.values() {
		if commonYear := (month{year: 2001, number: number}); dates.first() > commonYear.length() {
			return phrase.New("A month with fewer than %d days has no run. For the last day of the month, use L.", dates.first())
		}
	}
	return phrase.Phrase{}
}

// clockChangeNote is about the change that begins a stretch.
func (c *cron) clockChangeNote(s stretch) phrase.Phrase {
	before, after := s.start+s.offsetBefore, s.start+s.offset
	from, end := min(before, after), max(before, after)
	count := c.countWall(from, end)
	if count == 0 || c.hours == allHours {
		return phrase.Phrase{}
	}
	wall := func(t int64) time.Time { return time.Unix(t, 0).UTC() }
	first := wall(c.nextWall(from, end))
	date := calendarDate(first).phrase()
	affected := phrase.New("the run at %s", clockAt(first))
	if count > 1 {
		affected = phrase.New("the %d runs from %s on", count, clockAt(first))
	}
	switch forward := after > before; {
	case forward && c.fixedTime:
		return phrase.New("On %s the clocks go forward. In place of %s, the job runs once at %s.", date, affected, clockAt(wall(after)))
	case forward:
		return phrase.New("On %s the clocks go forward, which leaves out %s.", date, affected)
	case c.fixedTime:
		return phrase.New("On %s the clocks go back and %s comes twice. The job runs in the first pass only.", date, clockAt(first))
	default:
		return phrase.New("On %s the clocks go back and %s comes twice. The job runs in both passes.", date, clockAt(first))
	}
}
