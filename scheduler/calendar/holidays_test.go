package calendar

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/belfry/belfry/internal/base/problem"
)

var today = time.Date(2030, 6, 1, 0, 0, 0, 0, time.UTC)

// feed makes an iCalendar file of events, whose lines are set apart by "|".
func feed(events ...string) string {
	text := "BEGIN:VCALENDAR|VERSION:2.0|X-WR-TIMEZONE:Asia/Tokyo|"
	for _, event := range events {
		text += "BEGIN:VEVENT|" + event + "|END:VEVENT|"
	}
	return strings.ReplaceAll(text+"END:VCALENDAR|", "|", "\r\n")
}

func read(t *testing.T, format, file string) (Holidays, error) {
	return Source{Format: format, File: strings.NewReader(file)}.Read(t.Context(), today)
}

func summary(h Holidays) string {
	var events []string
	for _, event := range h.Events {
		events = append(events, fmt.Sprint(event.Name, " ", event.Class, " ", event.Dates))
	}
	return strings.Join(events, "; ")
}

func TestEachEventOfAnICalendarFileIsClassed(t *testing.T) {
	const single = "SUMMARY:A|DTSTART;VALUE=DATE:20300304"
	withoutZone := strings.NewReplacer("X-WR-TIMEZONE:Asia/Tokyo\r\n", "").Replace
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(feed(single))
	for _, c := range []struct{ name, file, want string }{
		{"no end", feed(single), "A off [2030-03-04]"},
		{"an end at the start", feed(single + "|DTEND;VALUE=DATE:20300304"), "A off [2030-03-04]"},
		{"an end that is left out of the event", feed(single + "|DTEND;VALUE=DATE:20300306"), "A off [2030-03-04 2030-03-05]"},
		{"a duration", feed(single + "|DURATION:P2D"), "A off [2030-03-04 2030-03-05]"},
		{"a byte order mark and bare line feeds", "\uFEFF" + strings.ReplaceAll(feed(single), "\r", "") + "\n\n", "A off [2030-03-04]"},
		{"UTF-16", wide, "A off [2030-03-04]"},
		{"a folded and escaped name", feed(`SUMMARY;LANGUAGE=en:Rest\, and| \nplay|DTSTART:20300304`), "Rest, and play off [2030-03-04]"},
		{"midnight to midnight", feed("SUMMARY:A|DTSTART;TZID=\"China Standard Time\":20300304T000000|DTEND;TZID=\"China Standard Time\":20300305T000000"), "A off [2030-03-04]"},
		{"midnights in UTC", feed("SUMMARY:A|DTSTART:20300303T150000Z|DTEND:20300304T150000Z"), "A off [2030-03-04]"},
		{"midnights in UTC of a zone in the east", withoutZone(feed("SUMMARY:A|DTSTART:20300303T160000Z|DTEND:20300304T160000Z")), "A off [2030-03-04]"},
		{"midnights in UTC of a zone in the west", withoutZone(feed("SUMMARY:A|DTSTART:20300309T050000Z|DTEND:20300311T040000Z")), "A off [2030-03-09 2030-03-10]"},
		{"a midnight with no end", feed("SUMMARY:A|DTSTART:20300304T000000|DTEND:20300304T000000"), "A off [2030-03-04]"},
		{"a fold inside a character", feed("SUMMARY:\xe6\x98| \xa5节|DTSTART:20300304"), "春节 off [2030-03-04]"},
		{"small letters and bare returns", strings.ToLower(strings.ReplaceAll(feed(single), "\n", "")), "a off [2030-03-04]"},
		{"a property after the events", strings.Replace(feed(single), "END:VEVENT", "END:VEVENT\r\nX-WR-CALNAME:Days", 1), "A off [2030-03-04]"},
		{"two calendars", feed(single) + feed("SUMMARY:B|DTSTART:20310304"), "A off [2030-03-04]; B off [2031-03-04]"},
		{"repeats since 1601", feed("SUMMARY:A|DTSTART:16011225|RRULE:FREQ=YEARLY;INTERVAL=100"), "A off [2001-12-25]"},
		{"a meeting", feed("SUMMARY:A|DTSTART:20300304T090000|DTEND:20300304T100000"), "A ignored [2030-03-04]"},
		{"a cancelled day", feed(single + "|STATUS:CANCELLED"), "A ignored [2030-03-04]"},
		{
			"Apple's marks",
			feed(single+"|X-APPLE-SPECIAL-DAY:WORK-HOLIDAY", "SUMMARY:B|DTSTART:20300309|X-APPLE-SPECIAL-DAY:ALTERNATE-WORKDAY", "SUMMARY:C|DTSTART:20300320"),
			"A off [2030-03-04]; B working [2030-03-09]; C ignored [2030-03-20]",
		},
		{
			"Google's descriptions",
			feed(single+"|DESCRIPTION:Public holiday", "SUMMARY:B|DTSTART:20300309|DESCRIPTION:Observance", `SUMMARY:C|DTSTART:20300320|DESCRIPTION:Merkkipäivä\nPiilota ne: Google Kalenteri > Juhlapäivät`),
			"A off [2030-03-04]; B ignored [2030-03-09]; C ignored [2030-03-20]",
		},
		{
			"Chinese working days",
			feed("SUMMARY:春节假期|DTSTART:20300204", "SUMMARY:上班(补春节假期)|DTSTART:20300209", "SUMMARY:春节 补班|DTSTART:20300210T090000|DTEND:20300210T180000"),
			"春节假期 off [2030-02-04]; 上班(补春节假期) working [2030-02-09]; 春节 补班 working [2030-02-10]",
		},
		{
			"repeats, with one left out, one moved and one added",
			feed(single+"|UID:a|RRULE:FREQ=YEARLY;BYMONTH=3;BYDAY=1MO;UNTIL=20330307|EXDATE;VALUE=DATE:20310303|RDATE;VALUE=DATE:20301111",
				"SUMMARY:Moved|UID:a|RECURRENCE-ID;VALUE=DATE:20320301|DTSTART;VALUE=DATE:20320305"),
			"A off [2030-03-04 2030-11-11 2033-03-07]; Moved off [2032-03-05]",
		},
		{"repeats without end", feed("SUMMARY:A|DTSTART:19601225|RRULE:FREQ=YEARLY;INTERVAL=20"), "A off [1980-12-25 2000-12-25 2020-12-25 2040-12-25]"},
	} {
		if got, err := read(t, ICalendar, c.file); err != nil || summary(got) != c.want || got.KnownUntil != "" {
			t.Errorf("%s: got %q until %q (%v), want %q", c.name, summary(got), got.KnownUntil, err, c.want)
		}
	}
}

