// Package jobtest runs a handler in a test, with no database and no Redis. The attempt takes the
// path it takes in production: params are encoded, validated and decoded, middleware wraps the
// call, and a panic becomes a permanent error. [Client] stands in for a client, in
// a test of code that enqueues tasks.
package jobtest

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belfry/belfry/scheduler/internal/registry"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/schedule"
)

// Result is what an attempt left behind.
type Result struct {
	// Err is nil on success. Invalid params are an error here, as they would be in production.
	Err error
	// Permanent reports whether Err would stop retries.
	Permanent bool
	// Skipped reports whether the handler returned [job.Skip]. Err is then nil, and SkipReason is the reason.
	Skipped    bool
	SkipReason string
	// Text is the last text given to [job.Run.SetResult].
	Text string
	// Done and Total are the last values given to [job.Run.Progress].
	Done, Total int64
	// Log holds the lines of every level, such as: level=INFO msg=scanning bucket=tmp
	Log []string
}

var executions atomic.Int64

// Run makes one attempt and waits for it. It fails the test only if the handler could not be
// registered, for a bad key or tag; the attempt's own outcome is for the caller to judge.
// Zeros in params mean what they mean to [job.Handler.SystemJob].
//
// Without options it is the first attempt of a new execution, due now. Its log is copied to the
// test's output.
func Run[P any](t testing.TB, handler *job.Handler[P], params P, options ...Option) Result {
	t.Helper()
	a := newAttempt(t, options)
	registered, _ := a.register(t, handler).Handler(handler.Key())
	return a.call(t, registered, registered.Params.Encode(params))
}

// RunJob is [Run] for a system job of the handler, with the job's name, params, time zone and
// timeout. It fails the test if a node would refuse the job, as for a bad schedule.
func RunJob[P any](t testing.TB, handler *job.Handler[P], systemJob *job.SystemJob, options ...Option) Result {
	t.Helper()
	a := newAttempt(t, options)
	declared := a.register(t, handler, systemJob).SystemJobs()[0]
	a.run.JobName, a.run.JobGroup, a.timeout = declared.Name, declared.Group, cmp.Or(a.timeout, declared.Definition.Timeout)
	zone, err := schedule.LoadZone(cmp.Or(declared.Schedule.Spec().Zone, "UTC"))
	if err != nil {
		t.Fatalf("jobtest: %v", err)
	}
	a.run.ScheduledAt = a.run.ScheduledAt.In(zone)
	return a.call(t, declared.Handler, declared.Params)
}

func newAttempt(t testing.TB, options []Option) *attempt {
	a := &attempt{
		ctx: t.Context(),
		run: job.Run{
			JobID: "1", JobName: t.Name(), JobGroup: "default",
			ExecutionID: strconv.FormatInt(executions.Add(1), 10),
			Attempt:     1, Trigger: job.TriggerSchedule,
			ScheduledAt: time.Now().UTC().Truncate(time.Second),
		},
	}
	for _, option := range options {
		option.apply(a)
	}
	a.settlePart()
	return a
}

func (a *attempt) register(t testing.TB, definitions ...job.Definition) *registry.Registry {
	t.Helper()
	registered, err := registry.New(append(definitions, a.definitions...)...)
	if err != nil {
		t.Fatalf("jobtest: %v", err)
	}
	return registered
}

func (a *attempt) call(t testing.TB, handler *registry.Handler, values map[string]any) Result {
	recorded := &recorder{output: t.Output()}
	a.run.Log = slog.New(slog.NewTextHandler(recorded, &slog.HandlerOptions{Level: slog.LevelDebug, ReplaceAttr: dropTime}))
	ctx, cancel := context.WithCancel(a.ctx)
	defer cancel()
	if a.timeout > 0 {
		ctx, cancel = context.WithTimeoutCause(ctx, a.timeout, job.ErrTimeout)
		defer cancel()
	}
	err := handler.Call(ctx, &a.run, recorded, values)
	result := recorded.finish()
	if registry.IsSkip(err) {
		result.Skipped, result.SkipReason = true, err.Error()
		return result
	}
	result.Err, result.Permanent = err, registry.IsPermanent(err)
	return result
}

type attempt struct {
	ctx         context.Context
	run         job.Run
	isPart      bool
	timeout     time.Duration
	definitions []job.Definition
}

// Option is an option of [Run] and [RunJob].
type Option struct{ apply func(*attempt) }

// Context runs the attempt under ctx. Cancel it with a cause such as [job.ErrShutdown] to see how
// the handler stops.
func Context(ctx context.Context) Option { return Option{func(a *attempt) { a.ctx = ctx }} }

// ExecutionID sets the execution's id. Run twice with one id to test a takeover or a retry.
func ExecutionID(id string) Option { return Option{func(a *attempt) { a.run.ExecutionID = id }} }

// Attempt sets the attempt's number.
func Attempt(number int) Option { return Option{func(a *attempt) { a.run.Attempt = number }} }

// Trigger sets what started the execution.
func Trigger(trigger job.Trigger) Option { return Option{func(a *attempt) { a.run.Trigger = trigger }} }

// ScheduledAt sets the due time.
func ScheduledAt(due time.Time) Option { return Option{func(a *attempt) { a.run.ScheduledAt = due }} }

// Upstream gives the attempt the result of a job that it ran after, which succeeded. Give it once for
// each such job. The name is the job's, or "group/name".
func Upstream(name, result string) Option {
	upstream := job.Upstream{JobGroup: "system", JobName: name, Status: "SUCCESS", Result: result}
	if group, rest, hasGroup := strings.Cut(name, "/"); hasGroup {
		upstream.JobGroup, upstream.JobName = group, rest
	}
	return After(upstream)
}

// After is [Upstream] with every field given, as for a job that failed.
func After(upstream ...job.Upstream) Option {
	return Option{func(a *attempt) {
		a.run.Trigger = job.TriggerAfter
		a.run.SetUpstream(slices.Concat(a.run.Upstream(), upstream))
	}}
}

// Timeout ends the attempt's context after limit, with the cause [job.ErrTimeout].
func Timeout(limit time.Duration) Option { return Option{func(a *attempt) { a.timeout = limit }} }

// Middleware wraps the handler as if the middleware had been passed to belfry.New.
func Middleware(middleware job.Middleware) Option {
	return Option{func(a *attempt) { a.definitions = append(a.definitions, middleware) }}
}
