package calendar

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/teambition/rrule-go"

	"github.com/belfry/belfry/internal/base/phrase"
)

// Times here are wall times, given as if in UTC: a holiday is on its date wherever it is read.

const (
	oneDay = 24 * time.Hour
	// nearlyADay allows for the programs that end a whole day at 23:59.
	nearlyADay = oneDay - time.Minute
	// farthestEast is how far New Zealand's summer is ahead of UTC.
	farthestEast = 13 * time.Hour
)

// occurrences is when an event takes place.
type occurrences struct {
	dates     []Date // Those in the years that a calendar can list.
	wholeDays bool
	goesOn    bool // It repeats past the horizon.
}

// occurrences gives a fault, worded to follow the event's name, if its dates cannot be read.
func (f *icalFile) occurrences(ctx context.Context, e icalEvent) (found occurrences, fault phrase.Phrase) {
	start, ok := f.wallTime(e.text("DTSTART"))
	if !ok {
		return found, phrase.New("has no valid start date")
	}
	length, ok := f.lengthOf(e, start)
	if !ok {
		return found, phrase.New("has an end that is not valid, or is before its start")
	}
	if isDate := !strings.Contains(e.text("DTSTART"), "T"); isDate || length == 0 && start.Equal(start.Truncate(oneDay)) {
		length = max(length, oneDay) // Feeds leave out the end of a single day, or make it equal to the start.
	}
	starts := append(f.wallTimes(e, "RDATE"), start)
	if rule := e.text("RRULE"); rule != "" {
		var repeats []time.Time
		repeats, found.goesOn, fault = f.repeats(ctx, rule, start)
		if !fault.IsZero() {
			return found, fault
		}
		starts = append(starts, repeats...)
	}
	leftOut := map[Date]bool{}
	for _, excluded := range f.wallTimes(e, "EXDATE") {
		leftOut[DateOf(excluded)] = true
	}
	if e.text("RECURRENCE-ID") == "" {
		for _, replaced := range f.replaced[e.text("UID")] {
			leftOut[DateOf(replaced)] = true
		}
	}
	found.wholeDays = length >= nearlyADay
	starts = slices.DeleteFunc(starts, func(t time.Time) bool { return leftOut[DateOf(t)] })
	if found.wholeDays && strings.HasSuffix(e.text("DTSTART"), "Z") {
		starts, length = toNearestMidnights(starts, length)
	}
	found.dates = datesCovered(starts, length)
	return found, fault
}

// toNearestMidnights is for whole days that are given in UTC, from midnight to midnight of a zone that
// the file may not name. A change of the clocks makes them an hour longer or shorter.
func toNearestMidnights(starts []time.Time, length time.Duration) ([]time.Time, time.Duration) {
	days := length.Round(oneDay)
	if (length - days).Abs() > time.Hour {
		return starts, length
	}
	midnights := make([]time.Time, len(starts))
	for i, start := range starts {
		midnights[i] = start.Add(farthestEast).Truncate(oneDay)
	}
	return midnights, days
}

// datesCovered stops once it has more dates than a calendar can list. An event's end is not part of it.
func datesCovered(starts []time.Time, length time.Duration) (dates []Date) {
	slices.SortFunc(starts, time.Time.Compare)
	date := firstDayOf(FirstYear).Time()
	for _, start := range starts {
		if midnight := start.Truncate(oneDay); midnight.After(date) {
			date = midnight
		}
		for end := start.Add(max(length, time.Second)); date.Before(end) && date.Year() <= LastYear && len(dates) <= MostDays; date = date.Add(oneDay) {
			dates = append(dates, DateOf(date))
		}
	}
	return dates
}

// wallTime reads a date, or a date and a time.
func (f *icalFile) wallTime(text string) (time.Time, bool) {
	text, inUTC := strings.CutSuffix(strings.TrimSpace(text), "Z")
	layout := "20060102"
	if strings.Contains(text, "T") {
		layout = "20060102T150405"
	}
	t, err := time.Parse(layout, text)
	if inUTC {
		_, offset := t.In(f.zone).Zone()
		t = t.Add(time.Duration(offset) * time.Second)
	}
	return t, err == nil
}

// wallTimes reads the lists of a property. Of a period it takes the start.
func (f *icalFile) wallTimes(e icalEvent, name string) (times []time.Time) {
	for _, property := range e.all(name) {
		for item := range strings.SplitSeq(property.Value, ",") {
			start, _, _ := strings.Cut(item, "/")
			if t, ok := f.wallTime(start); ok {
				times = append(times, t)
			}
		}
	}
	return times
}

var icalDuration = regexp.MustCompile(`^\+?P(?:(\d{1,4})W)?(?:(\d{1,4})D)?(?:T(?:(\d{1,5})H)?(?:(\d{1,6})M)?(?:(\d{1,8})S)?)?$`)

func (f *icalFile) lengthOf(e icalEvent, start time.Time) (length time.Duration, ok bool) {
	if text := e.text("DTEND"); text != "" {
		end, ok := f.wallTime(text)
		return end.Sub(start), ok && !end.Before(start)
	}
	if e.text("DURATION") == "" {
		return 0, true
	}
	parts := icalDuration.FindStringSubmatch(e.text("DURATION"))
	if parts == nil {
		return 0, false
	}
	for i, unit := range []time.Duration{7 * oneDay, oneDay, time.Hour, time.Minute, time.Second} {
		n, _ := strconv.Atoi(parts[i+1]) // A part that is left out is zero.
		length += time.Duration(n) * unit
	}
	return length, true
}

// repeats follows a rule as far as the horizon, or until it has given more than a calendar can list.
func (f *icalFile) repeats(ctx context.Context, text string, start time.Time) (starts []time.Time, goesOn bool, fault phrase.Phrase) {
	if ctx.Err() != nil {
		return nil, false, phrase.New("comes after rules of repetition that take too long to follow")
	}
	defer func() {
		if recover() != nil { // The library indexes by the rule's numbers, as in a month's 53rd Monday.
			fault = phrase.New("repeats by a rule that cannot be read: %.100s", text)
		}
	}()
	options, err := rrule.StrToROption(strings.TrimSuffix(strings.ToUpper(text), ";"))
	if err != nil {
		return nil, false, phrase.New("repeats by a rule that cannot be read: %.100s", err.Error())
	}
	if options.Freq > rrule.DAILY {
		return nil, false, phrase.New("repeats more often than daily")
	}
	// Only dates matter, and lists of times would multiply the work.
	options.Dtstart, options.Byhour, options.Byminute, options.Bysecond = start.Truncate(oneDay), nil, nil, nil
	if options.Until.IsZero() { // The library stops after 290 years, and some programs start a yearly event in 1601.
		options.Until = LastDayOf(LastYear).Time()
	}
	rule, err := rrule.NewRRule(*options)
	if err != nil {
		return nil, false, phrase.New("repeats by a rule that cannot be read: %.100s", err.Error())
	}
	for next := rule.Iterator(); len(starts) <= MostDays; {
		date, more := next()
		if !more || date.After(f.horizon) {
			return starts, more, fault
		}
		if date.Year() >= FirstYear {
			starts = append(starts, date.Add(start.Sub(options.Dtstart)))
		}
	}
	return starts, true, fault
}
