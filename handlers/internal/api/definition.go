package api

import (
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/schedule"
)

// Definition is the JSON of all that an author says about a job. Its members and their schema are
// the fields of scheduler.Definition, and the scheduler judges their values, as it does the form's.
type Definition struct {
	value      scheduler.Definition
	unreadable problem.Fields
}

// MarshalJSON writes every field.
func (d Definition) MarshalJSON() ([]byte, error) { return d.value.JSONBetween(nil, nil) }

// TransformSchema implements huma.SchemaTransformer, and adds the fields to an object's schema.
func (Definition) TransformSchema(registry huma.Registry, schema *huma.Schema) *huma.Schema {
	for _, field := range scheduler.Fields() {
		described := field.Struct
		switch described.Type {
		case reflect.TypeFor[time.Duration]():
			described.Type = reflect.TypeFor[string]()
		case reflect.TypeFor[scheduler.FanOut]():
			described.Type = reflect.TypeFor[FanOutSetting]()
		case reflect.TypeFor[schedule.Spec]():
			described.Type = reflect.TypeFor[Schedule]()
		}
		schema.Properties[field.Name] = huma.SchemaFromField(registry, described, described.Name)
		if field.Required {
			schema.Required = append(schema.Required, field.Name)
		}
	}
	return schema
}

// readDefinition takes a definition's fields from an object that has passed its schema. Those that
// are left out have their defaults.
func readDefinition(object []byte) (Definition, error) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(object, &members); err != nil {
		return Definition{}, err
	}
	d := Definition{value: scheduler.NewDefinition()}
	for _, field := range scheduler.Fields() {
		for _, name := range slices.Sorted(maps.Keys(members)) {
			if strings.EqualFold(name, field.Name) {
				d.unreadable.Nest(field.Name, field.SetJSON(&d.value, members[name]))
			}
		}
	}
	return d, nil
}

// parse also hears the scheduler when some field cannot be read, so that all that is wrong is said at once.
// The id is 0 for a new job.
func (d Definition) parse(ctx context.Context, s *scheduler.Scheduler, id scheduler.ID) (scheduler.Definition, error) {
	if len(d.unreadable) > 0 {
		d.unreadable.AddRest(s.CheckJob(ctx, id, d.value))
	}
	return d.value, d.unreadable.Err()
}

func presentDefinition(d scheduler.Definition) Definition { return Definition{value: d} }

// readOnlyReason words why a job or a version is read-only. It is empty for one that is not.
func readOnlyReason(newer error) string {
	if newer == nil {
		return ""
	}
	return newer.Error()
}

// Schedule describes the JSON that schedule.Spec reads and writes.
type Schedule struct {
	Kind         string `json:"kind" doc:"cron, rate, delay, once, manual or after."`
	Cron         string `json:"cron,omitempty" example:"0 9 * * MON-FRI"`
	Dialect      string `json:"dialect,omitempty" doc:"unix, spring or quartz. If left out, the expression decides."`
	Zone         string `json:"zone,omitempty" doc:"An IANA time zone. UTC by default."`
	Every        string `json:"every,omitempty" doc:"For rate and delay." example:"30s"`
	InitialDelay string `json:"initial_delay,omitempty" doc:"For rate and delay. One interval by default, and 0s is at once."`
	At           string `json:"at,omitempty" doc:"For once: an RFC 3339 time."`
	StartAt      string `json:"start_at,omitempty" doc:"For cron, rate and delay: no due time is before this RFC 3339 time. A rate counts from it."`
	EndAt        string `json:"end_at,omitempty" doc:"For cron, rate and delay: no due time is after this RFC 3339 time."`
	Calendar     string `json:"calendar,omitempty" doc:"For cron: the name of the calendar whose working days it keeps to."`
	OnDayOff     string `json:"on_day_off,omitempty" doc:"With a calendar: skip (the default), or move to the next or previous working day."`
	WorkingDay   int    `json:"working_day,omitempty" doc:"With a calendar: only the month's nth working day. Negative counts from its end."`
	Jobs         []any  `json:"jobs,omitempty" doc:"For after: the ids of the upstream jobs. One can also be given as an object with its group and name."`
	When         string `json:"when,omitempty" doc:"For after: succeeded (all of them, the default), failed (at least one) or finished."`
}

func presentSchedule(spec schedule.Spec) (presented Schedule) {
	_ = recode(spec, &presented) // The two have the same fields.
	return presented
}

func recode(from, to any) error {
	encoded, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, to)
}
