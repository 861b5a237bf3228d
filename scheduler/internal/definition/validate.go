package definition

import (
	"cmp"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/duration"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/schedule"
)

// The limits on a definition.
const (
	DescriptionLimit = 2000
	OwnerLimit       = 200
	RetryLimit       = 100
	WaitingLimit     = 10_000
	longestWait      = 30 * 24 * time.Hour
)

// Validate holds system jobs and dynamic jobs to the same rules. It tidies the definition, fills in
// its defaults, and adds all that is wrong with it. Params are left to the caller, who has the
// handler. It returns the parsed schedule, or nil for a faulty one.
func (d *Definition) Validate(wrong *problem.Fields) *schedule.Schedule {
	d.Name = typed.Name(wrong, "name", d.Name)
	d.Group = typed.Name(wrong, "group", cmp.Or(strings.TrimSpace(d.Group), DefaultGroup))
	d.Description = strings.TrimSpace(d.Description)
	typed.Text(wrong, "description", d.Description, DescriptionLimit)
	d.Owner = strings.TrimSpace(d.Owner)
	typed.Line(wrong, "owner", d.Owner, OwnerLimit)
	d.Handler, d.Pool = strings.TrimSpace(d.Handler), strings.TrimSpace(d.Pool)
	if d.Pool != "" {
		d.Pool = typed.Name(wrong, "pool", d.Pool)
	}

	parsed, err := schedule.Parse(d.Schedule)
	wrong.Nest("schedule", err)
	if err == nil {
		d.Schedule = parsed.Spec()
	}

	d.FillDefaults()
	d.Overlap = typed.Choice(wrong, "overlap", d.Overlap, Forbid, Overlaps...)
	d.Misfire = typed.Choice(wrong, "misfire", d.Misfire, FireOnce, Misfires...)
	d.Backoff = typed.Choice(wrong, "backoff", d.Backoff, Fixed, Fixed, Exponential)
	if d.MaxRetries < 0 || d.MaxRetries > RetryLimit {
		wrong.Add("max_retries", "must be from %d to %d", 0, RetryLimit)
	}
	if d.Overlap != Queue {
		d.MaxWaiting = DefaultMaxWaiting
	} else if d.MaxWaiting < 1 || d.MaxWaiting > WaitingLimit {
		wrong.Add("max_waiting", "must be from %d to %d", 1, WaitingLimit)
	}
	d.validateDurations(wrong)
	d.validateLabels(wrong)
	d.validateFanOut(wrong)
	if d.Schedule.Kind == schedule.Once {
		d.LateLimit = 0 // It has no later due time to wait for, so it runs however late.
	}

	switch {
	case d.Overlap != Allow:
	case d.MaxRetries > 0:
		wrong.Add("overlap", "must be forbid, queue or replace for a job with retries")
	case d.Schedule.Kind == schedule.Delay:
		wrong.Add("overlap", "must be forbid, queue or replace for a fixed delay, which counts from the end of the last execution")
	}
	return parsed
}

// validateDurations refuses what would be stored as zero, because durations are kept in
// milliseconds. In Go, a bare 30 is 30 nanoseconds.
func (d *Definition) validateDurations(wrong *problem.Fields) {
	for _, field := range fields {
		length, ok := field.Pointer(d).(*time.Duration)
		if !ok {
			continue
		}
		if *length != 0 && (*length < time.Millisecond || *length > longestWait) {
			wrong.Add(field.Name, "must be 0, or from 1ms to %s", duration.Format(longestWait))
		}
		*length = length.Truncate(time.Millisecond)
	}
}
