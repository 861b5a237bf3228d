package loop

import (
	"context"

	"github.com/belfry/belfry/internal/base/problem"
)

// Batcher serves many callers with one round trip to a store: the requests that gather during one go in the next.
type Batcher[T any] struct {
	inbox   *Inbox[request[T]]
	most    int
	serve   func(context.Context, []T) error
	stopped chan struct{}
}

type request[T any] struct {
	item T
	done chan error
}

// NewBatcher returns a batcher that serves nothing until it is run. The items carry their own answers.
func NewBatcher[T any](most int, serve func(context.Context, []T) error) *Batcher[T] {
	return &Batcher[T]{inbox: NewInbox[request[T]](), most: most, serve: serve, stopped: make(chan struct{})}
}

// ErrStopped answers a request that a node can no longer serve.
var ErrStopped error = problem.New(problem.Unavailable, "this node is shutting down: try again, on another node if there is one")

// Do waits until an item's batch has been served, and returns the error that it met.
func (b *Batcher[T]) Do(item T) error {
	done := make(chan error, 1)
	b.inbox.Push(request[T]{item, done})
	select {
	case err := <-done:
		return err
	case <-b.stopped:
		return ErrStopped
	}
}

// Run serves batches until ctx ends. An item that makes its batch fail holds up no other.
func (b *Batcher[T]) Run(ctx context.Context) {
	defer close(b.stopped)
	for batch := b.inbox.Take(ctx, b.most); ctx.Err() == nil; batch = b.inbox.Take(ctx, b.most) {
		failed, err := Isolate(batch, func(requests []request[T]) error {
			items := make([]T, len(requests))
			for i := range requests {
				items[i] = requests[i].item
			}
			if err := b.serve(ctx, items); err != nil {
				return err
			}
			for _, served := range requests {
				served.done <- nil
			}
			return nil
		})
		if ctx.Err() != nil {
			return
		}
		for _, refused := range failed {
			refused.done <- err
		}
	}
}
