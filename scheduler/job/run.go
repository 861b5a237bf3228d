package job

import (
	"cmp"
	"context"
	"log/slog"
	"time"
)

// Trigger says what started an execution.
type Trigger string

// The triggers.
const (
	TriggerSchedule Trigger = "schedule" // A due time arrived.
	TriggerManual   Trigger = "manual"   // Someone asked for it.
	TriggerCatchUp  Trigger = "catch_up" // A missed due time is run late.
	TriggerAfter    Trigger = "after"    // The jobs that it runs after have ended.
	TriggerBackfill Trigger = "backfill" // Someone asked for the due times of a past period.
	TriggerTask     Trigger = "task"     // An application enqueued it. It has no job.
)

// Run is the attempt that a handler has been called for. Its methods and its logger are safe for
// concurrent use.
type Run struct {
	JobID    string
	JobName  string
	JobGroup string
	// Handler is the handler's present key.
	Handler string
	// ExecutionID is the same through retries and takeovers, and for all parts of a fan-out.
	ExecutionID string
	// IdempotencyKey is the same through retries, takeovers and resumes, and differs for each part of
	// a fan-out. Without a fan-out it is the ExecutionID.
	IdempotencyKey string
	// Item is what this part of a fan-out is for: a listed item, an element of the upstream result, or
	// the node's name. An element that is not a string comes as its JSON. It is empty for a shard.
	Item string
	// Shard is the part's index, from 0, and Shards is how many parts there are. Without a fan-out they are 0 and 1.
	Shard, Shards int
	// Attempt counts from 1.
	Attempt int
	Trigger Trigger
	// ScheduledAt is the due time, however late the attempt is, in the time zone of the job's
	// schedule, or else in UTC. Derive "yesterday" from it rather than from the clock.
	ScheduledAt time.Time
	// Log writes to the attempt's log, which the portal shows live.
	Log *slog.Logger

	sink     Sink
	upstream *[]Upstream // A pointer, so that runs compare with ==.
}

// Sink receives what a handler reports through its [Run].
type Sink interface {
	Progress(done, total int64)
	SetResult(text string)
}

// Progress moves the execution's progress bar. It is cheap enough to call for every item.
func (r *Run) Progress(done, total int64) {
	if r.sink != nil {
		r.sink.Progress(done, total)
	}
}

// SetResult leaves a text that is shown with the execution. The last call wins.
func (r *Run) SetResult(text string) {
	if r.sink != nil {
		r.sink.SetResult(text)
	}
}

type runKey struct{}

// From returns the run that ctx belongs to. Outside a run it returns one with no ids, which logs to
// [slog.Default] and drops progress and results, so code shared with handlers can always call it.
func From(ctx context.Context) *Run {
	if run, ok := ctx.Value(runKey{}).(*Run); ok {
		return run
	}
	return &Run{Shards: 1, Log: slog.Default()}
}

// NewContext returns a context in which [From] finds run, reporting to sink, which may be nil.
// Belfry calls it before each attempt; tests will find package jobtest handier.
func NewContext(ctx context.Context, run Run, sink Sink) context.Context {
	run.sink = sink
	run.IdempotencyKey, run.Shards = cmp.Or(run.IdempotencyKey, run.ExecutionID), max(run.Shards, 1)
	if run.Log == nil {
		run.Log = slog.Default()
	}
	return context.WithValue(ctx, runKey{}, &run)
}
