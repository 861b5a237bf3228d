package running

import (
	"context"
	"fmt"
	"time"

	"github.com/belfry/belfry/scheduler/internal/loop"
	"github.com/belfry/belfry/scheduler/internal/queue"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/templated"
	"github.com/belfry/belfry/scheduler/job"
)

// inheritanceOf keeps asking until the database answers, since an outage must not use up the job's
// retries. It gives up only when the attempt's context ends, and then no handler is called.
func (r *Runner) inheritanceOf(a *attempt) (inheritance queue.Inheritance) {
	if a.work.IsPart() && a.work.Execution.IsStep() {
		return r.inheritanceOfPart(a.work.Execution)
	}
	for a.work.Execution.IsStep() {
		err := r.Cluster.CallSQL(a.ctx, func(ctx context.Context) (err error) {
			inheritance, err = queue.InheritanceOf(r.Cluster.Store.Session(ctx), &a.work.Execution)
			return err
		})
		r.Cluster.Report("reading upstream results", err)
		if err == nil || !loop.Pause(a.ctx, r.clock, loop.RetryPause, nil) {
			break
		}
	}
	return inheritance
}

// ContinueRuns is the leader's chore that starts the steps which could not be enqueued when they
// became ready. The node that left a step for later also tries by itself, sooner.
func (r *Runner) ContinueRuns(ctx context.Context) error {
	rootIDs, err := r.Queue.RunsToContinue(r.Cluster.Store.Session(ctx))
	if err != nil || len(rootIDs) == 0 {
		return err
	}
	_, err = loop.Isolate(rootIDs, func(rootIDs []store.ID) error {
		return r.Cluster.Transact(ctx, func(session *store.Session) error { return r.Queue.ContinueRuns(session, rootIDs) })
	})
	return err
}

// stepPause is how long a step that found its job's mark locked waits before the next try.
const stepPause = 20 * time.Millisecond

// WakeRuns has this node try again soon to start the steps that were left for later.
func (r *Runner) WakeRuns() { r.stepsLeft.Raise() }

func (r *Runner) continueRunsWhenWoken(ctx context.Context) {
	for {
		select {
		case <-r.stepsLeft:
		case <-ctx.Done():
			return
		}
		if loop.Pause(ctx, r.clock, stepPause, nil) {
			r.Cluster.Report("starting steps", r.Cluster.CallSQL(ctx, r.ContinueRuns))
		}
	}
}

// resultsFor gives the upstream results that an attempt's params refer to, by the names that they use.
func resultsFor(uses []templated.ResultUse, upstream []job.Upstream) (map[string]string, error) {
	var run job.Run
	run.SetUpstream(upstream)
	results := make(map[string]string, len(uses))
	for _, use := range uses {
		result, found := run.Result(use.Name)
		switch {
		case len(upstream) == 0:
			return nil, fmt.Errorf("%s uses the result of %q, and a step that is run by itself has none: run its workflow's first job, or resume a run", use.Param, use.Name)
		case !found:
			return nil, fmt.Errorf("%s uses the result of %q, which is not the name of exactly one of its upstream jobs in this run", use.Param, use.Name)
		}
		results[use.Name] = result
	}
	return results, nil
}
