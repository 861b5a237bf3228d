package executor

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/belfry/belfry/scheduler/internal/store"
)

const (
	sweepInterval = 2 * time.Second
	// listedFor is how long an executor that has fallen silent is remembered.
	listedFor = 15 * time.Minute
	// keyRest is how long the jobId of a killed run is not used again. Its handler may go on, and when that
	// returns, the npm executor reports the run that has the id by then.
	keyRest     = 24 * time.Hour
	killsAtOnce = 16
)

// Run hears of the results that other nodes take, and clears up after runs, until ctx ends. Every node that
// has a token does so, since the leader may have none.
func (s *Service) Run(ctx context.Context) {
	if !s.cfg.isOn() {
		return
	}
	defer s.cfg.Stores.Notices.Subscribe(topicEndings, s.waiters.wake)()
	for pause(ctx, min(sweepInterval, s.probeInterval()), nil) {
		if err := s.sweep(ctx); err != nil {
			s.noteDeafness()
			s.report(ctx, "clearing up after runs on executors", err)
		}
	}
}

// sweep stops the runs that no attempt will, such as one that was cancelled between two nodes, and deletes what is spent.
func (s *Service) sweep(ctx context.Context) error {
	var orphaned, unkilled []store.ExecutorRun
	err := s.query(ctx, func(session *store.Session) (err error) {
		if orphaned, err = session.OrphanedExecutorRuns(); err != nil {
			return err
		}
		unkilled, err = session.ExecutorRunsToKill(s.now() - registrationLife.Milliseconds())
		return err
	})
	if err != nil {
		return err
	}
	var kills errgroup.Group
	kills.SetLimit(killsAtOnce)
	for i := range orphaned {
		kills.Go(func() error {
			if ctx.Err() == nil {
				s.abandon(ctx, &orphaned[i], store.RunCancelled, cancelled)
			}
			return nil
		})
	}
	for i := range unkilled {
		kills.Go(func() error {
			if ctx.Err() == nil {
				s.kill(ctx, &unkilled[i])
			}
			return nil
		})
	}
	_ = kills.Wait() // Each reports its own error.
	return s.query(ctx, s.deleteSpent)
}

func (s *Service) deleteSpent(session *store.Session) error {
	for more := true; more; {
		spent, err := session.SpentExecutorRuns(firstSingleKey, s.now()-keyRest.Milliseconds())
		if err == nil {
			err = session.DeleteExecutorRuns(spent...)
		}
		if err != nil {
			return err
		}
		more = len(spent) == store.BatchSize
	}
	if !s.heardEveryone() {
		return nil
	}
	return session.ForgetExecutors(s.now() - listedFor.Milliseconds())
}
