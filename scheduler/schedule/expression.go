package schedule

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/belfry/belfry/internal/base/problem"
)

const maxExpressionLength = 1024

// Macros are in six fields and name their weekday, which every dialect reads alike.
var macros = map[string]string{
	"@yearly":   "0 0 0 1 1 *",
	"@annually": "0 0 0 1 1 *",
	"@monthly":  "0 0 0 1 * *",
	"@weekly":   "0 0 0 * * SUN",
	"@daily":    "0 0 0 * * *",
	"@midnight": "0 0 0 * * *",
	"@hourly":   "0 0 * * * *",
}

// What keyboards, word processors and web pages put in place of plain punctuation.
var lookalikes = strings.NewReplacer("、", ",", "–", "-", "—", "-", "−", "-", "\u200b", "", "\ufeff", "")

// tidy undoes full-width characters, surrounding quotes and stray spaces.
func tidy(text string) string {
	text = strings.Join(strings.Fields(lookalikes.Replace(width.Fold.String(text))), " ")
	text = strings.ReplaceAll(strings.ReplaceAll(text, " ,", ","), ", ", ",")
	return strings.Trim(text, quotes+" ")
}

const quotes = "\"'`“”‘’"

// cutZonePrefix takes CRON_TZ=Zone or TZ=Zone off the front of a tidy expression.
func cutZonePrefix(text string) (name, expression string, found bool) {
	variable, rest, found := strings.Cut(text, "=")
	variable = keyword(variable)
	if !found || variable != "cron_tz" && variable != "tz" {
		return "", text, false
	}
	name, expression, _ = strings.Cut(strings.TrimSpace(rest), " ")
	return strings.Trim(name, quotes), strings.Trim(expression, quotes+" "), true
}

func (s *Schedule) readCron(spec Spec, fields *problem.Fields) {
	dialect := keyword(spec.Dialect)
	if dialect != "" && dialect != Unix && dialect != Spring && dialect != Quartz {
		fields.Add("dialect", "must be unix, spring or quartz, or be left empty for the expression to decide")
		return
	}
	if utf8.RuneCountInString(spec.Cron) > maxExpressionLength {
		fields.Add("cron", "must be at most %d characters", maxExpressionLength)
		return
	}
	zoneName, text, hasZone := cutZonePrefix(tidy(spec.Cron))
	if hasZone {
		fields.Nest("cron", s.adoptZone(zoneName))
	}
	if strings.HasPrefix(text, "@") {
		s.spec.Cron = strings.ToLower(text)
	} else {
		s.spec.Cron = strings.ToUpper(text)
	}
	var err error
	s.spec.Dialect = dialect
	if dialect == "" {
		s.cron, s.spec.Dialect, err = detect(s.spec.Cron)
	} else {
		s.cron, err = compile(s.spec.Cron, dialect)
	}
	fields.Nest("cron", err)
}

func (s *Schedule) adoptZone(name string) error {
	named, err := findZone(name)
	if err != nil {
		return err
	}
	if s.zone != nil && s.zone != named {
		return problem.New(problem.Invalid,
			"names the zone %s, but the schedule's zone is %s; remove the prefix, or make the two the same",
			named.location.String(), s.zone.location.String())
	}
	s.zone = named
	return nil
}

// detect finds the dialect of an expression. Six fields could be Quartz or Spring: it takes the one
// that can read them, and refuses to guess when the two read them differently.
func detect(text string) (cron, Dialect, error) {
	dialect := Unix
	switch count := countFields(text); {
	case count == 5 || strings.HasPrefix(text, "@"):
	case count == 6:
		return detectSixFields(text)
	case count == 7:
		dialect = Quartz
	case count > 0:
		return cron{}, "", problem.New(problem.Invalid,
			"needs 5 fields (minute, hour, day, month, weekday), 6 with seconds first, or 7 with a year last, set apart by spaces; it has %d", count)
	}
	c, err := compile(text, dialect)
	return c, dialect, err
}

func detectSixFields(text string) (cron, Dialect, error) {
	quartz, quartzErr := compile(text, Quartz)
	spring, springErr := compile(text, Spring)
	bothRead := quartzErr == nil && springErr == nil
	switch {
	case bothRead && quartz != spring:
		return cron{}, "", problem.New(problem.Invalid,
			"means “%s” in Quartz but “%s” in Spring; choose a dialect, or list the weekdays by name, as in MON,WED",
			quartz.words().finished().phrase(), spring.words().finished().phrase())
	case (quartzErr == nil) == (springErr == nil) && strings.Contains(text, "?"),
		quartzErr == nil && springErr != nil:
		return quartz, Quartz, quartzErr
	default:
		return spring, Spring, springErr
	}
}

func countFields(text string) int {
	if text == "" {
		return 0
	}
	return strings.Count(text, " ") + 1
}

// split gives all seven fields of a tidy expression, filling in those that its dialect lacks.
func split(text string, dialect Dialect) ([fieldCount]string, error) {
	texts := [fieldCount]string{secondField: "0", yearField: "*"}
	next := secondField
	switch count := countFields(text); {
	case count == 0:
		return texts, problem.New(problem.Invalid, "needs an expression, such as 0 9 * * MON-FRI")
	case macros[text] != "":
		text = macros[text]
	case text[0] == '@':
		return texts, problem.New(problem.Invalid,
			"“%s” is not a schedule; use @yearly, @monthly, @weekly, @daily or @hourly, or a fixed rate for an interval", clip(text))
	case dialect == Unix && count != 5:
		return texts, problem.New(problem.Invalid,
			"needs 5 fields in the Unix dialect (minute, hour, day, month, weekday); it has %d", count)
	case dialect == Spring && count != 6:
		return texts, problem.New(problem.Invalid,
			"needs 6 fields in the Spring dialect (second, minute, hour, day, month, weekday); it has %d", count)
	case dialect == Quartz && count != 6 && count != 7:
		return texts, problem.New(problem.Invalid,
			"needs 6 or 7 fields in the Quartz dialect (second, minute, hour, day, month, weekday, maybe year); it has %d", count)
	case dialect == Unix:
		next = minuteField
	}
	for ; text != ""; next++ {
		texts[next], text, _ = strings.Cut(text, " ")
	}
	return texts, nil
}

func compile(text string, dialect Dialect) (c cron, err error) {
	texts, err := split(text, dialect)
	if err != nil {
		return c, err
	}
	for f, values := range [...]*set{secondField: &c.seconds, minuteField: &c.minutes, hourField: &c.hours} {
		if *values, err = field(f).parse(texts[f], dialect); err != nil {
			return c, err
		}
	}
	if c.days, err = parseDays(texts[dateField], texts[weekdayField], dialect); err != nil {
		return c, err
	}
	if c.months, err = monthField.parse(texts[monthField], dialect); err != nil {
		return c, err
	}
	c.years, err = parseYears(texts[yearField])
	c.fixedTime = texts[minuteField][0] != '*' && texts[hourField][0] != '*' && c.hours != allHours
	return c, err
}
