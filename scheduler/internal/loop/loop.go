// Package loop holds what the scheduler's background goroutines have in common: starting and
// stopping together, waking, pausing, and writing in batches.
package loop

import (
	"context"
	"sync"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/belfry/belfry/internal/base/problem"
)

// Group is goroutines that stop together.
type Group struct {
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// NewGroup returns a group whose goroutines also stop when parent ends.
func NewGroup(parent context.Context) *Group {
	ctx, cancel := context.WithCancel(parent)
	return &Group{ctx: ctx, cancel: cancel}
}

// Context ends when the group is stopped.
func (g *Group) Context() context.Context { return g.ctx }

// Start runs each function in a goroutine of its own.
func (g *Group) Start(loops ...func(context.Context)) {
	for _, run := range loops {
		g.running.Go(func() { run(g.ctx) })
	}
}

// Stop ends the group's context and waits for its goroutines. Stopping again does nothing.
func (g *Group) Stop() {
	g.cancel()
	g.running.Wait()
}

// RetryPause is the wait before trying a store again.
const RetryPause = 200 * time.Millisecond

// Pause waits for a time or a signal, which may be nil, and reports whether to go on.
func Pause(ctx context.Context, clock clockwork.Clock, length time.Duration, signal Signal) bool {
	timer := clock.NewTimer(length)
	defer timer.Stop()
	select {
	case <-timer.Chan():
	case <-signal:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Isolate writes a batch and returns the items that were not written. If the batch fails and the
// store is not at fault, it writes each half apart, so that one bad item holds up no other.
func Isolate[T any](items []T, write func([]T) error) ([]T, error) {
	err := write(items)
	if err == nil {
		return nil, nil
	}
	if len(items) == 1 || problem.Is(err, problem.Unavailable) {
		return items, err
	}
	half := len(items) / 2
	left, leftErr := Isolate(items[:half:half], write)
	right, rightErr := Isolate(items[half:], write)
	if leftErr != nil {
		return append(left, right...), leftErr
	}
	return right, rightErr
}