const chineseYear = `{"year": 2031, "papers": [], "days": [
	{"name": "元旦", "date": "2030-12-29", "isOffDay": false},
	{"name": "元旦", "date": "2030-12-31", "isOffDay": true}, {"name": "元旦", "date": "2031-01-01", "isOffDay": true}]}`

func TestAYearOfHolidayCNAddsToACalendar(t *testing.T) {
	year, err := read(t, HolidayCN, chineseYear)
	if want := "元旦 working [2030-12-29]; 元旦 off [2030-12-31 2031-01-01]"; err != nil || summary(year) != want {
		t.Fatalf("got %q (%v)", summary(year), err)
	}
	before := Definition{Name: "cn", KnownUntil: "2030-12-31", DaysOff: []Day{{Date: "2030-10-01"}, {Date: "2030-12-29"}, {Date: "2031-05-09"}}}
	after, notes := before.With(year)
	got := fmt.Sprint(after.DaysOff, after.ExtraWorkingDays, " ", after.KnownUntil)
	if want := "[{2030-10-01 } {2030-12-31 元旦} {2031-01-01 元旦} {2031-05-09 }] [{2030-12-29 元旦}] 2031-12-31"; got != want {
		t.Errorf("got %s", got)
	}
	if len(notes) != 2 || !strings.HasSuffix(notes[0].String(), "way: 2030-12-29.") || !strings.HasSuffix(notes[1].String(), "keeps them: 2031-05-09.") {
		t.Errorf("its notes are %v", notes)
	}
	for known, want := range map[Date]Date{"": "2031-12-31", "2029-12-31": "2029-12-31", "2035-12-31": "2035-12-31"} {
		if after, _ := (Definition{KnownUntil: known}).With(year); after.KnownUntil != want {
			t.Errorf("a calendar known until %q is then known until %s", known, after.KnownUntil)
		}
	}
}

