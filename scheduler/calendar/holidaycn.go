package calendar

import (
	"encoding/json"
	"errors"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
)

// holidayCNFile is one year of github.com/NateScarlet/holiday-cn, which follows the notices of
// China's State Council. It can hold days of the December before.
type holidayCNFile struct {
	Year int
	Days []struct {
		Name, Date string
		IsOffDay   *bool
	}
}

func readHolidayCN(data []byte) (Holidays, error) {
	var file holidayCNFile
	err := json.Unmarshal(data, &file)
	syntax, isBroken := errors.AsType[*json.SyntaxError](err)
	switch {
	case isBroken:
		return Holidays{}, brokenFile(phrase.New("is not valid JSON at byte %d, and may have been cut short", syntax.Offset))
	case err != nil || file.Days == nil || file.Year < FirstYear || file.Year > LastYear:
		return Holidays{}, brokenFile(phrase.New("is not a year of holiday-cn, which is JSON with a year and a list of days"))
	case len(file.Days) == 0:
		return Holidays{}, brokenFile(phrase.New("has no days: the holidays of %d have not been published yet", file.Year))
	case len(file.Days) > MostDays:
		return Holidays{}, tooManyDays()
	}
	found := Holidays{KnownFrom: firstDayOf(file.Year), KnownUntil: LastDayOf(file.Year)}
	for i, day := range file.Days {
		date, err := ParseDate(day.Date)
		if refusal, refused := errors.AsType[*problem.Error](err); refused {
			return Holidays{}, brokenFile(phrase.New("day %d: %s", i+1, refusal.Message))
		}
		if day.IsOffDay == nil {
			return Holidays{}, brokenFile(phrase.New("does not say whether %s is a day off", date))
		}
		event := Event{Name: dayName(day.Name), Dates: []Date{date}, Class: Working, Why: phrase.New("Marked as a working day")}
		if *day.IsOffDay {
			event.Class, event.Why = Off, phrase.New("Marked as a day off")
		}
		found.addOrExtend(event)
	}
	return found, nil
}

// addOrExtend makes one event of a holiday's days that follow each other.
func (h *Holidays) addOrExtend(event Event) {
	if n := len(h.Events); n > 0 {
		last := &h.Events[n-1]
		if last.Name == event.Name && last.Class == event.Class && last.Dates[len(last.Dates)-1].next() == event.Dates[0] {
			last.Dates = append(last.Dates, event.Dates...)
			return
		}
	}
	h.Events = append(h.Events, event)
}

func tooManyDays() error {
	return brokenFile(phrase.New("has more than the %d days that a calendar can list", MostDays))
}
