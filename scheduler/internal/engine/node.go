package engine

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/belfry/belfry/internal/base/faultlog"
	"github.com/belfry/belfry/internal/base/label"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/scheduler/internal/catalog"
	"github.com/belfry/belfry/scheduler/internal/cluster"
	"github.com/belfry/belfry/scheduler/internal/coord"
	"github.com/belfry/belfry/scheduler/internal/deadline"
	"github.com/belfry/belfry/scheduler/internal/firing"
	"github.com/belfry/belfry/scheduler/internal/loop"
	"github.com/belfry/belfry/scheduler/internal/meter"
	"github.com/belfry/belfry/scheduler/internal/queue"
	"github.com/belfry/belfry/scheduler/internal/registry"
	"github.com/belfry/belfry/scheduler/internal/runlog"
	"github.com/belfry/belfry/scheduler/internal/running"
	"github.com/belfry/belfry/scheduler/internal/spans"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
)

// Config has no defaults: package scheduler fills them in.
type Config struct {
	Name, Version           string
	Lease, Window, Grace    time.Duration
	Concurrency, ManualRuns int
	ReadOnly                bool
	Labels                  label.Set
	Log                     *slog.Logger
	Clock                   clockwork.Clock
	Tracer                  *spans.Tracer

	Registry *registry.Registry
	KeyNeeds map[string]func(params.Values) bool
	Handlers string // JSON that describes the registry's handlers to other nodes.
	// Declared holds this code's system jobs by their needs, and Declare makes some the stored ones.
	Declared map[string]*catalog.Declared
	Declare  func(ctx context.Context, needs []string) error
}

// Node is the parts of this process. One that never runs can still look at the cluster and change jobs.
type Node struct {
	Cluster *cluster.Membership
	Catalog *catalog.Catalog
	Queue   *queue.Queue
	Firer   *firing.Firer
	Runner  *running.Runner
	Meter   *meter.Meter

	cfg    Config
	clock  *coord.Clock
	chores map[string]func(context.Context) error
	ready  chan struct{}
}

// New wires a node to the stores' connections that are kept for the engine.
func New(st *stores.Stores, cfg Config) *Node {
	n := &Node{cfg: cfg, clock: coord.NewClock(cfg.Clock), Meter: meter.New(cfg.Registry.Handlers()), ready: make(chan struct{})}
	n.Catalog = catalog.New(cfg.Registry, cfg.Declared, st.Sealer, cfg.ReadOnly)
	n.Catalog.KeyNeeds, n.Catalog.Labels = cfg.KeyNeeds, cfg.Labels
	n.Queue = queue.New(n.clock, n.Catalog)
	n.Cluster = cluster.New(st.ForEngine(), n.clock, cluster.Config{
		Name: cfg.Name, Version: cfg.Version, Lease: cfg.Lease, Window: cfg.Window, Concurrency: cfg.Concurrency, ManualRuns: cfg.ManualRuns,
		ReadOnly: cfg.ReadOnly, Abilities: n.Catalog.Abilities, Handlers: cfg.Handlers, Labels: cfg.Labels, Log: cfg.Log,
		Load:      func() (running, waiting int) { return n.Runner.Running(), n.Runner.Waiting() },
		LeaseLost: n.stopHandlers,
	})
	n.Queue.WakeTakers, n.Queue.WakeHolders = n.Cluster.Notices.Queue.SendSoon, n.Cluster.Notices.Holds.SendSoon
	n.Cluster.Store.Stored = n.Meter.Settled
	n.Runner = running.New(running.Config{
		Cluster: n.Cluster, Catalog: n.Catalog, Queue: n.Queue, Meter: n.Meter, Log: cfg.Log, Concurrency: cfg.Concurrency,
		Lease: cfg.Lease, Sealer: st.Sealer, PagesStore: store.New(st), Tracer: cfg.Tracer,
		Logs: runlog.NewWriter(runlog.WriterConfig{Clock: n.clock, Log: cfg.Log, Transact: n.Cluster.Transact, Stored: n.Cluster.Notices.Moved}),
	})
	n.Firer = firing.New(firing.Config{
		Cluster: n.Cluster, Catalog: n.Catalog, Queue: n.Queue, Runner: n.Runner, Window: cfg.Window, Log: cfg.Log, Declare: cfg.Declare,
	})
	n.Runner.Firer = n.Firer
	n.Queue.WakeRuns = n.Runner.WakeRuns
	n.chores = map[string]func(context.Context) error{
		"recording missed due times":  n.Firer.Sweep,
		"taking over from dead nodes": n.Runner.TakeOver,
		"starting steps":              n.Runner.ContinueRuns,
		"ending stranded parts":       n.Runner.EndStrandedParts,
		"resuming backlogs":           n.Firer.ResumeBacklogs,
		"taking over from workers":    n.Runner.Desk.TakeOver,
		"noting slow executions":      n.Runner.ReportSlow,
		"judging deadlines":           deadline.Judge{Cluster: n.Cluster, Catalog: n.Catalog}.Run,
	}
	return n
}

