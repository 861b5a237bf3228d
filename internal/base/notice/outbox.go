package notice

import (
	"context"
	"sync"

	"github.com/redis/go-redis/v9"
)

// OpenForSending gives a bus that hears nothing, and whose Publish never waits for Redis. Close
// sends what is left.
func OpenForSending(client redis.UniversalClient, channel string) *Bus {
	ctx, stop := context.WithCancel(context.Background())
	b := &Bus{
		listener:  &listener{channel: channel, stop: stop, stopped: make(chan struct{}), topics: map[string]map[*subscriber]struct{}{}},
		publisher: client,
		outbox:    &outbox{filled: make(chan struct{}, 1)},
	}
	go b.emptyOutbox(ctx)
	return b
}

func (b *Bus) emptyOutbox(ctx context.Context) {
	defer close(b.stopped)
	for closing := false; !closing; {
		select {
		case <-b.outbox.filled:
		case <-ctx.Done():
			closing = true
		}
		for message := range b.outbox.take() {
			b.send(ctx, message)
		}
	}
}

// outbox holds the messages that are yet to be sent. Equal ones that gather meanwhile go as one.
type outbox struct {
	filled chan struct{}

	mu       sync.Mutex
	messages map[string]struct{}
}

func (o *outbox) add(message string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.messages == nil {
		o.messages = map[string]struct{}{}
	}
	o.messages[message] = struct{}{}
	select {
	case o.filled <- struct{}{}:
	default:
	}
}

func (o *outbox) take() map[string]struct{} {
	o.mu.Lock()
	defer o.mu.Unlock()
	taken := o.messages
	o.messages = nil
	return taken
}
