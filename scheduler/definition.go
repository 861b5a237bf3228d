package scheduler

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/belfry/belfry/internal/base/duration"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
)

// Overlap says whether a job may have two unfinished executions.
type Overlap string

// The overlap policies.
const (
	Forbid Overlap = store.OverlapForbid
	Allow  Overlap = store.OverlapAllow
)

// Misfire says what becomes of missed due times.
type Misfire string

// The misfire policies.
const (
	Skip     Misfire = store.MisfireSkip
	FireOnce Misfire = store.MisfireFireOnce
)

// Backoff says how the wait between retries grows.
type Backoff string

// The kinds of backoff. Exponential doubles the wait each time, up to a day.
const (
	Fixed       Backoff = "fixed"
	Exponential Backoff = "exponential"
)

// Definition is all that an author says about a job. An empty Group, Overlap, Misfire or Backoff
// takes its default.
type Definition struct {
	Name, Group, Description string
	Handler                  string
	// Params may bring secrets in. None ever comes out.
	Params           params.Values
	Schedule         schedule.Spec
	Overlap          Overlap
	Misfire          Misfire
	Takeover         bool
	MaxRetries       int
	RetryInterval    time.Duration
	Backoff          Backoff
	Timeout          time.Duration // Of each attempt; 0 is none.
	ExpectedDuration time.Duration // A run that takes longer is worth an alert; 0 is none.
}

// DefaultGroup is the group of a job that names none.
const DefaultGroup = "default"

// NewDefinition has the defaults. Misfire stays empty, since its default depends on the schedule.
func NewDefinition() Definition {
	return Definition{Group: DefaultGroup, Overlap: Forbid, Takeover: true, RetryInterval: 10 * time.Second, Backoff: Fixed}
}

// stored encodes a checked definition whose params hold no secret.
func (d Definition) stored() (store.Definition, error) {
	if d.Params == nil {
		d.Params = params.Values{}
	}
	values, err := json.Marshal(d.Params)
	if err != nil {
		return store.Definition{}, err
	}
	spec, err := json.Marshal(d.Schedule)
	zone := d.Schedule.Zone
	if zone == time.UTC.String() {
		zone = ""
	}
	return store.Definition{
		Name: d.Name, Group: d.Group, Description: d.Description, Handler: d.Handler, Params: string(values), Schedule: string(spec),
		Overlap: string(d.Overlap), Misfire: string(d.Misfire),
		Policy: store.Rules{
			MaxRetries: d.MaxRetries, RetryInterval: d.RetryInterval.Milliseconds(), Exponential: d.Backoff == Exponential,
			Timeout: d.Timeout.Milliseconds(), ExpectedDuration: d.ExpectedDuration.Milliseconds(), NoTakeover: !d.Takeover, Zone: zone,
		}.Policy(),
	}, err
}

func (s *Scheduler) definition(stored store.Definition) (Definition, error) {
	rules, err := stored.Policy.Rules()
	if err != nil {
		return Definition{}, err
	}
	d := Definition{
		Name: stored.Name, Group: stored.Group, Description: stored.Description, Handler: stored.Handler,
		Overlap: Overlap(stored.Overlap), Misfire: Misfire(stored.Misfire), Takeover: !rules.NoTakeover,
		MaxRetries: rules.MaxRetries, RetryInterval: span(rules.RetryInterval), Backoff: Fixed,
		Timeout: span(rules.Timeout), ExpectedDuration: span(rules.ExpectedDuration),
	}
	if rules.Exponential {
		d.Backoff = Exponential
	}
	if d.Params, err = s.values(stored.Params, ""); err != nil {
		return Definition{}, err
	}
	return d, json.Unmarshal([]byte(stored.Schedule), &d.Schedule)
}

// Difference is one field that differs between two definitions, named as in the JSON API.
type Difference struct{ Field, Before, After string }

// Diff compares definitions field by field. Mask their params first for a reader who cannot edit.
func Diff(before, after Definition) []Difference {
	var differences []Difference
	compare := func(field string, text func(Definition) string) {
		if b, a := text(before), text(after); b != a {
			differences = append(differences, Difference{Field: field, Before: b, After: a})
		}
	}
	length := func(field string, value func(Definition) time.Duration) {
		compare(field, func(d Definition) string { return duration.Format(value(d)) })
	}
	compare("name", func(d Definition) string { return d.Name })
	compare("group", func(d Definition) string { return d.Group })
	compare("description", func(d Definition) string { return d.Description })
	compare("handler", func(d Definition) string { return d.Handler })
	names := slices.Concat(slices.Collect(maps.Keys(before.Params)), slices.Collect(maps.Keys(after.Params)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		compare("params."+name, func(d Definition) string { return params.Text(d.Params[name]) })
	}
	compare("schedule.kind", func(d Definition) string { return string(d.Schedule.Kind) })
	compare("schedule.cron", func(d Definition) string { return d.Schedule.Cron })
	compare("schedule.dialect", func(d Definition) string { return string(d.Schedule.Dialect) })
	compare("schedule.zone", func(d Definition) string { return cmp.Or(d.Schedule.Zone, "UTC") })
	length("schedule.every", func(d Definition) time.Duration { return d.Schedule.Every })
	length("schedule.initial_delay", func(d Definition) time.Duration { return d.Schedule.InitialDelay })
	compare("schedule.at", func(d Definition) string {
		if d.Schedule.At.IsZero() {
			return ""
		}
		return d.Schedule.At.UTC().Format(time.RFC3339Nano)
	})
	compare("overlap", func(d Definition) string { return string(d.Overlap) })
	compare("misfire", func(d Definition) string { return string(d.Misfire) })
	compare("takeover", func(d Definition) string { return strconv.FormatBool(d.Takeover) })
	compare("max_retries", func(d Definition) string { return strconv.Itoa(d.MaxRetries) })
	length("retry_interval", func(d Definition) time.Duration { return d.RetryInterval })
	compare("backoff", func(d Definition) string { return string(d.Backoff) })
	length("timeout", func(d Definition) time.Duration { return d.Timeout })
	length("expected_duration", func(d Definition) time.Duration { return d.ExpectedDuration })
	return differences
}
