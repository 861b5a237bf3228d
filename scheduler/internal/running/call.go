package running

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/belfry/belfry/internal/base/placeholder"
	"github.com/belfry/belfry/scheduler/internal/limits"
	"github.com/belfry/belfry/scheduler/internal/process"
	"github.com/belfry/belfry/scheduler/internal/queue"
	"github.com/belfry/belfry/scheduler/internal/registry"
	"github.com/belfry/belfry/scheduler/internal/runlog"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/templated"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/schedule"
)

// responseTime is how long a handler has to return after its context ends, before it shows as not responding.
const responseTime = 2 * time.Second

// run is an attempt's goroutine. It calls the handler, and sends the ending on its way to SQL.
func (r *Runner) run(a *attempt) {
	growStack()
	rules, ending, buffer := r.call(a)
	r.conclude(a, rules, ending, buffer)
}

func (r *Runner) conclude(a *attempt, rules store.Rules, ending queue.Ending, buffer *runlog.Buffer) {
	work, now := a.work, r.clock.Millis()
	a.returnedAt.Store(now)
	r.freeSlot(a)
	queue.Conclude(work, rules, ending, now)
	if work.EndedAttempt != nil {
		work.EndedAttempt.ExitCode = a.process.ExitCode()
	}
	if buffer != nil {
		work.Execution.Result = r.Logs.Finish(r.life, buffer)
	}
	r.storeThen(a.hold, work, func(stored *store.Work) { r.forget(a, stored) })
}

// forget ends an attempt whose ending has been stored, or refused if stored is nil.
func (r *Runner) forget(a *attempt, stored *store.Work) {
	if stored != nil { // This comes first, since a node that is leaving waits only until its attempts are removed.
		r.traceCall(a.traced, stored)
	}
	if r.attempts.remove(a) {
		r.wakeForSlot()
	}
	if stored != nil {
		r.afterEnding(stored)
	}
}

// afterEnding tells those who wait for an ending that has been stored.
func (r *Runner) afterEnding(work *store.Work) {
	if work.Pool != "" {
		r.Cluster.Notices.Queue.SendSoon() // Its place is free.
	}
	r.logEnding(work)
	switch {
	case queue.Gathers(work):
		r.Firer.Finished(work) // Its claim is done with, whichever node ends its last part.
	case !work.Execution.Status.Finished():
		r.announce(work)
	case work.HasTasks(): // It has no claim, and no due time waits for it.
	case work.IsPart():
		r.Firer.Unpark(work.Execution.JobID)
	default:
		r.Firer.Finished(work)
	}
}

// announce wakes the takers for an execution that is back in the queue. One that must wait longer
// than a poll is found by polling.
func (r *Runner) announce(work *store.Work) {
	switch wait := r.clock.Until(time.UnixMilli(work.NotBefore)); {
	case wait <= 0:
		r.Cluster.Notices.Queue.SendSoon()
	case wait <= pollInterval:
		r.Cluster.Notices.Queue.Raise()
	}
}

