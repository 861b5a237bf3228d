// Package notice tells every node, through Redis, that something changed. A notice can be lost,
// so it only ever wakes a reader, who then looks in SQL.
package notice

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	publishTimeout = 500 * time.Millisecond
	// After this much silence the bus sends a ping, and after as much again it reconnects.
	silence        = time.Second
	reconnectPause = 100 * time.Millisecond
)

// Bus carries all topics over one Redis channel, so subscribing costs no round trip.
type Bus struct {
	*listener
	publisher redis.UniversalClient
	outbox    *outbox // It is nil unless the bus only sends.
}

// listener hears the channel, on a connection of its own, and wakes the subscribers.
type listener struct {
	client  redis.UniversalClient
	channel string
	stop    context.CancelFunc
	stopped chan struct{}

	mu     sync.Mutex
	topics map[string]map[*subscriber]struct{}
}

type subscriber struct{ wake func(payload string) }

// Open returns once the bus hears the channel.
func Open(ctx context.Context, client redis.UniversalClient, channel string) (*Bus, error) {
	b := &listener{
		client:  client,
		channel: channel,
		stopped: make(chan struct{}),
		topics:  map[string]map[*subscriber]struct{}{},
	}
	first := client.Subscribe(ctx, channel)
	if _, err := first.ReceiveTimeout(ctx, 10*time.Second); err != nil {
		return nil, errors.Join(err, first.Close())
	}
	ctx, b.stop = context.WithCancel(context.WithoutCancel(ctx))
	go b.run(ctx, first)
	return &Bus{listener: b, publisher: client}, nil
}

// PublishingThrough gives the same bus, with the same subscribers, publishing through another client.
func (b *Bus) PublishingThrough(client redis.UniversalClient) *Bus {
	return &Bus{listener: b.listener, publisher: client, outbox: b.outbox}
}

// Close stops listening.
func (b *Bus) Close() {
	b.stop()
	<-b.stopped
}

// Publish wakes the topic's subscribers on every node, this one included, if Redis answers soon.
// It outlives ctx: the change that it tells of has happened, even if its author has left.
func (b *Bus) Publish(ctx context.Context, topic, payload string) {
	message := topic + "\n" + payload
	if b.outbox != nil {
		b.outbox.add(message)
		return
	}
	b.send(ctx, message)
}

func (b *Bus) send(ctx context.Context, message string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), publishTimeout)
	defer cancel()
	b.publisher.Publish(ctx, b.channel, message)
}

// Subscribe calls wake with each payload published on the topic, and with "" after a reconnect,
// when some may have been lost. wake must not block, and may be called once more after cancel.
func (b *Bus) Subscribe(topic string, wake func(payload string)) (cancel func()) {
	sub := &subscriber{wake}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.topics[topic] == nil {
		b.topics[topic] = map[*subscriber]struct{}{}
	}
	b.topics[topic][sub] = struct{}{}
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.topics[topic], sub)
		if len(b.topics[topic]) == 0 {
			delete(b.topics, topic)
		}
	}
}

func (b *listener) run(ctx context.Context, connection *redis.PubSub) {
	defer close(b.stopped)
	for {
		b.listen(ctx, connection)
		select {
		case <-ctx.Done():
			return
		case <-time.After(reconnectPause):
			connection = b.client.Subscribe(ctx, b.channel)
		}
	}
}

// listen ends when the connection does. go-redis's own health check only writes a ping, and so
// never notices a server that has gone silent.
func (b *listener) listen(ctx context.Context, connection *redis.PubSub) {
	hangUp := func() { _ = connection.Close() }
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()

	for pinged := false; ; {
		received, err := connection.ReceiveTimeout(ctx, silence)
		if err != nil {
			if pinged || !errors.Is(err, os.ErrDeadlineExceeded) || connection.Ping(ctx) != nil {
				return
			}
		}
		pinged = err != nil
		switch received := received.(type) {
		case *redis.Subscription:
			for _, sub := range b.everyone() {
				sub.wake("")
			}
		case *redis.Message:
			topic, payload, _ := strings.Cut(received.Payload, "\n")
			for _, sub := range b.subscribersOf(topic) {
				sub.wake(payload)
			}
		}
	}
}

func (b *listener) subscribersOf(topic string) []*subscriber {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Collect(maps.Keys(b.topics[topic]))
}

func (b *listener) everyone() (all []*subscriber) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, subscribers := range b.topics {
		all = slices.AppendSeq(all, maps.Keys(subscribers))
	}
	return all
}
