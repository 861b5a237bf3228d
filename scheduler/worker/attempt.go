package worker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/belfry/belfry/internal/base/outbound"
	"github.com/belfry/belfry/internal/base/protocol"
	"github.com/belfry/belfry/internal/base/tracing"
	"github.com/belfry/belfry/scheduler/internal/process"
	"github.com/belfry/belfry/scheduler/internal/queue"
	"github.com/belfry/belfry/scheduler/internal/registry"
	"github.com/belfry/belfry/scheduler/internal/runlog"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/schedule"
)

// attempt is one call of a handler, from when it arrives until its finish has been answered.
type attempt struct {
	protocol.Assignment
	session *session
	output  *output
	process process.Link
	ctx     context.Context
	endCtx  context.CancelCauseFunc
	// held ends when the attempt is known to be lost, and so has nothing more to send.
	held  context.Context
	letGo context.CancelFunc
	// cutOff is nil unless the worker stops its handlers when no node answers.
	cutOff *time.Timer
}

func (a *attempt) stop(cause error) {
	a.endCtx(cause)
	if errors.Is(cause, job.ErrLeaseLost) {
		a.letGo()
		a.process.EndGrace()
	}
}

// renewed takes the time at which a heartbeat was sent that a node has answered. A fifth of the lease is left for stopping.
func (a *attempt) renewed(sentAt time.Time) {
	if a.cutOff != nil {
		a.cutOff.Reset(time.Until(sentAt.Add(a.session.lease * 4 / 5)))
	}
}

func (w *worker) start(s *session, assignment protocol.Assignment) {
	a := &attempt{Assignment: assignment, session: s}
	a.ctx, a.endCtx = context.WithCancelCause(outbound.WithNetwork(context.Background(), w.Network))
	a.held, a.letGo = context.WithCancel(w.life)
	handler, known := w.handlers.Handler(a.Handler)
	a.output = &output{ctx: a.ctx, hurry: w.beatSoon.Raise}
	if known {
		a.output.cleaner = runlog.NewCleaner(handler.Params.Secrets(a.Params))
	}
	if w.StopWhenCutOff {
		a.cutOff = time.AfterFunc(s.lease*4/5, func() { a.stop(job.ErrLeaseLost) })
	}
	w.mu.Lock()
	w.attempts[a.Token] = a
	w.mu.Unlock()
	w.running.Go(func() {
		finish := protocol.Finish{Status: "FAILED", Error: fmt.Sprintf("this worker has no handler %q", a.Handler), Permanent: true}
		if known {
			finish = a.call(handler)
		}
		a.endCtx(nil)
		w.finish(a, finish)
		a.letGo()
		w.mu.Lock()
		delete(w.attempts, a.Token)
		w.mu.Unlock()
		w.slotFreed.Raise()
	})
}

var errGoexit = errors.New("the handler ended its goroutine with runtime.Goexit")

// call calls the handler as a node would.
func (a *attempt) call(handler *registry.Handler) protocol.Finish {
	run, err := a.run()
	if err != nil {
		return protocol.Finish{Status: "FAILED", Error: err.Error(), Permanent: true}
	}
	ctx, began := process.WithLink(tracing.WithTraceparent(a.ctx, a.Traceparent), &a.process), time.Now()
	if a.TimeoutMS > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, time.Duration(a.TimeoutMS)*time.Millisecond, job.ErrTimeout)
		defer cancel()
	}
	var cause error
	returned := make(chan struct{})
	err = errGoexit
	go func() {
		defer close(returned)
		defer func() { cause = context.Cause(ctx) }()
		err = handler.Call(ctx, run, a.output, a.Params)
	}()
	<-returned

	finish := protocol.Finish{DurationMS: new(time.Since(began).Milliseconds()), Permanent: registry.IsPermanent(err) || errors.Is(err, errGoexit)}
	if code := a.process.ExitCode(); code != nil {
		finish.ExitCode = new(int32(*code))
	}
	if err != nil {
		finish.Error = a.output.cleaner.Clean(err.Error(), queue.ErrorLimit)
	}
	switch {
	case cause != nil:
		finish.Status = "CANCELLED"
	case err == nil:
		finish.Status = "SUCCESS"
	case registry.IsSkip(err):
		finish.Status = "SKIPPED"
	default:
		finish.Status = "FAILED"
	}
	return finish
}

func (a *attempt) run() (*job.Run, error) {
	due, dueErr := time.Parse(time.RFC3339, a.ScheduledAt)
	zone, zoneErr := schedule.LoadZone(a.Zone)
	if err := cmp.Or(dueErr, zoneErr); err != nil {
		return nil, err
	}
	run := &job.Run{
		JobID: a.JobID, JobName: a.JobName, JobGroup: a.JobGroup, ExecutionID: a.ExecutionID, IdempotencyKey: a.IdempotencyKey,
		Item: a.Item, Shard: a.Shard, Shards: a.Shards, Attempt: a.Attempt, Trigger: job.Trigger(a.Trigger), ScheduledAt: due.In(zone),
		Log: runlog.NewLogger(a.output.add),
	}
	upstream := make([]job.Upstream, len(a.Upstream))
	for i, result := range a.Upstream {
		upstream[i] = job.Upstream(result)
	}
	run.SetUpstream(upstream)
	return run, nil
}

// finish sends an attempt's ending until a node has answered, however long the nodes are away. Heartbeats go on meanwhile.
func (w *worker) finish(a *attempt, finish protocol.Finish) {
	if result := a.output.close(a.held); result != "" {
		finish.Result, _ = json.Marshal(result) // A string always encodes.
	}
	finish.AttemptReport = a.output.report(a.Token, newAllowance())
	for a.held.Err() == nil {
		err := w.call(a.held, a.session, callTimeout, "finish", finish, nil)
		switch status := statusOf(err); {
		case err == nil:
			return
		case status == http.StatusConflict || status == http.StatusNotFound:
			w.Log.Warn("an attempt was taken over, so its ending does not count", "execution_id", a.ExecutionID, "job", a.JobName, "attempt", a.Attempt)
			return
		case status == http.StatusRequestEntityTooLarge && finish.Result != nil:
			finish.Result, finish.Status, finish.Permanent = nil, "FAILED", true
			finish.Error = "the result is larger than a proxy in front of Belfry accepts"
		case status == http.StatusRequestEntityTooLarge:
			finish.Lines = nil
		}
		w.report(a.held, "sending an ending", err)
		w.pause(a.held)
	}
}
