package engine

import (
	"context"
	"sync"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// link is whether this node reaches one store, going by its heartbeats.
type link struct {
	outage store.Reason

	mu          sync.Mutex
	whileUp     context.Context // Ends when the link goes down.
	goDown      context.CancelFunc
	lastReached int64
}

func newLink(outage store.Reason) *link {
	l := &link{outage: outage}
	l.whileUp, l.goDown = context.WithCancel(context.Background())
	return l
}

func (l *link) context() context.Context {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.whileUp
}

func (l *link) isUp() bool { return l.context().Err() == nil }

// beaten takes the result of a heartbeat that was sent at a time.
func (n *Node) beaten(l *link, sent time.Time, err error) {
	if err == nil {
		n.renewLease(sent)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	now, wasUp := n.Time.Millis(), l.whileUp.Err() == nil
	if err != nil || !wasUp {
		// A claim made just before the last good beat may be one that never got through.
		n.troubles.note(l.outage, l.lastReached-n.beat().Milliseconds(), now)
	}
	switch {
	case err == nil && !wasUp:
		l.whileUp, l.goDown = context.WithCancel(context.Background())
		n.Log.Info("a store is back", "was", l.outage)
	case err != nil && wasUp:
		l.goDown()
		n.Log.Error("a store is unreachable, so nothing new starts here", "reason", l.outage, "error", err)
	}
	if err == nil {
		l.lastReached = now
	}
}

// bound ends a call when its store is found to be down, sooner than its connection would time out.
func (l *link) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(l.context(), cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// transact runs background work in SQL.
func (n *Node) transact(ctx context.Context, work func(*store.Session) error) error {
	ctx, cancel := n.sql.bound(ctx)
	defer cancel()
	err := n.Store.Transact(ctx, work)
	if err != nil && ctx.Err() != nil {
		return problem.New(problem.Unavailable, "the database is unavailable")
	}
	return err
}

// Reaches reports which stores answered this node's last heartbeats.
func (n *Node) Reaches() (sql, redis bool) { return n.sql.isUp(), n.redis.isUp() }