func TestBrokenFilesAreRefusedWithTheCause(t *testing.T) {
	whole := feed("SUMMARY:A|DTSTART:20300304")
	for _, c := range []struct{ format, file, says string }{
		{"", whole, "format: must be one of"},
		{ICalendar, " \n", "is empty"},
		{ICalendar, "date,name", "is neither"},
		{ICalendar, whole[:len(whole)-20], "cut short"},
		{ICalendar, feed(), "has no events"},
		{ICalendar, feed("SUMMARY:\xb4\xba\xbd\xda|DTSTART:20300304"), "not UTF-8"},
		{ICalendar, feed("SUMMARY:A|DTSTART:20300230"), "“A” has no valid start date"},
		{ICalendar, feed("SUMMARY:A|DTSTART:20300304|DTEND:20300301"), "before its start"},
		{ICalendar, feed("SUMMARY:A|DTSTART:20300304|RRULE:FREQ=SECONDLY"), "more often than daily"},
		{ICalendar, feed("SUMMARY:A|DTSTART:20300304|RRULE:FREQ=OFTEN"), "cannot be read"},
		{ICalendar, feed("SUMMARY:A|DTSTART:20300304|RRULE:FREQ=MONTHLY;BYDAY=53MO"), "cannot be read"},
		{ICalendar, feed("SUMMARY:A|DTSTART:19900304|RRULE:FREQ=DAILY"), "more than the 5000 days"},
		{ICalendar, feed("SUMMARY:A|DTSTART:20300304|DTEND:99990101"), "more than the 5000 days"},
		{ICalendar, strings.Repeat("x", MaxFileBytes+1), "limit of 4 MiB"},
		{HolidayCN, `{"holidays": []}`, "is not a year of holiday-cn"},
		{HolidayCN, chineseYear[:60], "cut short"},
		{HolidayCN, `{"year": 2032, "days": []}`, "2032 have not been published"},
		{HolidayCN, `{"year": 2032, "days": [{"date": "2032-13-01", "isOffDay": true}]}`, "day 1: “2032-13-01” is not a date"},
		{HolidayCN, `{"year": 2032, "days": [{"date": "2032-01-01"}]}`, "whether 2032-01-01 is a day off"},
	} {
		if _, err := read(t, c.format, c.file); !problem.Is(err, problem.Invalid) && !problem.Is(err, problem.TooLarge) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("got %v, want a refusal that says %q", err, c.says)
		}
	}
}

func TestEveryCountryGivesAValidCalendar(t *testing.T) {
	for _, country := range Countries() {
		holidays, err := Source{Format: ByCountry, Country: strings.ToLower(country.Code)}.Read(t.Context(), today)
		d, _ := Definition{Name: country.Code}.With(holidays)
		if err != nil || d.Validate() != nil || len(d.DaysOff) < 4*4 || d.KnownUntil != "2032-12-31" {
			t.Errorf("%s has %d days until %s (%v, %v)", country.Code, len(d.DaysOff), d.KnownUntil, err, d.Validate())
		}
		// 4 July 2032 is a Sunday.
		if class, _ := d.Listed("2032-07-05"); country.Code == "US" && class != Off {
			t.Error("a holiday is not observed on the Monday after")
		}
	}
}

func TestACalendarIsTidiedOrRefused(t *testing.T) {
	d := Definition{Name: " cn ", WorkingWeek: []string{"sunday", " Mon", "MON"}, DaysOff: []Day{{Date: "2030/5/1"}, {Date: "２０３０-01-01"}, {Date: "2030-05-01"}}}
	if err := d.Validate(); err != nil || !slices.Equal(d.WorkingWeek, []string{"MON", "SUN"}) || fmt.Sprint(d.DaysOff) != "[{2030-01-01 } {2030-05-01 }]" {
		t.Errorf("got %+v (%v)", d, err)
	}
	newYear := []Day{{Date: "2030-01-01"}}
	for says, d := range map[string]Definition{
		"working_week: has no working day":             {WorkingWeek: []string{}},
		"working_week: “Funday” is not a day":          {WorkingWeek: []string{"Funday"}},
		"days_off: “2030-02-30” is not a date":         {DaysOff: []Day{{Date: "2030-02-30"}}},
		"days_off: the name of 2030-01-01 must be one": {DaysOff: []Day{{Date: "2030-01-01", Name: "a\nb"}}},
		"days_off: must be at most 5000":               {DaysOff: make([]Day, MostDays+1)},
		"extra_working_days: 2030-01-01 is also among": {DaysOff: newYear, ExtraWorkingDays: newYear},
		"known_until: 2300-01-01 is not in the years":  {KnownUntil: "2300-01-01"},
	} {
		d.Name = "cn"
		if err := d.Validate(); !problem.Is(err, problem.Invalid) || !strings.HasPrefix(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}
