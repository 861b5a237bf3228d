package scheduler_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/redis/go-redis/v9"

	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
)

// warp is a cluster whose time stands still until the test moves it. Its Redis is the embedded one,
// the only kind whose clock can be set.
type warp struct {
	*cluster
	*clockwork.FakeClock
	moving sync.RWMutex
}

func newWarp(t *testing.T, start string) *warp {
	t.Parallel()
	w := &warp{cluster: clusterOn(t, testserver.Embedded(t)), FakeClock: clockwork.NewFakeClockAt(utc(start))}
	w.stores.EmbeddedRedis.SetTime(w.Now())
	w.stores.Redis.AddHook(w)
	if engine := w.stores.ForEngine().Redis; engine != w.stores.Redis {
		engine.AddHook(w)
	}
	return w
}

// Only the timers for due times wait for the test. A node's polls and heartbeats go on in real time.
func (w *warp) timerClock(length time.Duration) clockwork.Clock {
	if length <= scheduler.DefaultLease {
		return clockwork.NewRealClock()
	}
	return w.FakeClock
}

func (w *warp) After(length time.Duration) <-chan time.Time {
	return w.timerClock(length).After(length)
}

func (w *warp) NewTimer(length time.Duration) clockwork.Timer {
	return w.timerClock(length).NewTimer(length)
}

func (w *warp) AfterFunc(length time.Duration, run func()) clockwork.Timer {
	return w.timerClock(length).AfterFunc(length, run)
}

func utc(text string) time.Time {
	at, err := time.Parse(time.DateTime, text)
	if err != nil {
		panic(err)
	}
	return at
}

func (w *warp) start(definitions ...job.Definition) node {
	w.Helper()
	return w.startWith(scheduler.Config{}, definitions...)
}

// startWith gives the node a lease that no move of the clock can outlast.
func (w *warp) startWith(cfg scheduler.Config, definitions ...job.Definition) node {
	w.Helper()
	cfg.Clock, cfg.Lease = w, 10*365*24*time.Hour
	return w.cluster.start(cfg, definitions...)
}

// to moves the nodes' clocks and Redis's together, with no command in between.
func (w *warp) to(at time.Time) {
	w.moving.Lock()
	defer w.moving.Unlock()
	w.stores.EmbeddedRedis.SetTime(at)
	w.Advance(at.Sub(w.Now()))
}

// past moves to where a due time is overdue, and has waited out any execution before it. At the due
// time itself only a timer fires it, and one that is still being set when the clock jumps never will.
func (w *warp) past(due time.Time) { w.to(due.Add(3 * time.Second)) }

func (w *warp) DialHook(next redis.DialHook) redis.DialHook { return next }

func (w *warp) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (w *warp) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		if name := cmd.Name(); name == "eval" || name == "evalsha" {
			w.moving.RLock()
			defer w.moving.RUnlock()
		}
		return next(ctx, cmd)
	}
}
