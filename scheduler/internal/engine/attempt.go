package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/belfry/belfry/scheduler/internal/registry"
	"github.com/belfry/belfry/scheduler/internal/runlog"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
)

// responseTime is how long a handler has to return after its context ends, before it shows as not responding.
const responseTime = 2 * time.Second

// attempt calls the handler, gives the slot back, and makes the step that ends the attempt.
func (n *Node) attempt(ctx, life context.Context, e *execution, step *store.Step) {
	buffer := n.logs.Open(ctx, step.Assignment.Hold(), step.Execution.Attempt, runlog.Cleaner{})
	if buffer.Attempt > 1 {
		buffer.Progress(0, 0)
	}
	rules, err := n.rules(step.Assignment.Policy)
	var end ending
	if err != nil {
		end = ending{err: err, permanent: true}
	} else {
		n.watchDuration(e, &step.Execution, rules)
		n.running.Add(1)
		end = n.call(ctx, life, e, step, rules, buffer)
		n.running.Add(-1)
	}
	now := n.Time.Millis()
	n.slots.Release(1)
	if end.calledAt != 0 {
		startAt(step, end.calledAt)
	}
	if end.err != nil {
		end.text = buffer.Cleaner.Clean(end.err.Error(), errorLimit)
	}
	conclude(step, rules, end, now)
	e.ending.Store(step.Execution.Status.Finished())
	step.Execution.Result = n.logs.Finish(life, buffer)
}

func (n *Node) call(ctx, life context.Context, e *execution, step *store.Step, rules store.Rules, buffer *runlog.Buffer) ending {
	handler, values, err := n.prepare(step)
	zone := time.UTC
	if err == nil && rules.Zone != "" {
		zone, err = schedule.LoadZone(rules.Zone)
	}
	if err != nil {
		return ending{err: err, permanent: true}
	}
	buffer.Cleaner = runlog.NewCleaner(handler.Params.Secrets(values))
	if !n.holdsLease() { // The process was paused since the row was written.
		e.cancel(job.ErrLeaseLost)
	}
	if ctx.Err() != nil {
		return ending{cause: context.Cause(ctx)}
	}
	// What the handler started ends with its attempt, not with the last retry.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if rules.Timeout > 0 {
		ctx, cancel = context.WithTimeoutCause(ctx, time.Duration(rules.Timeout)*time.Millisecond, job.ErrTimeout)
		defer cancel()
	}
	x := &step.Execution
	run := &job.Run{
		JobID: x.JobID.String(), JobName: x.JobName, JobGroup: x.JobGroup, ExecutionID: x.ID.String(), Attempt: x.Attempt,
		Trigger: x.Trigger, ScheduledAt: time.UnixMilli(x.ScheduledAt).In(zone), Log: buffer.Logger(),
	}
	ended := make(chan ending, 1)
	startAt(step, n.Time.Millis())
	n.Meter.Started(x)
	defer func() { n.Meter.Ran(handler.Key, n.Time.Millis()-x.AttemptStartedAt) }()
	go func() {
		end := ending{calledAt: n.Time.Millis(), err: errGoexit, permanent: true}
		e.calledAt.CompareAndSwap(0, end.calledAt)
		defer func() {
			end.cause = context.Cause(ctx)
			ended <- end
		}()
		end.err = handler.Call(ctx, run, buffer, values)
		end.permanent = registry.IsPermanent(end.err)
	}()
	select {
	case end := <-ended:
		return end
	case <-ctx.Done():
	}
	select {
	case end := <-ended:
		return end
	case <-time.After(responseTime):
	}
	x.Unresponsive = true
	n.store(life, e, step)
	return <-ended
}

type readPolicy struct {
	policy store.Policy
	rules  store.Rules
}

// rules remembers the last policy, which most jobs share. Decoding one costs a tenth of a whole run.
func (n *Node) rules(policy store.Policy) (store.Rules, error) {
	if last := n.lastPolicy.Load(); last != nil && last.policy == policy {
		return last.rules, nil
	}
	rules, err := policy.Rules()
	if err == nil {
		n.lastPolicy.Store(&readPolicy{policy, rules})
	}
	return rules, err
}

var errGoexit = errors.New("the handler ended its goroutine with runtime.Goexit")

// prepare finds the handler and its params, secrets included.
func (n *Node) prepare(step *store.Step) (*registry.Handler, params.Values, error) {
	if declared := n.Declared[step.Assignment.Need]; declared != nil && step.Assignment.FromCode {
		return declared.Handler, declared.Params, nil
	}
	handler, ok := n.Registry.Handler(step.Execution.Handler)
	if !ok {
		return nil, nil, fmt.Errorf("this node has no handler %q", step.Execution.Handler)
	}
	values, err := n.Values(step.Execution.Params, step.Assignment.Secrets)
	return handler, values, err
}

// Values reads stored params, together with their sealed secrets if there are any.
func (n *Node) Values(public, sealed string) (params.Values, error) {
	values, err := decodeValues(public)
	if err != nil || sealed == "" {
		return values, err
	}
	plain, err := n.stores.Sealer.Open(sealed)
	if err != nil {
		return nil, err
	}
	secrets, err := decodeValues(string(plain))
	maps.Copy(values, secrets)
	return values, err
}

func decodeValues(text string) (params.Values, error) {
	values := params.Values{}
	if text == "{}" {
		return values, nil
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	return values, decoder.Decode(&values)
}
