package loop

import (
	"context"
	"sync"
)

// Signal wakes one loop. Raising it again before the loop has woken does nothing.
type Signal chan struct{}

// NewSignal returns a signal that is not raised.
func NewSignal() Signal { return make(Signal, 1) }

// Raise never blocks.
func (s Signal) Raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Inbox passes items from many goroutines to one loop. Whatever gathers while the loop is busy with
// one round trip to a store goes together in the next. It has no limit, so its callers need one.
type Inbox[T any] struct {
	mu     sync.Mutex
	items  []T
	filled Signal
}

// NewInbox returns an empty inbox.
func NewInbox[T any]() *Inbox[T] { return &Inbox[T]{filled: NewSignal()} }

// Push never blocks.
func (b *Inbox[T]) Push(items ...T) {
	b.mu.Lock()
	b.items = append(b.items, items...)
	b.mu.Unlock()
	b.filled.Raise()
}

// Take waits for items and returns the oldest, or none once ctx has ended and the inbox is empty.
func (b *Inbox[T]) Take(ctx context.Context, most int) []T {
	for {
		b.mu.Lock()
		count := min(most, len(b.items))
		taken := b.items[:count:count]
		b.items = b.items[count:]
		if len(b.items) == 0 {
			b.items = nil // This lets go of the array, and of the items that were taken from it.
		}
		b.mu.Unlock()
		if count > 0 {
			return taken
		}
		select {
		case <-b.filled:
		case <-ctx.Done():
			return nil
		}
	}
}
