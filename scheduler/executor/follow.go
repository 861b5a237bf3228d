package executor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/belfry/belfry/internal/base/duration"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
)

// The messages of the endings that Belfry gives a run.
const (
	timedOut  = "timed out on the executor"
	cancelled = "the run on the executor was cancelled"
)

const (
	pollInterval = time.Second
	// probesPerPatience is how often the executor is asked about a run before that can be lost.
	probesPerPatience = 8
)

// follow copies a run's log until it has ended, and returns it with its ending. If the attempt ends first, the
// run is killed, unless another node is to follow it on.
func (a *attempt) follow(ctx context.Context, run *store.ExecutorRun) (*store.ExecutorRun, error) {
	copier := a.startCopying(ctx, run)
	ended := a.await(ctx, run)
	cause := context.Cause(ctx)
	switch {
	case ended != nil:
		defer context.AfterFunc(ctx, copier.stop)()
		copier.finish(timeToCopy(ctx, ended))
		return ended, nil
	case errors.Is(cause, job.ErrShutdown), errors.Is(cause, job.ErrLeaseLost):
		copier.finish(0)
		a.run.Log.Info("This node stops following the run, which goes on at " + run.Address + ".")
		return nil, cause
	case errors.Is(cause, job.ErrTimeout):
		a.abandon(ctx, run, store.RunFailed, timedOut)
	default:
		a.abandon(ctx, run, store.RunCancelled, cancelled)
	}
	copier.finish(abandonedCopyTime)
	return nil, cause
}

// await returns the run once its ending is stored, or nil if ctx ends first.
func (a *attempt) await(ctx context.Context, run *store.ExecutorRun) *store.ExecutorRun {
	signal, remove := a.waiters.add(run.LogID)
	defer remove()
	// A run that was picked up has used some of its time, which this attempt's own timeout does not know.
	timesOutEarlier := run.Deadline != 0 && run.Attempt < a.run.Attempt
	life := vitals{probedAt: time.Now()}
	for ok := true; ok; ok = pause(ctx, min(pollInterval, a.probeInterval()), signal) {
		var stored *store.ExecutorRun
		err := a.query(ctx, func(session *store.Session) (err error) {
			stored, err = session.ExecutorRun(run.LogID)
			return err
		})
		switch {
		case err != nil:
			life.silentSince = time.Time{} // A callback could not have been stored either.
			a.report(ctx, "following a run on an executor", err)
		case stored == nil:
			return &store.ExecutorRun{Ending: store.RunFailed, Message: "the run was withdrawn before it reached the executor"}
		case stored.Ending != store.RunOpen:
			return stored
		case timesOutEarlier && a.now() > run.Deadline:
			a.abandon(ctx, run, store.RunFailed, timedOut)
		case !life.silentSince.IsZero() && life.probedAt.Sub(life.silentSince) >= a.cfg.Patience:
			a.abandon(ctx, run, store.RunFailed, a.tidy(life.loss(run, a.cfg.Patience)))
		case time.Since(life.probedAt) >= a.probeInterval():
			life.note(a.executorOf(run).Busy(ctx, run.JobKey))
		}
	}
	return nil
}

func (s *Service) probeInterval() time.Duration { return s.cfg.Patience / probesPerPatience }

// vitals is what the executor has lately said of a run. The protocol has no lease, so this stands in for one.
type vitals struct {
	probedAt    time.Time
	silentSince time.Time // When it first failed to say that it is busy. It is zero while it says so.
	trouble     error     // It is nil if the executor said that it is idle.
}

func (v *vitals) note(busy bool, err error) {
	v.probedAt, v.trouble = time.Now(), err
	if busy {
		v.silentSince = time.Time{}
	} else if v.silentSince.IsZero() {
		v.silentSince = v.probedAt
	}
}

func (v *vitals) loss(run *store.ExecutorRun, patience time.Duration) string {
	if v.trouble != nil {
		return fmt.Sprintf("lost: the executor at %s has shown no sign of the run for %s: %s", run.Address, duration.Format(patience), v.trouble)
	}
	return fmt.Sprintf("lost: the executor at %s no longer has the run, and has sent no result for %s: it may have restarted", run.Address, duration.Format(patience))
}

// abandon gives a run Belfry's own ending, unless its result has come, and then kills it. The ending comes first,
// since some executors report a killed run as a success. What fails here is left to the sweep.
func (s *Service) abandon(ctx context.Context, run *store.ExecutorRun, ending store.RunEnding, message string) {
	ctx = context.WithoutCancel(ctx)
	ended := *run
	ended.Ending, ended.Message, ended.EndedAt, ended.ToKill = ending, message, s.now(), true
	storing, cancel := context.WithTimeout(ctx, stopTime/4)
	defer cancel()
	var stored *store.ExecutorRun
	err := s.query(storing, func(session *store.Session) (err error) {
		if err := session.EndExecutorRun(ended); err != nil {
			return err
		}
		stored, err = session.ExecutorRun(run.LogID)
		return err
	})
	s.report(ctx, "ending a run on an executor", err)
	// A run that has reported has freed its key, which another run may have by now.
	if err != nil || stored != nil && stored.ToKill {
		s.kill(ctx, run)
	}
}

func (s *Service) kill(ctx context.Context, run *store.ExecutorRun) {
	ctx, cancel := context.WithTimeout(ctx, stopTime/2)
	defer cancel()
	if err := s.executorOf(run).Kill(ctx, run.JobKey); err != nil {
		s.cfg.Log.WarnContext(ctx, "cannot stop a run on an executor yet", "address", run.Address, "error", errors.New(s.tidy(err.Error())))
		return
	}
	s.report(ctx, "ending a run on an executor", s.store.Session(ctx).NoteExecutorRunKilled(run.LogID))
}
