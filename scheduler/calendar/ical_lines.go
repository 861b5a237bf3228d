package calendar

import (
	"regexp"
	"slices"
	"strings"
)

// fold is where a long line of iCalendar goes on in the next. It may fall inside a character.
var fold = regexp.MustCompile(`(\r\n|\n|\r)[ \t]`)

// asOneCalendar rewrites unfolded iCalendar in the only shape that the parser takes: one calendar, with
// its own properties before its events, and with BEGIN and END in capitals.
func asOneCalendar(text string) string {
	var properties, components []string
	depth := 0
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\r' || r == '\n' }) {
		switch upper := strings.ToUpper(strings.TrimSpace(line)); {
		case upper == "" || upper == calendarBegins || upper == calendarEnds:
		case strings.HasPrefix(upper, "BEGIN:"):
			depth++
			components = append(components, upper)
		case strings.HasPrefix(upper, "END:"):
			depth--
			components = append(components, upper)
		case depth == 0:
			properties = append(properties, line)
		default:
			components = append(components, line)
		}
	}
	return strings.Join(slices.Concat([]string{calendarBegins}, properties, components, []string{calendarEnds}), "\r\n")
}