// call calls the handler. The buffer is nil if it never came to that.
func (r *Runner) call(a *attempt) (store.Rules, queue.Ending, *runlog.Buffer) {
	work := a.work
	rules, rulesErr := r.Catalog.Rules(work.Policy)
	inheritance := r.inheritanceOf(a)
	zone, zoneErr := loadZone(cmp.Or(inheritance.Zone, rules.Zone))
	if err := cmp.Or(rulesErr, zoneErr); err != nil {
		return rules, neverCalled(err), nil
	}
	due := time.UnixMilli(work.Execution.ScheduledAt).In(zone)
	if !rules.FanOut.IsZero() {
		return rules, r.fanOut(a, rules, inheritance.Upstream), nil
	}
	request := r.requestsOf(work)[work.Execution.Origin()]
	ready, err := r.prepare(a, due, inheritance.Upstream)
	if !r.Cluster.HoldsLease() { // The process was paused after the row was written.
		a.cancel(job.ErrLeaseLost)
	}
	if a.ctx.Err() != nil {
		return rules, queue.Ending{Cause: context.Cause(a.ctx)}, nil
	}
	if err != nil {
		return rules, neverCalled(err), nil
	}
	// Whatever the handler started ends when it returns, without waiting for the ending to be stored.
	ctx, cancel := context.WithCancel(a.ctx)
	defer cancel()
	if rules.Timeout > 0 {
		ctx, cancel = context.WithTimeoutCause(ctx, time.Duration(rules.Timeout)*time.Millisecond, job.ErrTimeout)
		defer cancel()
	}
	ctx = process.WithLink(ctx, &a.process)
	if ready.scope != nil {
		ctx = placeholder.WithScope(ctx, ready.scope)
	}
	x, handler := &work.Execution, ready.handler
	if handler.Key == templated.RequestHandler {
		ctx = limits.WithRedirectRule(ctx, r.redirectRuleOf(x))
	}
	cleaner := runlog.NewCleaner(ready.hidden)
	buffer := r.Logs.Open(ctx, a.hold, x.Attempt, cleaner)
	if x.Attempt > 1 {
		buffer.Progress(0, 0)
	}
	run := &job.Run{
		JobID: x.JobID.String(), JobName: x.JobName, JobGroup: x.JobGroup, ExecutionID: x.ID.String(), Attempt: x.Attempt,
		Trigger: x.Trigger, ScheduledAt: due, Log: buffer.Logger(),
	}
	if x.IsTask() {
		run.JobID, run.JobName = "", ""
	}
	run.SetUpstream(inheritance.Upstream)
	setPart(run, x)
	inSpan, traced := r.Tracer.Call(ctx, x, request)
	ending := r.await(ctx, a, func() error { return handler.Call(inSpan, run, buffer, ready.values) })
	traced.Returned()
	a.traced = traced
	queue.SetStart(work, ending.CalledAt)
	r.Meter.Ran(handler.Key, r.clock.Millis()-ending.CalledAt)
	if ending.Err != nil {
		ending.ErrText = cleaner.Clean(ending.Err.Error(), queue.ErrorLimit)
	}
	return rules, ending, buffer
}

// neverCalled ends an attempt whose handler cannot be called, now or on a retry.
func neverCalled(err error) queue.Ending {
	return queue.Ending{Err: err, ErrText: runlog.Cleaner{}.Clean(err.Error(), queue.ErrorLimit), Permanent: true}
}

func loadZone(name string) (*time.Location, error) {
	if name == "" {
		return time.UTC, nil
	}
	return schedule.LoadZone(name)
}

var errGoexit = errors.New("the handler ended its goroutine with runtime.Goexit")

// await runs the handler in a goroutine of its own, so that one which ignores its context can be shown as such.
func (r *Runner) await(ctx context.Context, a *attempt, handle func() error) queue.Ending {
	queue.SetStart(a.work, r.clock.Millis())
	r.Meter.Started(a.work)
	ended := make(chan queue.Ending, 1)
	go func() {
		growStack()
		ending := queue.Ending{CalledAt: r.clock.Millis(), Err: errGoexit, Permanent: true}
		a.calledAt.Store(ending.CalledAt)
		defer func() {
			ending.Cause = context.Cause(ctx)
			ended <- ending
		}()
		ending.Err = handle()
		ending.Permanent, ending.Skipped = registry.IsPermanent(ending.Err), registry.IsSkip(ending.Err)
	}()
	select {
	case ending := <-ended:
		return ending
	case <-ctx.Done():
	}
	select {
	case ending := <-ended:
		return ending
	case <-r.clock.After(responseTime + a.process.Grace()):
	}
	a.work.Execution.Unresponsive = true
	if stored := r.storeUnder(a.hold, *a.work); stored != nil {
		*a.work = *stored
	}
	return <-ended
}

func (r *Runner) logEnding(work *store.Work) {
	ended, x := work.EndedAttempt, &work.Execution
	if ended == nil {
		return
	}
	level := slog.LevelWarn
	if ended.Status == store.Success || ended.Status == store.Skipped {
		level = slog.LevelDebug
	}
	if r.Log.Enabled(r.life, level) {
		r.Log.Log(r.life, level, "attempt ended", "execution_id", x.ID.String(), "job", x.JobName, "group", x.JobGroup,
			"attempt", ended.Number, "status", ended.Status, "duration_ms", ended.FinishedAt-ended.StartedAt, "error", r.Catalog.ClosedError(x))
	}
}
