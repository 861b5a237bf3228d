package cluster

import (
	"context"
	"strings"

	"github.com/belfry/belfry/internal/base/notice"
	"github.com/belfry/belfry/scheduler/internal/loop"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// TopicLogs carries the ids, with commas between, of executions that have new lines or have moved on.
const TopicLogs = "logs"

// Notices are how nodes wake each other. Each only tells them to look in SQL sooner than they would
// have, so one that is lost costs a moment and nothing else.
type Notices struct {
	Jobs  *Topic // A job has changed.
	Queue *Topic // An execution is ready to be taken.
	Holds *Topic // An execution was given to a node, or was cancelled.
	Nodes *Topic // A node has joined, left or been drained.
	// Workers says that one has registered, come back, left or been drained.
	Workers *Topic

	bus   *notice.Bus
	redis *link
	moved *loop.Inbox[store.ID]
}

// Topic is one kind of notice. Its signal wakes the one loop of this node that waits for it.
type Topic struct {
	loop.Signal
	name    string
	notices *Notices
	unsent  loop.Signal
}

func newNotices(bus *notice.Bus, redis *link) *Notices {
	n := &Notices{bus: bus, redis: redis, moved: loop.NewInbox[store.ID]()}
	topic := func(name string) *Topic {
		return &Topic{Signal: loop.NewSignal(), name: name, notices: n, unsent: loop.NewSignal()}
	}
	n.Jobs, n.Queue, n.Holds, n.Nodes = topic("jobs"), topic("queue"), topic("holds"), topic("nodes")
	n.Workers = topic("workers")
	return n
}

// Send tells every node, and this one even if Redis is down.
func (t *Topic) Send(ctx context.Context) {
	t.Raise()
	t.notices.publish(ctx, t.name, "")
}

// SendSoon is Send for the engine's own loops, which must not wait for Redis.
func (t *Topic) SendSoon() {
	t.Raise()
	t.unsent.Raise()
}

// Moved wakes whoever is reading the executions' logs, on any node.
func (n *Notices) Moved(ids ...store.ID) { n.moved.Push(ids...) }

func (n *Notices) publish(ctx context.Context, topic, text string) {
	if n.redis.isUp() {
		n.bus.Publish(ctx, topic, text)
	}
}

// Run hears the other nodes' notices, and sends those that were left for it, until ctx ends.
func (n *Notices) Run(ctx context.Context) {
	senders := loop.NewGroup(ctx)
	defer senders.Stop()
	for _, topic := range []*Topic{n.Jobs, n.Queue, n.Holds, n.Nodes, n.Workers} {
		unsubscribe := n.bus.Subscribe(topic.name, func(string) { topic.Raise() })
		defer unsubscribe()
		senders.Start(topic.sendUnsent)
	}
	for ids := n.moved.Take(ctx, store.BatchSize); ids != nil; ids = n.moved.Take(ctx, store.BatchSize) {
		names := make([]string, len(ids))
		for i, id := range ids {
			names[i] = id.String()
		}
		n.publish(ctx, TopicLogs, strings.Join(names, ","))
	}
}

func (t *Topic) sendUnsent(ctx context.Context) {
	for {
		select {
		case <-t.unsent:
			t.notices.publish(ctx, t.name, "")
		case <-ctx.Done():
			return
		}
	}
}
