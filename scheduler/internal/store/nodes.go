package store

import (
	"encoding/json"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/label"
)

// Node is a row of nodes: one process's sign of life in SQL. It stays after the process ends, as
// evidence of why due times were missed.
type Node struct {
	ID       string `gorm:"primaryKey"`
	Name     string
	Version  string
	ReadOnly bool
	// Abilities are the needs that the node can meet, each system job's with its declaration.
	Abilities map[string]string `gorm:"serializer:json"`
	Handlers  string            // JSON that describes them, for nodes that lack them. Only NodeHandlers reads it.
	Labels    label.Set         `gorm:"serializer:json"`
	Troubles  []Trouble         `gorm:"serializer:json"`
	StartedAt int64
	SeenAt    int64
	// LeaseUntil is by SQL's own clock, so it means the same whatever Redis's clock does.
	LeaseUntil  int64
	Leased      bool `gorm:"->"` // Whether LeaseUntil is still ahead.
	Leaving     bool
	Drained     bool
	Running     int
	Waiting     int
	Concurrency int
	ManualRuns  int
}

// Can reports whether the node meets a need.
func (n *Node) Can(need string) bool {
	_, ok := n.Abilities[need]
	return ok
}

// Trouble is a stretch of time in which a node was up and could not claim.
type Trouble struct {
	Reason  Reason `json:"reason"`
	From    int64  `json:"from"`
	Through int64  `json:"through"`
	// Stall is set when the database answered heartbeats but did not store executions. It is the last error.
	Stall *string `json:"stall,omitempty"`
}

func (s *Session) sqlNow() string {
	if s.onMySQL() {
		return "(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(3)) DIV 1000)"
	}
	return "CAST(unixepoch('subsec') * 1000 AS INTEGER)"
}

// Time is the time by SQL's own clock.
func (s *Session) Time() (now int64, err error) {
	err = failure(s.db.Raw("SELECT " + s.sqlNow()).Scan(&now))
	return now, err
}

// Heartbeat stores what a node says of itself, and renews its lease. A lease of 0 ends it.
func (s *Session) Heartbeat(node Node, lease time.Duration) error {
	troubles, err := json.Marshal(node.Troubles)
	if err != nil {
		return err
	}
	renew := func() *gorm.DB {
		return s.db.Table("belfry_nodes").Where("id = ?", node.ID).Updates(map[string]any{
			"troubles": string(troubles), "seen_at": node.SeenAt, "leaving": node.Leaving, "running": node.Running,
			"waiting": node.Waiting, "lease_until": gorm.Expr(s.sqlNow()+" + ?", lease.Milliseconds()),
		})
	}
	if renewal := renew(); renewal.Error != nil || renewal.RowsAffected > 0 {
		return failure(renewal)
	}
	if err := failure(s.db.Clauses(keepExisting).Create(&node)); err != nil {
		return err
	}
	return failure(renew())
}

func (s *Session) nodes() *gorm.DB {
	const columns = "id, name, version, read_only, abilities, labels, troubles, started_at, seen_at, leaving, drained, running, waiting, concurrency, manual_runs"
	return s.db.Select(columns + ", lease_until > " + s.sqlNow() + " AS leased").Order("name, started_at")
}

// NodeHandlers returns each distinct description of handlers that the nodes have.
func (s *Session) NodeHandlers(ids []string) ([]string, error) {
	return pluck[string](s.db.Table("belfry_nodes").Distinct("handlers").Where("id IN ?", ids), "handlers")
}

// HandlerListsOfNodes returns each distinct description of handlers, of the nodes that run work and
// hold a lease, and of those that no longer do. In both, that of the latest node to start comes first.
func (s *Session) HandlerListsOfNodes() (live, down []string, err error) {
	const mostNodes = 100
	type nodeHandlers struct {
		Handlers string
		Leased   bool
	}
	ids, err := pluck[string](s.db.Table("belfry_nodes").Where("NOT read_only").Order("seen_at DESC").Limit(mostNodes), "id")
	if err != nil {
		return nil, nil, err
	}
	rows, err := all[nodeHandlers](s.db.Table("belfry_nodes").Select("handlers, lease_until > "+s.sqlNow()+" AS leased").Where("id IN ?", ids).Order("started_at DESC"))
	for _, row := range rows {
		list := &down
		if row.Leased {
			list = &live
		}
		if !slices.Contains(*list, row.Handlers) {
			*list = append(*list, row.Handlers)
		}
	}
	return live, down, err
}

// NodesWithLease returns the nodes that hold a lease in SQL.
func (s *Session) NodesWithLease() ([]Node, error) { return s.NodesSeenSince(Never) }

// NodesSeenSince returns nodes that hold a lease in SQL, or wrote a heartbeat at or after a time.
func (s *Session) NodesSeenSince(at int64) ([]Node, error) {
	return all[Node](s.nodes().Where("seen_at >= ? OR lease_until > "+s.sqlNow(), at))
}

// LockNode returns a node, or nil, and keeps others from giving it work meanwhile.
func (s *Session) LockNode(id string) (*Node, error) {
	return first[Node](s.nodes().Clauses(forUpdate).Where("id = ?", id))
}

// SetDrained stores whether a node should take new work.
func (s *Session) SetDrained(id string, drained bool) error {
	return failure(s.db.Table("belfry_nodes").Where("id = ?", id).Update("drained", drained))
}

// ForgetNodes drops nodes last seen before a time.
func (s *Session) ForgetNodes(before int64) error {
	if err := s.forgetRefusals(); err != nil {
		return err
	}
	return failure(s.db.Where("seen_at < ? AND lease_until < "+s.sqlNow(), before).Delete(&Node{}))
}
