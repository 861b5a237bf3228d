// Package cluster is one node's membership of the cluster: its identity, its leases in both stores,
// what it knows of the other nodes, and its own account of when it could not do its work.
package cluster

import (
	"crypto/rand"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/belfry/belfry/internal/base/label"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/scheduler/internal/coord"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// Config describes the node to the others. It has no defaults.
type Config struct {
	Name, Version           string
	Lease, Window           time.Duration
	Concurrency, ManualRuns int
	ReadOnly                bool
	// Abilities are the needs that the node can meet, each system job's with the digest of its declaration.
	Abilities map[string]string
	Handlers  string // JSON that describes the node's handlers.
	Labels    label.Set
	Log       *slog.Logger

	// Load counts the handlers that are running, and the manual runs that wait here for a slot.
	Load func() (running, waiting int)
	// LeaseLost is called when the node could renew its lease in neither store.
	LeaseLost func()
}

// Membership is this process's place in the cluster. One that never joins can still look at the others.
type Membership struct {
	ID      string
	Clock   *coord.Clock
	Coord   *coord.Client
	Store   *store.Store
	Notices *Notices

	cfg      Config
	embedded bool

	startedAt                 atomic.Int64
	serving, leaving, drained atomic.Bool

	sql, redis *link
	lease      lease
	troubles   troubles
	writes     writeWatch
	roll       atomic.Pointer[coord.Roll]
	peers      atomic.Pointer[peers]
}

// New returns a membership with a new identity, whatever the node's name.
func New(st *stores.Stores, clock *coord.Clock, cfg Config) *Membership {
	m := &Membership{
		ID: rand.Text(), Clock: clock, Store: store.New(st), cfg: cfg, embedded: st.Embedded,
		sql: newLink(store.DatabaseDown), redis: newLink(store.RedisDown),
	}
	m.Coord = coord.New(st, clock, m.ID)
	m.Notices = newNotices(st.Notices, m.redis)
	m.roll.Store(&coord.Roll{})
	m.peers.Store(&peers{})
	return m
}

// Name is what people call the node.
func (m *Membership) Name() string { return m.cfg.Name }

// Joined reports whether the node has joined, and so keeps its clock set.
func (m *Membership) Joined() bool { return m.startedAt.Load() != 0 }

// BeginServing tells the others that the node holds its timers.
func (m *Membership) BeginServing() {
	m.serving.Store(true)
	m.Notices.Nodes.Raise()
}

// BeginLeaving tells the others that the node takes no new work, and will stop.
func (m *Membership) BeginLeaving() {
	m.leaving.Store(true)
	m.Notices.Nodes.Raise()
}

// Leaving reports whether the node has begun to stop.
func (m *Membership) Leaving() bool { return m.leaving.Load() }

// Drained reports whether an admin has told the node to take no new work.
func (m *Membership) Drained() bool { return m.drained.Load() }

// ReachesStores reports whether both stores answered the last heartbeats. Nothing starts unless they did.
func (m *Membership) ReachesStores() bool { return m.sql.isUp() && m.redis.isUp() }

// TakesWork reports whether the node may look for new work.
func (m *Membership) TakesWork() bool { return m.ReachesStores() && !m.Drained() && !m.Leaving() }

// ClocksAgree reports whether the time can be trusted to settle due times by.
func (m *Membership) ClocksAgree() bool { return m.Clock.Gap() == 0 }

// Health is how a node stands.
type Health struct {
	SQL, Redis bool // Whether each store answered the last heartbeat.
	// ClockGap is how far Redis's clock is ahead of the database's, if they disagree.
	ClockGap time.Duration
	// Stall is set while the database does not store the executions of this node, or of another.
	Stall *Stall
	// Ready is set when the node has joined, is not leaving, and can settle due times.
	Ready bool
}

// Blocked reports whether something keeps due times from being settled.
func (h Health) Blocked() bool { return !h.SQL || !h.Redis || h.ClockGap != 0 || h.Stall != nil }

// Stall is a database that answers, and yet does not store executions.
type Stall struct {
	Node  string
	Error string // The server's own words, or empty while a write only hangs.
}

// Health asks no store, so it answers at once in an outage.
func (m *Membership) Health() Health {
	health := Health{SQL: m.sql.isUp(), Redis: m.redis.isUp(), ClockGap: m.Clock.Gap()}
	cause, stalled := m.writes.stall(m.Clock.Uptime())
	switch {
	case !health.SQL:
	case stalled:
		health.Stall = &Stall{Node: m.cfg.Name, Error: cause}
	default:
		health.Stall = m.peers.Load().stall
	}
	health.Ready = health.SQL && health.Redis && health.ClockGap == 0 && !stalled && m.serving.Load() && !m.Leaving()
	return health
}
