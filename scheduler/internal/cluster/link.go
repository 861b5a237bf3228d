package cluster

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/belfry/belfry/internal/base/faultlog"
	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// link is whether this node reaches one store, going by its heartbeats.
type link struct {
	outage store.Reason

	mu          sync.Mutex
	whileUp     context.Context // Ends when the link goes down, with the heartbeat's error as its cause.
	goDown      context.CancelCauseFunc
	lastReached int64
}

func newLink(outage store.Reason) *link {
	l := &link{outage: outage}
	l.whileUp, l.goDown = context.WithCancelCause(context.Background())
	return l
}

func (l *link) context() context.Context {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.whileUp
}

func (l *link) isUp() bool { return l.context().Err() == nil }

// noteHeartbeat takes the result of a heartbeat that was sent at an uptime.
func (m *Membership) noteHeartbeat(l *link, sentAt time.Duration, err error) {
	if err == nil {
		m.renewLease(sentAt)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	now, wasUp := m.Clock.Millis(), l.whileUp.Err() == nil
	if err != nil || !wasUp {
		// A claim made just before the last good heartbeat may be one that never got through.
		m.troubles.note(store.Trouble{Reason: l.outage, From: l.lastReached - m.beatInterval().Milliseconds(), Through: now})
	}
	if err != nil {
		l.goDown(err)
		m.cfg.Log.Error("a store is unreachable, so nothing new starts here", "reason", l.outage, "error", err)
		return
	}
	l.lastReached = now
	if !wasUp {
		l.whileUp, l.goDown = context.WithCancelCause(context.Background())
		m.cfg.Log.Info("a store is back", "was", l.outage, faultlog.Recovered)
	}
}

// call runs a call to the store, and ends it when the store is found to be down, which is sooner
// than its connection would time out. The error is then the heartbeat's.
func (l *link) call(ctx context.Context, call func(context.Context) error) error {
	whileUp := l.context()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stop := context.AfterFunc(whileUp, cancel)
	defer stop()
	err := call(ctx)
	if err != nil && whileUp.Err() != nil {
		return &problem.Error{Kind: problem.Unavailable, Message: phrase.Verbatim(string(l.outage)), Cause: context.Cause(whileUp)}
	}
	return err
}

// CallRedis runs background work on Redis, and gives up when Redis is found to be down.
func (m *Membership) CallRedis(ctx context.Context, call func(context.Context) error) error {
	return m.redis.call(ctx, call)
}

// CallSQL runs background work on the database, and gives up when the database is found to be down.
func (m *Membership) CallSQL(ctx context.Context, call func(context.Context) error) error {
	return m.sql.call(ctx, call)
}

// Transact is CallSQL for one transaction.
func (m *Membership) Transact(ctx context.Context, work func(*store.Session) error) error {
	return m.CallSQL(ctx, func(ctx context.Context) error { return m.Store.Transact(ctx, work) })
}

// ReachesSQL reports whether the database answered the last heartbeat.
func (m *Membership) ReachesSQL() bool { return m.sql.isUp() }

// Report logs an error from background work. The node's logger drops repeats.
func (m *Membership) Report(doing string, err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		m.cfg.Log.Warn(doing+" failed", "error", err)
	}
}
