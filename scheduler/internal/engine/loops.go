package engine

import (
	"context"
	"sync"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/loop"
)

// loops are goroutines that stop together.
type loops struct {
	ctx    context.Context
	cancel context.CancelFunc
	group  sync.WaitGroup
}

func newLoops(parent context.Context) *loops {
	ctx, cancel := context.WithCancel(parent)
	return &loops{ctx: ctx, cancel: cancel}
}

func (l *loops) start(runs ...func(context.Context)) {
	for _, run := range runs {
		l.group.Go(func() { run(l.ctx) })
	}
}

func (l *loops) stop() {
	l.cancel()
	l.group.Wait()
}

// retryPause is the wait before trying a store again.
const retryPause = 200 * time.Millisecond

// pause waits for a time or a signal, which may be nil, and reports whether to go on.
func pause(ctx context.Context, d time.Duration, signal loop.Signal) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-signal:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// isolate writes a batch and returns the items that were not written. Unless the store is at fault
// it halves a batch that fails, so that one bad row holds up no other.
func isolate[T any](items []T, write func([]T) error) ([]T, error) {
	err := write(items)
	if err == nil {
		return nil, nil
	}
	if len(items) == 1 || problem.Is(err, problem.Unavailable) {
		return items, err
	}
	half := len(items) / 2
	left, _ := isolate(items[:half:half], write)
	right, _ := isolate(items[half:], write)
	if len(left)+len(right) == 0 {
		return nil, nil
	}
	return append(left, right...), err
}
