package registry

import (
	"errors"
	"fmt"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/declared"
	"github.com/belfry/belfry/scheduler/internal/definition"
	"github.com/belfry/belfry/scheduler/internal/templated"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
)

// SystemJob is a job declared in code.
type SystemJob struct {
	Name, Group string
	Definition  definition.Definition // Valid, and without secrets: a system job's stay in its code.
	Handler     *Handler
	Params      params.Values // Resolved, and with any secrets in the clear.
	Schedule    *schedule.Schedule
	Disabled    bool
}

// newSystemJob takes a nil handler when the job's was not registered.
func newSystemJob(declaration *declared.SystemJob, handler *Handler) (*SystemJob, []error) {
	var wrong problem.Fields
	d := declaration.Definition
	d.Handler = declaration.Handler.Key
	parsed := d.Validate(&wrong)
	job := &SystemJob{Name: d.Name, Group: d.Group, Handler: handler, Schedule: parsed, Disabled: declaration.Disabled}
	if handler != nil && handler.Params != nil {
		given := handler.Params.Encode(declaration.Params)
		if !declaration.Placeholders {
			given = templated.Quote(handler.Key, handler.Params, given)
		}
		var err error
		job.Params, err = handler.Params.Resolve(given, nil)
		wrong.Nest("params", err)
		d.Params, _ = handler.Params.Split(job.Params)
	}
	job.Definition = d

	var mistakes []error
	for _, field := range wrong {
		mistakes = append(mistakes, fmt.Errorf("%s: %s", field.Name, field.Message))
	}
	if handler == nil {
		mistakes = append(mistakes, fmt.Errorf("its handler %q is not among the definitions", d.Handler))
	}
	return job, append(mistakes, misusedMethods(declaration.Definition.Schedule)...)
}

// misusedMethods finds calls of job.Schedule's methods on a kind of schedule that they do nothing for.
func misusedMethods(spec schedule.Spec) (mistakes []error) {
	if spec.Dialect != "" && spec.Kind != schedule.Cron {
		mistakes = append(mistakes, errors.New("only a cron schedule has a dialect"))
	}
	if spec.InitialDelay != 0 && spec.Kind != schedule.Rate && spec.Kind != schedule.Delay {
		mistakes = append(mistakes, errors.New("only a fixed rate or delay has an initial delay"))
	}
	return mistakes
}
