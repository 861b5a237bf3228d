// Package firing turns due times into executions. A due time takes this path, and each step that
// touches a store is batched:
//
//	timer (follow.go) → claim in Redis (bids.go) → intake (intake.go) → rows in SQL (settlement.go)
//
// Behind the timers, every node looks in SQL for due times that are overdue, and the leader records
// those that no node claimed in time (overdue.go).
package firing

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/belfry/belfry/scheduler/internal/catalog"
	"github.com/belfry/belfry/scheduler/internal/cluster"
	"github.com/belfry/belfry/scheduler/internal/coord"
	"github.com/belfry/belfry/scheduler/internal/loop"
	"github.com/belfry/belfry/scheduler/internal/queue"
	"github.com/belfry/belfry/scheduler/internal/running"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/timers"
)

// Config is what a Firer works with.
type Config struct {
	Cluster *cluster.Membership
	Catalog *catalog.Catalog
	Queue   *queue.Queue
	Runner  *running.Runner
	Window  time.Duration // How long a due time can be claimed.
	Log     *slog.Logger
	// Declare makes this node's code the stored definition of the system jobs that have these needs.
	Declare func(ctx context.Context, needs []string) error
}

// Firer claims and settles the due times of one node.
type Firer struct {
	Config
	clock     *coord.Clock
	needs     []string
	timers    atomic.Pointer[timers.Timers] // Nil until the jobs are loaded.
	follower  follower
	bids      *loop.Inbox[bid]
	intake    *intake
	completed *loop.Inbox[coord.Claim]

	nextStallCheck atomic.Int64 // An uptime.
}

// New returns a firer that has no timers yet. It can already close schedules.
func New(cfg Config) *Firer {
	f := &Firer{
		Config: cfg, clock: cfg.Cluster.Clock, needs: slices.Sorted(maps.Keys(cfg.Catalog.Abilities)),
		bids: loop.NewInbox[bid](), intake: newIntake(), completed: loop.NewInbox[coord.Claim](),
	}
	f.follower = follower{Firer: f, anchors: map[string]int64{}, otherCode: map[string]string{}, refusals: map[store.ID]string{}}
	return f
}

// StartSettling begins the loops that take claims to SQL. They should outlast the timers, since a
// due time that has been claimed is run.
func (f *Firer) StartSettling(loops *loop.Group) { loops.Start(f.placeBids, f.admit, f.completeClaims) }

// StartTimers declares the system jobs, sets a timer for each enabled job, and keeps the timers up
// to date until the group is stopped.
func (f *Firer) StartTimers(loops *loop.Group) error {
	ctx := loops.Context()
	held, err := timers.New(f.clock, f.claim)
	if err != nil {
		return err
	}
	f.timers.Store(held)
	loops.Start(func(ctx context.Context) {
		<-ctx.Done()
		f.Cluster.Report("stopping timers", held.Stop())
	})
	if err := f.Declare(ctx, slices.Sorted(maps.Keys(f.Catalog.Declared))); err != nil {
		return err
	}
	if err := f.follower.readChanges(ctx); err != nil {
		return err
	}
	loops.Start(f.follower.run, f.rescueOverdue)
	return nil
}

// Idle reports whether every claim that can be settled has been.
func (f *Firer) Idle() bool { return f.intake.idle() }

// Hurried reports whether a burst of due times is waiting to be settled.
func (f *Firer) Hurried() bool { return f.intake.backlog() >= store.BatchSize/2 }

// Refuses reports whether this node's settings rule a job out, as it is stored now.
func (f *Firer) Refuses(id store.ID) bool { return f.follower.refuses(id) }

// Finished takes an execution whose outcome is stored. Its claim is complete, and the job's next due
// time need wait for it no longer.
func (f *Firer) Finished(work *store.Work) {
	if !work.Manual && work.BacklogID == 0 {
		f.completed.Push(coord.Claim{JobID: work.JobID, Due: work.Execution.ScheduledAt})
	}
	f.intake.unpark(work.JobID)
}

// Unpark looks again at a due time that waits behind an execution, which may have finished.
func (f *Firer) Unpark(jobID store.ID) { f.intake.unpark(jobID) }

// NextDuesSet sets the timers of fixed delays whose executions have finished on this node.
func (f *Firer) NextDuesSet(marks []store.Mark) {
	for _, mark := range marks {
		f.fireOnceAt(timers.Target{JobID: mark.JobID, Need: mark.Need, Sole: true}, mark.NextDueAt)
	}
}

func (f *Firer) fireOnceAt(target timers.Target, due int64) {
	if held := f.timers.Load(); held != nil && due != store.Never && !f.Cluster.Leaving() {
		f.Cluster.Report("setting a timer", held.SetOnce(target, due))
	}
}

// claiming reports whether the node takes new due times.
func (f *Firer) claiming() bool { return f.Cluster.TakesWork() && f.Cluster.ClocksAgree() }