func (n *Node) stopHandlers() {
	if n.Runner.CancelAll(job.ErrLeaseLost) > 0 {
		n.cfg.Log.Error("the lease could not be renewed in either store, so running handlers are cancelled")
	}
}

// Ready is closed once the node has joined and holds its timers.
func (n *Node) Ready() <-chan struct{} { return n.ready }

// Run joins the cluster, works until ctx ends, and leaves in good order.
func (n *Node) Run(ctx context.Context) error {
	if err := n.Cluster.Join(ctx); err != nil {
		return fmt.Errorf("joining the cluster: %w", faultlog.Cause(err))
	}
	// Heartbeats and writes outlive ctx, since work goes on through the grace time.
	life := loop.NewGroup(context.WithoutCancel(ctx))
	life.Start(n.Cluster.Run)
	var err error
	if n.cfg.ReadOnly {
		n.serveUntil(ctx)
	} else {
		err = n.work(ctx, life)
	}
	left := n.Runner.Unfinished()
	life.Stop()
	if left > 0 {
		// The leases are left to lapse, since a job's lock must outlast a handler that is still running.
		n.cfg.Log.Warn("leaving executions that could not be handed over: another node takes them when the lease ends", "executions", left)
	} else {
		n.Cluster.Depart(context.WithoutCancel(ctx))
	}
	if ctx.Err() != nil {
		n.Cluster.Report("starting", err) // The node was asked to stop before it was ready.
		return nil
	}
	return err
}

func (n *Node) serveUntil(ctx context.Context) {
	n.Cluster.BeginServing()
	close(n.ready)
	<-ctx.Done()
	n.Cluster.BeginLeaving()
}

func (n *Node) work(ctx context.Context, life *loop.Group) error {
	n.Runner.Start(life)
	settling, timers := loop.NewGroup(life.Context()), loop.NewGroup(ctx)
	n.Firer.StartSettling(settling)
	err := n.Firer.StartTimers(timers)
	if err == nil {
		timers.Start(n.lead)
		n.serveUntil(ctx)
	}
	n.Cluster.BeginLeaving()
	n.Runner.Desk.Close()
	n.Cluster.Notices.Holds.Raise() // Manual runs that have not begun go to the other nodes.
	timers.Stop()

	n.waitUntil(n.cfg.Grace, func() bool { return n.Firer.Idle() && n.Runner.Unfinished() == 0 })
	settling.Stop()
	n.waitUntil(max(handOverTime, n.Runner.LongestGrace()+time.Second), func() bool { return n.Runner.CancelAll(job.ErrShutdown) == 0 && n.Runner.Unfinished() == 0 })
	return err
}

// handOverTime is how long cancelled handlers get to return, and their endings to be stored.
const handOverTime = 3 * time.Second

func (n *Node) waitUntil(longest time.Duration, done func() bool) {
	deadline := n.clock.After(longest)
	for !done() {
		select {
		case <-deadline:
			return
		case <-n.clock.After(10 * time.Millisecond):
		}
	}
}
