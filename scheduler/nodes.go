package scheduler

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/cluster"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// NodeState is the one word that says most about a node.
type NodeState string

// The states. A node has the first that fits.
const (
	NodeStopped  NodeState = "stopped" // It shut down in good order.
	NodeLost     NodeState = "lost"    // Its leases lapsed.
	NodeLeaving  NodeState = "leaving"
	NodeReadOnly NodeState = "read_only"
	NodeDrained  NodeState = "drained"
	NodeUp       NodeState = "up"
)

// Node is one process, running or lately gone.
type Node struct {
	ID, Name, Version string
	State             NodeState
	Leader            bool
	Self              bool   // It is the one that answered.
	Trouble           Reason // Why it cannot claim just now, if it cannot.
	StartedAt, SeenAt time.Time
	// Running handlers are bounded by Concurrency. Waiting executions are manual runs that have no slot yet.
	Running, Waiting, Concurrency int
	Handlers                      []string
	Labels                        Labels
}

// Nodes lists the live nodes and those that went in the last quarter of an hour, by name.
func (s *Scheduler) Nodes(ctx context.Context) ([]Node, error) {
	members, err := s.members(ctx)
	if err != nil {
		return nil, err
	}
	leader := ""
	if s.Health().Redis {
		leader, _ = s.node.Cluster.Coord.Leader(ctx) // Without Redis nobody leads.
	}
	nodes := make([]Node, len(members))
	for i, m := range members {
		// Only a system job's need comes with a declaration.
		keys := slices.DeleteFunc(slices.Sorted(maps.Keys(m.Abilities)), func(need string) bool { return m.Abilities[need] != "" })
		nodes[i] = Node{
			ID: m.ID, Name: m.Name, Version: m.Version, State: nodeState(m), Leader: m.ID == leader, Self: m.ID == s.node.Cluster.ID, Trouble: nodeTrouble(m),
			StartedAt: instant(m.StartedAt), SeenAt: instant(m.SeenAt), Running: m.Running, Waiting: m.Waiting, Concurrency: m.Concurrency, Handlers: keys,
			Labels: m.Labels,
		}
	}
	return nodes, nil
}

func nodeState(m member) NodeState {
	switch {
	case !m.Alive && m.Leaving:
		return NodeStopped
	case !m.Alive:
		return NodeLost
	case m.Leaving:
		return NodeLeaving
	case m.ReadOnly:
		return NodeReadOnly
	case m.Drained:
		return NodeDrained
	}
	return NodeUp
}

func nodeTrouble(m member) Reason {
	if m.Alive && !m.Leased {
		return ReasonDatabaseDown
	}
	for _, trouble := range m.Troubles {
		if m.Alive && trouble.Reason != ReasonNoNodeUp && m.SeenAt-trouble.Through < 2*time.Second.Milliseconds() {
			return trouble.Reason
		}
	}
	return ""
}

// DrainNode has a node or a worker take no new work while it finishes what it has, or puts it back. It lasts
// until the process ends.
func (s *Scheduler) DrainNode(ctx context.Context, id string, drained bool) error {
	if err := cmp.Or(s.writable(), requireAllGroups(authority.Of(ctx))); err != nil {
		return err
	}
	if store.IsWorker(id) {
		return s.drainWorker(ctx, id, drained)
	}
	err := s.store.Transact(ctx, func(session *store.Session) error {
		node, err := session.LockNode(id)
		switch {
		case err != nil:
			return err
		case node == nil || !node.Leased:
			return problem.New(problem.NotFound, "there is no live node %.40q", id)
		case node.Drained == drained:
			return nil
		}
		entry := audit.Entry{Action: "node.undrain", SubjectKind: "node", SubjectID: id, Subject: node.Name}
		if drained {
			entry.Action = "node.drain"
		}
		if err := session.SetDrained(id, drained); err != nil {
			return err
		}
		return session.Audit(ctx, entry)
	})
	if err == nil {
		s.node.Cluster.Notices.Nodes.Send(ctx)
	}
	return err
}

type member = cluster.Member

func (s *Scheduler) members(ctx context.Context) ([]member, error) {
	return s.membersIn(s.store.Session(ctx))
}

func (s *Scheduler) membersIn(session *store.Session) ([]member, error) {
	return s.node.Cluster.Members(session)
}
