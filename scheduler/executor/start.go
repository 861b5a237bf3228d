package executor

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/xxl"
)

// errOvertaken says that another node has sent a run for this execution meanwhile.
var errOvertaken = errors.New("another node has sent the run")

// pickUpOrStart gives the run that this attempt is to follow.
func (a *attempt) pickUpOrStart(ctx context.Context) (*store.ExecutorRun, error) {
	for {
		var last *store.ExecutorRun
		var goesOn bool
		err := a.queryUntilAnswered(ctx, func(session *store.Session) (err error) {
			last, goesOn, err = a.lastRun(session)
			return err
		})
		switch {
		case err != nil:
			return nil, err
		case goesOn:
			a.run.Log.Info(fmt.Sprintf("Following the run that attempt %d sent to %s. It is not started again.", last.Attempt, last.Address))
			return last, nil
		case last != nil && last.Ending == store.RunOpen: // Its attempt ended while SQL was away.
			a.abandon(ctx, last, store.RunCancelled, cancelled)
		}
		if run, err := a.start(ctx, last); !errors.Is(err, errOvertaken) {
			return run, err
		}
	}
}

// lastRun gives the execution's latest run, if any, and whether that still stands: the attempts since it was sent
// were only lost or handed over. After a failure or a cancel, a new run is wanted.
func (a *attempt) lastRun(session *store.Session) (last *store.ExecutorRun, goesOn bool, err error) {
	last, err = session.LatestExecutorRun(a.id)
	if last == nil || last.Ending == store.RunCancelled {
		return last, false, err
	}
	attempts, err := session.Attempts(a.id)
	failedSince := slices.ContainsFunc(attempts, func(ended store.Attempt) bool {
		return ended.Number >= last.Attempt && (ended.Status == store.Retry || ended.Status == store.Failed)
	})
	return last, !failedSince, err
}

// start sends a new run to the first of the app's executors that answers.
func (a *attempt) start(ctx context.Context, last *store.ExecutorRun) (*store.ExecutorRun, error) {
	executors, err := a.candidates(ctx, last)
	if err != nil {
		return nil, err
	}
	var silent []string
	for _, e := range executors {
		run := &store.ExecutorRun{ExecutionID: a.id, Attempt: a.run.Attempt, Ordinal: 1, App: e.App, Address: e.Address, NamesApp: e.NamesApp}
		if last != nil {
			run.Ordinal = last.Ordinal + 1
		}
		err := a.reserve(ctx, run)
		if err == nil {
			err = a.send(ctx, run, e)
		}
		if !errors.Is(err, errNoAnswer) {
			return run, err
		}
		silent = append(silent, a.tidy(fmt.Sprintf("%s %s", e.Address, err)))
		a.run.Log.Warn(silent[len(silent)-1])
	}
	return nil, fmt.Errorf("no executor of the app %q can take the run: %s", a.App, strings.Join(silent, "\n"))
}

// errNoAnswer is behind the error of an executor that certainly does not have the run, so that the next may be tried.
var errNoAnswer = errors.New("was passed over")

// reserve stores the run under a jobId that is free on its executor.
func (a *attempt) reserve(ctx context.Context, run *store.ExecutorRun) error {
	for {
		run.LogID = a.nextLogID()
		if err := a.chooseJobKey(ctx, run); err != nil {
			return err
		}
		run.SentAt = a.now()
		if deadline, has := ctx.Deadline(); has {
			run.Deadline = run.SentAt + max(time.Until(deadline).Milliseconds(), 1)
		}
		var added bool
		var latest *store.ExecutorRun
		err := a.queryUntilAnswered(ctx, func(session *store.Session) (err error) {
			if added, err = session.AddExecutorRun(*run); !added && err == nil {
				latest, err = session.LatestExecutorRun(a.id)
			}
			return err
		})
		switch {
		case added:
			return nil
		case err != nil:
			a.withdraw(ctx, run) // It may have been stored just as the attempt ended.
			return err
		case latest != nil && latest.Ordinal >= run.Ordinal:
			return errOvertaken
		}
	}
}

// nextLogID grows with time, stays exact in JavaScript, and lies far above the ids of xxl-job's own log files.
// Two nodes that pick the same one are stopped by the primary key.
func (s *Service) nextLogID() int64 {
	const perMillisecond = 1000
	for {
		last := s.lastLogID.Load()
		next := max(last+1, s.now()*perMillisecond+rand.Int64N(perMillisecond/2))
		if s.lastLogID.CompareAndSwap(last, next) {
			return next
		}
	}
}

// send sends a stored run, once. It waits for the answer even if the attempt ends, so that a kill cannot overtake the run.
func (a *attempt) send(ctx context.Context, run *store.ExecutorRun, e store.Executor) error {
	if ctx.Err() != nil {
		a.withdraw(ctx, run)
		return context.Cause(ctx)
	}
	request := xxl.Run{
		JobID: run.JobKey, Handler: a.Handler, Param: a.Param, LogID: run.LogID, SentAt: run.SentAt, Shard: a.run.Shard, Shards: a.run.Shards,
	}
	if run.Deadline != 0 { // The executor is told too, in case no node is up by then.
		request.Timeout = int32(math.Ceil(float64(run.Deadline-run.SentAt) / 1000))
	}
	err := a.executorOf(run).Start(context.WithoutCancel(ctx), request)
	_, refused := errors.AsType[*xxl.Refusal](err)
	switch {
	case err == nil:
		a.run.Log.Info(fmt.Sprintf("Sent to %s with the log id %d.", run.Address, run.LogID))
		a.noteHandler(ctx, e, a.Handler)
	case refused:
		a.withdraw(ctx, run)
		return fmt.Errorf("the executor at %s refused the run: %s", run.Address, a.tidy(err.Error()))
	case errors.Is(err, xxl.ErrNotSent):
		a.withdraw(ctx, run)
		return fmt.Errorf("%w: %w", errNoAnswer, err)
	default:
		a.run.Log.Warn(a.tidy(fmt.Sprintf("Sent to %s with the log id %d, but %s. It may have started, so it is not sent again.", run.Address, run.LogID, err)))
	}
	return nil
}

// withdraw deletes a run that never started. If that fails, the next attempt finds the executor idle.
func (a *attempt) withdraw(ctx context.Context, run *store.ExecutorRun) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTime/2)
	defer cancel()
	_ = a.queryUntilAnswered(ctx, func(session *store.Session) error { return session.DeleteExecutorRuns(run.LogID) })
}
