package scheduler

import "github.com/belfry/belfry/scheduler/internal/cluster"

// Health is how this node stands: whether it reaches the stores, and whether due times get settled.
type Health = cluster.Health

// Health asks no store, so it answers at once in an outage.
func (s *Scheduler) Health() Health { return s.node.Cluster.Health() }
