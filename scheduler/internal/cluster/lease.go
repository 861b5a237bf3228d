package cluster

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/belfry/belfry/scheduler/internal/coord"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// lease is how long this node can be sure that no other has taken its work over.
type lease struct {
	mu    sync.Mutex
	until time.Duration // An uptime.
	timer clockwork.Timer
}

// renewLease counts from when a renewal was sent, and gives up a fifth of the lease for handlers
// to stop in. A renewal in either store is enough, since a takeover needs both to have lapsed.
func (m *Membership) renewLease(sentAt time.Duration) {
	m.lease.mu.Lock()
	defer m.lease.mu.Unlock()
	m.lease.until = max(m.lease.until, sentAt+m.cfg.Lease-m.cfg.Lease/5)
	if m.lease.timer != nil {
		m.lease.timer.Stop()
	}
	m.lease.timer = m.Clock.AfterFunc(m.lease.until-m.Clock.Uptime(), m.cfg.LeaseLost)
}

func (m *Membership) stopLeaseTimer() {
	m.lease.mu.Lock()
	defer m.lease.mu.Unlock()
	m.lease.timer.Stop()
}

// HoldsLease is false for a process that was paused or cut off for so long that it may have been taken over.
func (m *Membership) HoldsLease() bool {
	m.lease.mu.Lock()
	defer m.lease.mu.Unlock()
	return m.Clock.Uptime() < m.lease.until
}

// Roll is who held a lease in Redis at the last heartbeat.
func (m *Membership) Roll() coord.Roll { return *m.roll.Load() }

// Dead returns those of the nodes whose leases have lapsed in both stores.
func (m *Membership) Dead(ctx context.Context, nodeIDs []string) ([]string, error) {
	leased, err := m.Store.Session(ctx).NodesWithLease()
	if err != nil {
		return nil, err
	}
	nodeIDs = slices.DeleteFunc(nodeIDs, func(id string) bool {
		return slices.ContainsFunc(leased, func(node store.Node) bool { return node.ID == id })
	})
	if len(nodeIDs) == 0 {
		return nil, nil
	}
	roll, err := m.Coord.Renew(ctx, m.cfg.Lease)
	// A Redis that has lost its data knows nothing of a node that renewed just before. Only a lease
	// later has that node either renewed again or cancelled its handlers. The embedded Redis starts
	// empty too, but then no other node can be alive.
	if err != nil || roll.Age < m.cfg.Lease && !m.embedded || !m.ClocksAgree() {
		return nil, err
	}
	return slices.DeleteFunc(nodeIDs, roll.Has), nil
}
