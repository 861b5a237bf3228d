package api

import (
	"context"
	"encoding/json"
	"time"

	"github.com/belfry/belfry/internal/base/duration"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
)

// Definition is all that an author says about a job. The scheduler judges its values, as it does
// the form's.
type Definition struct {
	Name             string        `json:"name" doc:"Unique in its group, ignoring case."`
	Group            string        `json:"group" required:"false" doc:"If left out, default."`
	Description      string        `json:"description" required:"false"`
	Handler          string        `json:"handler" doc:"A handler's key." example:"http.request"`
	Params           params.Values `json:"params" required:"false" doc:"As the handler's params_schema says. A secret is never returned; leave it out to keep it, or give null to clear it."`
	Schedule         Schedule      `json:"schedule"`
	Overlap          string        `json:"overlap" required:"false" doc:"forbid (the default) or allow."`
	Misfire          string        `json:"misfire" required:"false" doc:"skip (the default) or fire_once (the default for a once schedule)."`
	Takeover         *bool         `json:"takeover" required:"false" doc:"Whether another node runs an execution whose node died. True by default."`
	MaxRetries       int           `json:"max_retries" required:"false" doc:"From 0 to 100."`
	RetryInterval    string        `json:"retry_interval" required:"false" doc:"10s by default."`
	Backoff          string        `json:"backoff" required:"false" doc:"fixed (the default) or exponential."`
	Timeout          string        `json:"timeout" required:"false" doc:"Of each attempt. 0s is none."`
	ExpectedDuration string        `json:"expected_duration" required:"false" doc:"A run that takes longer counts as slow. 0s is none."`
}

// parse also hears the scheduler when some field cannot be read, so that all that is wrong is said at once.
// The id is 0 for a new job.
func (d Definition) parse(ctx context.Context, s *scheduler.Scheduler, id scheduler.ID) (scheduler.Definition, error) {
	parsed := scheduler.NewDefinition()
	parsed.Name, parsed.Group, parsed.Description = d.Name, d.Group, d.Description
	parsed.Handler, parsed.Params, parsed.MaxRetries = d.Handler, d.Params, d.MaxRetries
	parsed.Overlap, parsed.Misfire, parsed.Backoff = scheduler.Overlap(d.Overlap), scheduler.Misfire(d.Misfire), scheduler.Backoff(d.Backoff)
	if d.Takeover != nil {
		parsed.Takeover = *d.Takeover
	}
	var wrong problem.Fields
	wrong.Nest("schedule", recode(d.Schedule, &parsed.Schedule))
	readDuration := func(name, text string, target *time.Duration) {
		if text != "" {
			var err error
			*target, err = duration.Parse(text)
			wrong.Nest(name, err)
		}
	}
	readDuration("retry_interval", d.RetryInterval, &parsed.RetryInterval)
	readDuration("timeout", d.Timeout, &parsed.Timeout)
	readDuration("expected_duration", d.ExpectedDuration, &parsed.ExpectedDuration)
	if len(wrong) > 0 {
		wrong.AddRest(s.CheckJob(ctx, id, parsed))
	}
	return parsed, wrong.Err()
}

func (p presenter) definition(d scheduler.Definition) Definition {
	return Definition{
		Name: d.Name, Group: d.Group, Description: d.Description, Handler: d.Handler,
		Params: p.params(d.Handler, d.Params), Schedule: presentSchedule(d.Schedule),
		Overlap: string(d.Overlap), Misfire: string(d.Misfire), Takeover: &d.Takeover,
		MaxRetries: d.MaxRetries, RetryInterval: duration.Format(d.RetryInterval), Backoff: string(d.Backoff),
		Timeout: duration.Format(d.Timeout), ExpectedDuration: duration.Format(d.ExpectedDuration),
	}
}

// Schedule describes the JSON that schedule.Spec reads and writes.
type Schedule struct {
	Kind         string `json:"kind" doc:"cron, rate, delay, once or manual."`
	Cron         string `json:"cron,omitempty" example:"0 9 * * MON-FRI"`
	Dialect      string `json:"dialect,omitempty" doc:"unix, spring or quartz. If left out, the expression decides."`
	Zone         string `json:"zone,omitempty" doc:"An IANA time zone. UTC by default."`
	Every        string `json:"every,omitempty" doc:"For rate and delay." example:"30s"`
	InitialDelay string `json:"initial_delay,omitempty" doc:"For rate and delay. One interval by default."`
	At           string `json:"at,omitempty" doc:"For once: an RFC 3339 time."`
}

func presentSchedule(spec schedule.Spec) (presented Schedule) {
	_ = recode(spec, &presented) // Strings always decode as strings.
	return presented
}

func recode(from, to any) error {
	encoded, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, to)
}
