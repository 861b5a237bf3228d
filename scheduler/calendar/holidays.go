package calendar

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
)

// MaxFileBytes bounds a holiday file.
const MaxFileBytes = 4 << 20

// The formats that holidays come in.
const (
	ICalendar = "ics"
	HolidayCN = "holiday-cn"
	ByCountry = "country" // No file: they are worked out from a country's rules.
)

// Event is a holiday, or another entry of a file, with what is to be made of it.
type Event struct {
	Name  string        `json:"name"`
	Dates []Date        `json:"dates"` // In order, and never empty.
	Class Class         `json:"class"`
	Why   phrase.Phrase `json:"-"` // What its class goes by.
}

// Holidays is what a file or a country says.
type Holidays struct {
	Events []Event // By their first dates.
	// The events are complete from KnownFrom through KnownUntil. Both are empty if the source does not say.
	KnownFrom, KnownUntil Date
	Notes                 []phrase.Phrase
}

// Source says where to read holidays.
type Source struct {
	Format  string
	File    io.Reader // For ICalendar and HolidayCN.
	Country string    // For ByCountry: the Code of one of Countries.
}

// Read reads holidays. What repeats without end is followed for some years from now. A refusal
// blames the field format, file or country.
func (s Source) Read(ctx context.Context, now time.Time) (found Holidays, err error) {
	var wrong problem.Fields
	format := typed.Choice(&wrong, "format", s.Format, "", ICalendar, HolidayCN, ByCountry)
	switch format {
	case "":
		return found, problem.InField(problem.Invalid, "format", "must be one of: %s", "ics, holiday-cn, country")
	case ByCountry:
		found, err = ofCountry(s.Country, now)
	default:
		found, err = readFile(ctx, s.File, now)
	}
	slices.SortStableFunc(found.Events, func(a, b Event) int { return cmp.Compare(a.Dates[0], b.Dates[0]) })
	return found, err
}

// readFile goes by how a file begins, so that nobody has to say which of the two formats it has.
func readFile(ctx context.Context, file io.Reader, now time.Time) (Holidays, error) {
	data, err := io.ReadAll(io.LimitReader(file, MaxFileBytes+1))
	if err != nil {
		return Holidays{}, err
	}
	if len(data) > MaxFileBytes {
		return Holidays{}, FileTooLarge()
	}
	data, _, err = transform.Bytes(textunicode.BOMOverride(transform.Nop), data)
	isJSON := bytes.HasPrefix(bytes.TrimSpace(data), []byte("{"))
	if !isJSON {
		data = fold.ReplaceAll(data, nil)
	}
	data = bytes.TrimSpace(data)
	switch {
	case err != nil || !utf8.Valid(data):
		return Holidays{}, brokenFile(phrase.New("is not UTF-8 text: save it as UTF-8"))
	case len(data) == 0:
		return Holidays{}, brokenFile(phrase.New("is empty"))
	case isJSON:
		return readHolidayCN(data)
	}
	return readICalendar(ctx, data, now)
}

// FileTooLarge refuses a file of more than MaxFileBytes.
func FileTooLarge() error {
	return problem.New(problem.TooLarge, "the file is larger than the limit of %d MiB", MaxFileBytes>>20)
}

func brokenFile(cause phrase.Phrase) error {
	return problem.Fields{{Name: "file", Message: cause}}.Err()
}

// dayName makes a file's text fit to be the name of a day.
func dayName(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	})
	name := []rune(strings.Join(words, " "))
	if len(name) > typed.NameLimit {
		return string(name[:typed.NameLimit-1]) + "…"
	}
	return string(name)
}

// List puts days in one of a valid calendar's lists and takes them out of the other. Ignored takes
// them out of both. The calendar gets new slices, so copies of it stay as they are.
func (d *Definition) List(class Class, days ...Day) {
	edit := func(list []Day, listClass Class) []Day {
		byDate := make(map[Date]Day, len(list))
		for _, day := range list {
			byDate[day.Date] = day
		}
		for _, day := range days {
			if class == listClass {
				byDate[day.Date] = day
			} else {
				delete(byDate, day.Date)
			}
		}
		return slices.SortedFunc(maps.Values(byDate), func(a, b Day) int { return cmp.Compare(a.Date, b.Date) })
	}
	d.DaysOff, d.ExtraWorkingDays = edit(d.DaysOff, Off), edit(d.ExtraWorkingDays, Working)
}

// With adds holidays to a valid calendar, and says what a person should know of the result. What
// they say of a date replaces what the calendar said. A working day wins over a day off among them,
// since that is only ever marked on purpose.
func (d Definition) With(h Holidays) (Definition, []phrase.Phrase) {
	before, notes := d, slices.Clone(h.Notes)
	named := map[Date]bool{}
	for _, class := range []Class{Off, Working} {
		var days []Day
		for _, event := range h.Events {
			if event.Class != class {
				continue
			}
			for _, date := range event.Dates {
				days, named[date] = append(days, Day{Date: date, Name: event.Name}), true
			}
		}
		d.List(class, days...)
	}
	var reversed, unnamed []Date
	for _, day := range slices.Concat(before.DaysOff, before.ExtraWorkingDays) {
		was, _ := before.Listed(day.Date)
		if is, _ := d.Listed(day.Date); is != was {
			reversed = append(reversed, day.Date)
		} else if !named[day.Date] && h.KnownFrom <= day.Date && day.Date <= h.KnownUntil {
			unnamed = append(unnamed, day.Date)
		}
	}
	if len(reversed) > 0 {
		notes = append(notes, phrase.New("These dates change from off to working, or the other way: %s.", someDates(reversed)))
	}
	if len(unnamed) > 0 {
		notes = append(notes, phrase.New("The calendar lists dates in the same period that are not among these, and keeps them: %s.", someDates(unnamed)))
	}
	switch {
	case h.KnownUntil <= d.KnownUntil:
	case d.KnownUntil != "" && d.KnownUntil.next() < h.KnownFrom:
		notes = append(notes, phrase.New("The calendar stays known until %s, since nothing is known of the days from then to %s.", d.KnownUntil, h.KnownFrom))
	default:
		d.KnownUntil = h.KnownUntil
	}
	return d, notes
}

func someDates(dates []Date) string {
	const most = 10
	slices.Sort(dates)
	var texts []string
	for _, date := range dates[:min(len(dates), most)] {
		texts = append(texts, string(date))
	}
	if len(dates) > most {
		texts = append(texts, "…")
	}
	return strings.Join(texts, ", ")
}
