package registry

import (
	"fmt"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/internal/declared"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
)

const maxRetries = 100

// SystemJob is a job declared in code.
type SystemJob struct {
	Name, Group, Description string
	Handler                  *Handler
	Params                   params.Values // Resolved, and with any secrets in the clear.
	Schedule                 *schedule.Schedule
	declared.Policies
}

// newSystemJob takes a nil handler when the job's was not registered.
func newSystemJob(d *declared.SystemJob, handler *Handler) (*SystemJob, []error) {
	var wrong problem.Fields
	job := &SystemJob{
		Name: typed.Name(&wrong, "name", d.Name), Group: typed.Name(&wrong, "group", d.Group), Description: d.Description,
		Handler: handler, Policies: d.Policies,
	}
	var err error
	job.Schedule, err = schedule.Parse(d.Schedule)
	wrong.Nest("schedule", err)
	if handler != nil && handler.Params != nil {
		job.Params, err = handler.Params.Resolve(handler.Params.Encode(d.Params), nil)
		wrong.Nest("params", err)
	}

	var mistakes []error
	for _, field := range wrong {
		mistakes = append(mistakes, fmt.Errorf("%s: %s", field.Name, field.Message))
	}
	refuse := func(wrong bool, format string, args ...any) {
		if wrong {
			mistakes = append(mistakes, fmt.Errorf(format, args...))
		}
	}
	kind := d.Schedule.Kind
	refuse(handler == nil, "its handler %q is not among the definitions", d.Handler.Key)
	refuse(d.Schedule.Dialect != "" && kind != schedule.Cron, "only a cron schedule has a dialect")
	refuse(d.Schedule.InitialDelay != 0 && kind != schedule.Rate && kind != schedule.Delay, "only a fixed rate or delay has an initial delay")
	refuse(d.MaxRetries < 0 || d.MaxRetries > maxRetries, "its retries must be 0 to %d", maxRetries)
	refuse(d.AllowOverlap && d.MaxRetries > 0, "Retry cannot be combined with AllowOverlap")
	refuse(d.AllowOverlap && kind == schedule.Delay, "a fixed delay cannot be combined with AllowOverlap")
	refuse(min(d.RetryInterval, d.Timeout, d.ExpectedDuration) < 0, "its retry wait, timeout and expected duration cannot be negative")
	return job, mistakes
}
