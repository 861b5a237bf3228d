package calendar

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	ics "github.com/arran4/golang-ical"

	"github.com/belfry/belfry/internal/base/phrase"
)

const (
	// yearsRepeated is how many years after the present one an event that repeats is followed.
	yearsRepeated = 10
	// readingTime bounds a file whose rules search in vain, as for every 30 February.
	readingTime = 5 * time.Second

	appleMark = "X-APPLE-SPECIAL-DAY"

	calendarBegins, calendarEnds = "BEGIN:VCALENDAR", "END:VCALENDAR"
)

// icalEvent is a VEVENT.
type icalEvent struct{ *ics.VEvent }

func (e icalEvent) all(name string) (found []ics.IANAProperty) {
	for _, property := range e.Properties {
		if strings.EqualFold(property.IANAToken, name) {
			found = append(found, property)
		}
	}
	return found
}

func (e icalEvent) text(name string) string {
	if found := e.all(name); len(found) > 0 {
		return strings.TrimSpace(found[0].Value)
	}
	return ""
}

// icalFile is what reading one event needs to know of the others.
type icalFile struct {
	events   []icalEvent
	hasMarks bool                   // Some event has Apple's mark, so those without it are no holidays.
	replaced map[string][]time.Time // By UID, the occurrences that have events of their own.
	zone     *time.Location         // In which to read times that are given in UTC.
	horizon  time.Time
}

func readICalendar(ctx context.Context, data []byte, now time.Time) (Holidays, error) {
	file, err := parseICalendar(data)
	if err != nil {
		return Holidays{}, err
	}
	file.horizon = LastDayOf(min(now.Year()+yearsRepeated, LastYear)).Time()
	ctx, cancel := context.WithTimeout(ctx, readingTime)
	defer cancel()
	found := Holidays{Notes: []phrase.Phrase{
		phrase.New("An iCalendar file does not say how far its days off have been announced, so set the date until which the calendar is known yourself."),
	}}
	total, wasCut := 0, false
	for _, e := range file.events {
		name := dayName(e.text("SUMMARY"))
		when, fault := file.occurrences(ctx, e)
		if !fault.IsZero() {
			return Holidays{}, brokenFile(phrase.New("the event “%s” %s", name, fault))
		}
		total, wasCut = total+len(when.dates), wasCut || when.goesOn
		if total > MostDays {
			return Holidays{}, tooManyDays()
		}
		if len(when.dates) > 0 {
			class, why := file.classOf(e, when.wholeDays)
			found.Events = append(found.Events, Event{Name: name, Dates: when.dates, Class: class, Why: why})
		}
	}
	if len(found.Events) == 0 {
		return Holidays{}, brokenFile(phrase.New("has no events: its holidays may not have been published yet"))
	}
	if wasCut {
		found.Notes = append(found.Notes, phrase.New("Events that repeat are listed until %s.", DateOf(file.horizon)))
	}
	return found, nil
}

func parseICalendar(data []byte) (*icalFile, error) {
	switch upper := strings.ToUpper(string(data)); {
	case !strings.HasPrefix(upper, calendarBegins):
		return nil, brokenFile(phrase.New("is neither an iCalendar file, which starts with BEGIN:VCALENDAR, nor a year of holiday-cn, which is JSON"))
	case !strings.HasSuffix(upper, calendarEnds):
		return nil, brokenFile(phrase.New("does not end with END:VCALENDAR, and may have been cut short"))
	}
	parsed, err := ics.ParseCalendar(strings.NewReader(asOneCalendar(string(data))))
	if err != nil {
		return nil, brokenFile(phrase.New("is not valid iCalendar: %.200s", err.Error()))
	}
	file := &icalFile{replaced: map[string][]time.Time{}, zone: time.UTC}
	for _, property := range parsed.CalendarProperties {
		if !strings.EqualFold(property.IANAToken, string(ics.PropertyXWRTimezone)) {
			continue
		}
		if zone, err := time.LoadLocation(property.Value); err == nil {
			file.zone = zone
		}
	}
	for _, event := range parsed.Events() {
		e := icalEvent{event}
		file.events, file.hasMarks = append(file.events, e), file.hasMarks || e.text(appleMark) != ""
		if original, ok := file.wallTime(e.text("RECURRENCE-ID")); ok {
			file.replaced[e.text("UID")] = append(file.replaced[e.text("UID")], original)
		}
	}
	return file, nil
}

var (
	// Chinese feeds say in the summary that a weekend day is worked.
	workedSummary = regexp.MustCompile(`^上班|[补補]班|[调調]休上班|[(（【]班[)）】]|(?i)^special working day`)
	// Google's feeds tell an observance from a holiday only by its description, which is translated.
	// In every language its second line says how to hide observances in Google's settings.
	hidingHint      = regexp.MustCompile(`(?s)(\n|\\n).*Google.*>`)
	observanceWords = []string{
		"observance", "节假日", "节日", "節日", "假日節慶", "纪念日", "紀念日", "祭日", "기념일", "gedenktag", "célébration", "celebración", "data comemorativa", "ricorrenza",
	}
)

func (f *icalFile) classOf(e icalEvent, wholeDays bool) (Class, phrase.Phrase) {
	mark, description := strings.ToUpper(e.text(appleMark)), e.text("DESCRIPTION")
	firstLine, _, _ := strings.Cut(strings.ReplaceAll(description, `\n`, "\n"), "\n")
	switch {
	case strings.EqualFold(e.text("STATUS"), "CANCELLED"):
		return Ignored, phrase.New("Cancelled")
	case mark == "WORK-HOLIDAY":
		return Off, phrase.New("Marked as a day off")
	case mark == "ALTERNATE-WORKDAY":
		return Working, phrase.New("Marked as a working day")
	case f.hasMarks:
		return Ignored, phrase.New("The file marks its days off, and not this one")
	case workedSummary.MatchString(e.text("SUMMARY")):
		return Working, phrase.New("Its name says that it is worked")
	case hidingHint.MatchString(description) || slices.Contains(observanceWords, strings.ToLower(strings.TrimSpace(firstLine))):
		return Ignored, phrase.New("Described as an observance")
	case !wholeDays:
		return Ignored, phrase.New("It lasts only part of a day")
	}
	return Off, phrase.New("It lasts all day")
}
