package job

import (
	"time"

	"github.com/belfry/belfry/scheduler/internal/declared"
	"github.com/belfry/belfry/scheduler/internal/definition"
)

// SystemJob is a job declared in code. Its schedule and params are read-only in the portal.
// Whether it is enabled comes from the code when the cluster first sees it. Its retry settings follow
// the code until a person changes them, and then what the portal has stored wins.
type SystemJob struct {
	declaration *declared.SystemJob
}

// SystemJob declares a job that runs the handler with params. Register the handler too.
// The name and the group identify the job across restarts, ignoring case.
//
// The handler gets params as they are written, zeros included. Only a zero that the field's tags
// would refuse counts as left out, and takes the default.
//
// Without options the job is enabled, is in group "system", never overlaps itself, has no retries
// and no timeout, and is taken over when its node dies. After an outage it runs the latest missed due
// time, if that is under an hour late.
func (h *Handler[P]) SystemJob(name string, when Schedule, params P, options ...Option) *SystemJob {
	d := definition.New()
	d.Name, d.Group, d.Description, d.Schedule = name, definition.SystemGroup, h.declaration.Description, when.spec
	job := &declared.SystemJob{Definition: d, Handler: h.declaration, Params: params}
	for _, option := range options {
		option.apply(job)
	}
	return &SystemJob{job}
}

// Declare implements [Definition].
func (j *SystemJob) Declare(set *declared.Set) {
	set.SystemJobs = append(set.SystemJobs, j.declaration)
}

// Option is an option of [Handler.SystemJob].
type Option struct{ apply func(*declared.SystemJob) }

func setting(set func(*definition.Definition)) Option {
	return Option{func(j *declared.SystemJob) { set(&j.Definition) }}
}

// Group puts the job in a group other than "system".
func Group(name string) Option {
	return setting(func(d *definition.Definition) { d.Group = name })
}

// Description describes the job, in place of its handler's description.
func Description(text string) Option {
	return setting(func(d *definition.Definition) { d.Description = text })
}

// Owner says whom to ask about the job. It is shown wherever the job fails, and in alerts.
func Owner(text string) Option {
	return setting(func(d *definition.Definition) { d.Owner = text })
}

// Disabled leaves the job off until someone enables it.
func Disabled() Option {
	return Option{func(j *declared.SystemJob) { j.Disabled = true }}
}

// Placeholders has Belfry fill in the placeholders in the job's params, such as ${secret:NAME} and
// ${due}, as it does for a job from the portal. Without it the params are sent as they are written.
func Placeholders() Option {
	return Option{func(j *declared.SystemJob) { j.Placeholders = true }}
}

// Retry follows a failed attempt with up to retries more, at most 100, waiting before each.
// It cannot be combined with [AllowOverlap].
func Retry(retries int, wait time.Duration) Option {
	return setting(func(d *definition.Definition) { d.MaxRetries, d.RetryInterval = retries, wait })
}

// ExponentialBackoff doubles the wait of [Retry] after each failed attempt.
func ExponentialBackoff() Option {
	return setting(func(d *definition.Definition) { d.Backoff = definition.Exponential })
}

// Timeout ends each attempt's context after limit, with the cause [ErrTimeout].
func Timeout(limit time.Duration) Option {
	return setting(func(d *definition.Definition) { d.Timeout = limit })
}

// ExpectedDuration says how long an execution may take before it is worth an alert. Unlike
// [Timeout], it stops nothing.
func ExpectedDuration(usual time.Duration) Option {
	return setting(func(d *definition.Definition) { d.ExpectedDuration = usual })
}

// Deadline raises an alert if the job has not succeeded this long after a due time, whether that
// run is slow, is waiting, was skipped or never started. It stops nothing.
func Deadline(afterDueTime time.Duration) Option {
	return setting(func(d *definition.Definition) { d.Deadline = afterDueTime })
}

// Jitter puts off each scheduled start by less than longest, so that jobs with one schedule do not
// all start at once. The handler still sees the due time.
func Jitter(longest time.Duration) Option {
	return setting(func(d *definition.Definition) { d.Jitter = longest })
}

// Pool puts the job in a pool, which bounds how many attempts of its jobs run at once in the whole
// cluster. If there is no pool of that name, one is created with a limit of 1, which an admin can change.
func Pool(name string) Option {
	return setting(func(d *definition.Definition) { d.Pool = name })
}

// AllowOverlap lets a due time run while an earlier execution is unfinished, instead of being
// skipped.
func AllowOverlap() Option {
	return setting(func(d *definition.Definition) { d.Overlap = definition.Allow })
}

// Queue has due times wait while an earlier execution is unfinished, and run one after another in
// order. When more than maxWaiting wait, the oldest is skipped, so 1 keeps only the latest. The most is 10,000.
func Queue(maxWaiting int) Option {
	return setting(func(d *definition.Definition) { d.Overlap, d.MaxWaiting = definition.Queue, maxWaiting })
}

// Replace has a due time cancel the unfinished execution, and start when that has ended.
func Replace() Option {
	return setting(func(d *definition.Definition) { d.Overlap = definition.Replace })
}

// FireAll runs every due time missed in an outage, in order and one at a time, however late that
// is. Add [LateLimit] to bound it.
func FireAll() Option {
	return setting(func(d *definition.Definition) { d.Misfire = definition.FireAll })
}

// FireOnce runs the latest of the due times missed in an outage, once it is over, however late
// that is. Add [LateLimit] to bound it.
func FireOnce() Option {
	return setting(func(d *definition.Definition) { d.Misfire = definition.FireOnce })
}

// LateLimit says how late a missed due time may still be run, and 0 is no limit. By default it is an
// hour, or no limit with [FireOnce] or [FireAll]. A [Once] schedule ignores it.
func LateLimit(limit time.Duration) Option {
	return setting(func(d *definition.Definition) { d.LateLimit = limit })
}

// SkipMissed runs no missed due time.
func SkipMissed() Option {
	return setting(func(d *definition.Definition) { d.Misfire = definition.Skip })
}

// NoTakeover fails an execution whose node dies, instead of running it again on another. Use it
// where running twice is worse than not finishing.
func NoTakeover() Option {
	return setting(func(d *definition.Definition) { d.Takeover = false })
}
