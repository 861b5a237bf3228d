package schedule

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/duration"
	"github.com/belfry/belfry/internal/base/problem"
)

// Kind says how a schedule's due times are given.
type Kind string

// The kinds of schedule.
const (
	Cron   Kind = "cron"   // A cron expression.
	Rate   Kind = "rate"   // An interval from one due time to the next.
	Delay  Kind = "delay"  // An interval from the end of one execution to the start of the next.
	Once   Kind = "once"   // One instant.
	Manual Kind = "manual" // No due times.
	After  Kind = "after"  // The due times of a workflow's root, each once other jobs have ended.
)

// Dialect says whose rules a cron expression follows. With none, the expression decides.
type Dialect string

// The dialects of cron.
const (
	Unix   Dialect = "unix"   // Five fields. Sunday is 0 or 7.
	Spring Dialect = "spring" // Seconds first. Sunday is 0 or 7.
	Quartz Dialect = "quartz" // Seconds first, and maybe a year last. Sunday is 1.
)

// Spec is a schedule as it is typed and stored. Those that [Schedule.Spec] returns compare with ==.
type Spec struct {
	Kind         Kind
	Cron         string        // For Cron.
	Dialect      Dialect       // For Cron.
	Zone         string        // An IANA name. Empty means UTC.
	Every        time.Duration // For Rate and Delay.
	InitialDelay time.Duration // For Rate and Delay. Zero means one interval; see [GivenDelay].
	At           time.Time     // For Once.
	Jobs         JobList       // For After.
	When         Condition     // For After. Empty means Succeeded.

	StartAt, EndAt time.Time // For Cron, Rate and Delay. Both are included, and either may be zero.
	Calendar       string    // For Cron: the name of the calendar whose working days it keeps to.
	OnDayOff       OnDayOff  // With a Calendar.
	WorkingDay     int       // With a Calendar: only the month's nth working day, from its end if negative.
}

// atOnce is the initial delay that is no wait at all, since zero stands for one that was left out.
const atOnce = time.Nanosecond

// GivenDelay is the [Spec.InitialDelay] for a length that someone stated, so that zero means no wait.
func GivenDelay(length time.Duration) time.Duration {
	if length >= 0 && length < time.Millisecond {
		return atOnce
	}
	return length
}

// InitialDelayText gives the initial delay as it is typed: empty if it was left out.
func (s Spec) InitialDelayText() string {
	if s.InitialDelay == 0 {
		return ""
	}
	return duration.Format(s.InitialDelay.Truncate(time.Millisecond))
}

// MarshalJSON writes the API's form, leaving out empty fields.
func (s Spec) MarshalJSON() ([]byte, error) {
	text := struct {
		Kind         Kind            `json:"kind,omitempty"`
		Cron         string          `json:"cron,omitempty"`
		Dialect      Dialect         `json:"dialect,omitempty"`
		Zone         string          `json:"zone,omitempty"`
		Every        string          `json:"every,omitempty"`
		InitialDelay string          `json:"initial_delay,omitempty"`
		At           string          `json:"at,omitempty"`
		StartAt      string          `json:"start_at,omitempty"`
		EndAt        string          `json:"end_at,omitempty"`
		Calendar     string          `json:"calendar,omitempty"`
		OnDayOff     OnDayOff        `json:"on_day_off,omitempty"`
		WorkingDay   int             `json:"working_day,omitempty"`
		Jobs         json.RawMessage `json:"jobs,omitempty"`
		When         Condition       `json:"when,omitempty"`
	}{Kind: s.Kind, Cron: s.Cron, Dialect: s.Dialect, Zone: s.Zone, InitialDelay: s.InitialDelayText()}
	if s.Kind == After {
		text.Jobs, text.When, text.Zone = json.RawMessage(s.Jobs), s.When, ""
	}
	if s.Every != 0 {
		text.Every = duration.Format(s.Every)
	}
	text.At, text.StartAt, text.EndAt = formatOptional(s.At), formatOptional(s.StartAt), formatOptional(s.EndAt)
	text.Calendar, text.OnDayOff, text.WorkingDay = s.Calendar, s.OnDayOff, s.WorkingDay
	return json.Marshal(text)
}

func formatOptional(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02T15:04:05.000Z")
}

// UnmarshalJSON reads the API's form. Its error is a problem that names the fields at fault. An
// unknown key is refused, or a misspelt "zone" would quietly mean UTC.
func (s *Spec) UnmarshalJSON(data []byte) error {
	var values map[string]any
	if json.Unmarshal(data, &values) != nil {
		return problem.New(problem.Invalid, "must be an object with a kind: cron, rate, delay, once, manual or after")
	}
	*s = Spec{}
	var fields problem.Fields
	if values["jobs"] != nil {
		var err error
		s.Jobs, err = readJobs(data)
		fields.Nest("jobs", err)
		delete(values, "jobs")
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if number, isNumber := values[key].(float64); isNumber && key == "working_day" {
			values[key] = strconv.FormatFloat(number, 'f', -1, 64)
		}
		switch value := values[key].(type) {
		case nil:
		case string:
			fields.Nest(clip(key), s.set(key, value))
		default:
			fields.Add(clip(key), "must be text in quotes, such as %q", "30s")
		}
	}
	return fields.Err()
}

func (s *Spec) set(key, value string) (err error) {
	trimmed := strings.TrimSpace(value)
	switch key {
	case "kind":
		s.Kind = Kind(value)
	case "cron":
		s.Cron = value
	case "dialect":
		s.Dialect = Dialect(value)
	case "when":
		s.When = Condition(value)
	case "zone":
		s.Zone = value
	case "every":
		s.Every, err = optionalDuration(trimmed)
	case "initial_delay":
		if s.InitialDelay, err = optionalDuration(trimmed); err == nil && trimmed != "" {
			s.InitialDelay = GivenDelay(s.InitialDelay)
		}
	case "at":
		s.At, err = optionalTime(trimmed)
	case "start_at":
		s.StartAt, err = optionalTime(trimmed)
	case "end_at":
		s.EndAt, err = optionalTime(trimmed)
	case "calendar":
		s.Calendar = value
	case "on_day_off":
		s.OnDayOff = OnDayOff(value)
	case "working_day":
		if s.WorkingDay, err = strconv.Atoi(cmp.Or(trimmed, "0")); err != nil {
			return problem.New(problem.Invalid, "must be from 1 to %[1]d, or from -1 to -%[1]d to count from the end of the month", MaxWorkingDay)
		}
	default:
		return problem.New(problem.Invalid,
			"is not part of a schedule; use kind, cron, dialect, zone, every, initial_delay, at, jobs, when, start_at, end_at, calendar, on_day_off or working_day")
	}
	return err
}

func optionalTime(text string) (t time.Time, err error) {
	if text != "" && t.UnmarshalText([]byte(strings.ToUpper(text))) != nil {
		return time.Time{}, problem.New(problem.Invalid, "must be a time with its offset, such as 2030-01-31T09:00:00Z")
	}
	return t.UTC(), nil
}

func optionalDuration(text string) (time.Duration, error) {
	if text == "" {
		return 0, nil
	}
	return duration.Parse(text)
}

// clip shortens what was typed before a message quotes it.
func clip(text string) string {
	const most = 40
	count := 0
	for i := range text {
		count++
		if count > most {
			return text[:i] + "…"
		}
	}
	return text
}
