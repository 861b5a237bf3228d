package cluster

import (
	"context"
	"time"

	"github.com/belfry/belfry/scheduler/internal/coord"
	"github.com/belfry/belfry/scheduler/internal/loop"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// beatInterval is the time between heartbeats: a third of the lease, or less, so that outages are seen soon.
func (m *Membership) beatInterval() time.Duration { return min(m.cfg.Lease/3, time.Second) }

// CallTimeout is short enough that firing resumes promptly after a call into a dead connection.
func (m *Membership) CallTimeout() time.Duration {
	return min(max(m.cfg.Lease/3, time.Second), 2*time.Second)
}

// SetClock asks both stores the time. Heartbeats do that too, so only a process that has not joined needs it.
func (m *Membership) SetClock(ctx context.Context) error {
	if err := m.readSQLClock(m.Store.Session(ctx)); err != nil {
		return err
	}
	return m.Coord.SetClock(ctx)
}

func (m *Membership) readSQLClock(session *store.Session) error {
	if m.embedded {
		return nil // Both stores go by this machine's clock.
	}
	now, err := session.Time()
	if err == nil {
		m.Clock.ObserveSQL(now)
	}
	return err
}

// Join takes a lease in both stores.
func (m *Membership) Join(ctx context.Context) error {
	if err := m.SetClock(ctx); err != nil {
		return err
	}
	m.startedAt.Store(m.Clock.Millis())
	sentAt := m.Clock.Uptime()
	if err := m.renewInRedis(ctx); err != nil {
		return err
	}
	if err := m.renewInSQL(ctx); err != nil {
		return err
	}
	m.noteHeartbeat(m.redis, sentAt, nil)
	m.noteHeartbeat(m.sql, sentAt, nil)
	m.Notices.Nodes.Send(ctx)
	return nil
}

// Run keeps the node a member until ctx ends.
func (m *Membership) Run(ctx context.Context) {
	loops := loop.NewGroup(ctx)
	loops.Start(m.Notices.Run, m.beatRedis, m.beatSQL, m.watchSelf, m.probeWrites)
	<-ctx.Done()
	loops.Stop()
	m.stopLeaseTimer()
}

// Depart ends the node's leases, so that the others need not wait for them to lapse.
func (m *Membership) Depart(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, m.CallTimeout())
	defer cancel()
	_, err := m.Coord.Renew(ctx, 0)
	m.Report("ending the lease in Redis", err)
	m.Report("ending the lease in the database", m.Store.Session(ctx).Heartbeat(m.self(), 0))
	m.Notices.Nodes.Send(ctx)
	m.Notices.Queue.Send(ctx)
}

func (m *Membership) renewInRedis(ctx context.Context) error {
	roll, err := m.Coord.Renew(ctx, m.cfg.Lease)
	if err != nil {
		return err
	}
	m.roll.Store(&roll)
	return nil
}

func (m *Membership) renewInSQL(ctx context.Context) error {
	session := m.Store.Session(ctx)
	if err := session.Heartbeat(m.self(), m.cfg.Lease); err != nil {
		return err
	}
	nodes, err := session.NodesWithLease()
	if err != nil {
		return err
	}
	m.notePeers(nodes)
	return m.readSQLClock(session)
}

func (m *Membership) beatRedis(ctx context.Context) {
	for loop.Pause(ctx, m.Clock, m.beatPause(m.redis), nil) {
		m.beat(ctx, m.redis, m.renewInRedis)
	}
}

func (m *Membership) beatSQL(ctx context.Context) {
	saidGoodbye := false
	for loop.Pause(ctx, m.Clock, m.beatPause(m.sql), m.Notices.Nodes.Signal) {
		if !m.sql.isUp() {
			m.writes.forgetFailures()
		}
		leaving := m.Leaving()
		m.beat(ctx, m.sql, m.renewInSQL)
		if leaving && !saidGoodbye {
			saidGoodbye = true
			m.Notices.Nodes.SendSoon()
		}
	}
}

func (m *Membership) beatPause(l *link) time.Duration {
	if l.isUp() && m.ClocksAgree() {
		return m.beatInterval()
	}
	return loop.RetryPause
}

func (m *Membership) beat(ctx context.Context, l *link, renew func(context.Context) error) {
	timeout := m.CallTimeout()
	if m.embedded {
		// A slow answer only means that SQLite's one writer is taken, as by a large import. Claims
		// go on meanwhile, and so run late instead of being missed.
		timeout = coord.ClaimLife
	}
	call, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	sentAt := m.Clock.Uptime()
	err := renew(call)
	if ctx.Err() == nil {
		m.noteHeartbeat(l, sentAt, err)
	}
}

// self is this node's row as it should be now.
func (m *Membership) self() store.Node {
	m.noteOwnTroubles()
	running, waiting := m.cfg.Load()
	return store.Node{
		ID: m.ID, Name: m.cfg.Name, Version: m.cfg.Version, ReadOnly: m.cfg.ReadOnly, Abilities: m.cfg.Abilities, Handlers: m.cfg.Handlers,
		Troubles: m.troubles.list(), StartedAt: m.startedAt.Load(), SeenAt: m.Clock.Millis(), Leased: true, Leaving: m.Leaving(),
		Labels: m.cfg.Labels, Running: running, Waiting: waiting, Concurrency: m.cfg.Concurrency, ManualRuns: m.cfg.ManualRuns,
	}
}
