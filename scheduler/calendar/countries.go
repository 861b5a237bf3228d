package calendar

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rickar/cal/v2"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
)

// yearsAhead is how many years after the present one a country's holidays are taken to be known.
// Laws change, so the calendar should run out and be looked at again.
const yearsAhead = 2

// Country is a country, or a region of one, whose public holidays follow rules.
type Country struct {
	Code string // Such as US or DE-BY.
	Name phrase.Phrase

	holidays []*cal.Holiday
}

// Countries lists them all, each before its regions.
func Countries() (all []Country) {
	for _, rules := range countryRules {
		if rules.holidays != nil {
			all = append(all, Country{rules.code, rules.name, rules.holidays})
		}
		for _, region := range slices.Sorted(maps.Keys(rules.regions)) {
			all = append(all, Country{rules.code + "-" + region, phrase.New("%s (%s)", rules.name, region), rules.regions[region]})
		}
	}
	return all
}

// ofCountry begins with last year, for the sake of backfills.
func ofCountry(code string, now time.Time) (Holidays, error) {
	countries, code := Countries(), strings.ToUpper(strings.TrimSpace(code))
	i := slices.IndexFunc(countries, func(c Country) bool { return c.Code == code })
	switch {
	case code == "":
		return Holidays{}, problem.InField(problem.Invalid, "country", "is required")
	case code == "CN":
		return Holidays{}, problem.InField(problem.Invalid, "country", "China announces its holidays year by year: import a file of holiday-cn")
	case i < 0:
		return Holidays{}, problem.InField(problem.Invalid, "country", "there are no rules for “%.40s”: import an iCalendar file of its holidays", code)
	}
	first, last := now.Year()-1, now.Year()+yearsAhead
	found := Holidays{KnownFrom: firstDayOf(first), KnownUntil: LastDayOf(last), Notes: []phrase.Phrase{
		phrase.New("These follow from general rules, which know nothing of one-off holidays or new laws. Check them against the official list."),
	}}
	for year := first; year <= last; year++ {
		for _, holiday := range countries[i].holidays {
			actual, observed := holiday.Calc(year)
			if actual.IsZero() {
				continue
			}
			dates := []Date{DateOf(actual), DateOf(observed)}
			slices.Sort(dates)
			found.Events = append(found.Events, Event{Name: dayName(holiday.Name), Dates: slices.Compact(dates), Class: Off, Why: phrase.New("A public holiday")})
		}
	}
	return found, nil
}
