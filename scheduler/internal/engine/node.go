package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jonboulle/clockwork"
	"golang.org/x/sync/semaphore"

	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/scheduler/internal/catalog"
	"github.com/belfry/belfry/scheduler/internal/coord"
	"github.com/belfry/belfry/scheduler/internal/loop"
	"github.com/belfry/belfry/scheduler/internal/meter"
	"github.com/belfry/belfry/scheduler/internal/registry"
	"github.com/belfry/belfry/scheduler/internal/runlog"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/timers"
)

// The topics of notices. Each only tells nodes to look in SQL sooner than they would have.
const (
	TopicJobs  = "jobs"  // A job has changed.
	TopicWork  = "work"  // An execution was assigned, freed or cancelled.
	TopicNodes = "nodes" // A node has joined, left or been drained.
	TopicLogs  = "logs"  // The executions named, with commas between, have new lines or have moved on.
)

// Config has no defaults: package scheduler fills them in.
type Config struct {
	Name, Version           string
	Lease, Window, Grace    time.Duration
	Concurrency, ManualRuns int
	ReadOnly                bool
	Log                     *slog.Logger
	Clock                   clockwork.Clock

	Registry *registry.Registry
	Handlers string // JSON that describes the registry's handlers to other nodes.
	// Declared holds this code's system jobs by their needs, and Declare makes some the stored ones.
	Declared map[string]*catalog.Declared
	Declare  func(ctx context.Context, needs []string) error
	// Chores are further housekeeping for the leader, by name.
	Chores map[string]func(context.Context) error
}

// Node is this process. One that never runs can still read the cluster and close schedules.
type Node struct {
	Config
	ID    string
	Store *store.Store
	Time  *coord.Clock
	Coord *coord.Client
	IDs   store.IDs
	Meter *meter.Meter

	stores    *stores.Stores
	abilities map[string]string
	needs     []string
	startedAt atomic.Int64
	ready     chan struct{}
	staying   context.Context // Ends when the node begins to leave.
	leave     context.CancelFunc

	sql, redis *link
	lease      lease
	troubles   troubles
	roll       atomic.Pointer[coord.Roll]
	rivals     atomic.Pointer[rivals]
	drained    atomic.Bool

	catalog   jobCache
	Schedules catalog.Schedules
	timers    *timers.Timers
	bids      *loop.Inbox[bid]
	intake    *intake
	writes    *loop.Inbox[*write]
	logs      *runlog.Writer
	overruns  *loop.Inbox[store.Incident]
	completed *loop.Inbox[coord.Claim]
	moved     *loop.Inbox[store.ID] // Executions whose readers are to be woken.

	slots      *semaphore.Weighted
	running    atomic.Int64
	carried    carried
	lastPolicy atomic.Pointer[readPolicy]

	jobsChanged, workChanged, nodesChanged loop.Signal
}

// New returns a node with a new identity, whatever its name.
func New(st *stores.Stores, cfg Config) *Node {
	n := &Node{
		Config: cfg, ID: rand.Text(), Store: store.New(st), Time: coord.NewClock(cfg.Clock), stores: st,
		abilities: map[string]string{}, ready: make(chan struct{}), moved: loop.NewInbox[store.ID](),
		bids: loop.NewInbox[bid](), intake: newIntake(), writes: loop.NewInbox[*write](),
		completed: loop.NewInbox[coord.Claim](), slots: semaphore.NewWeighted(int64(cfg.Concurrency)),
		jobsChanged: loop.NewSignal(), workChanged: loop.NewSignal(), nodesChanged: loop.NewSignal(),
	}
	n.Meter, n.overruns = meter.New(cfg.Registry.Handlers()), loop.NewInbox[store.Incident]()
	n.logs = runlog.NewWriter(runlog.WriterConfig{Clock: clockwork.NewRealClock(), Log: cfg.Log, Transact: n.transact, Stored: n.moved.Push})
	n.Store.Stored = n.Meter.Settled
	n.staying, n.leave = context.WithCancel(context.Background())
	n.Coord = coord.New(st, n.Time, n.ID)
	n.sql, n.redis = newLink(store.DatabaseDown), newLink(store.RedisDown)
	n.roll.Store(&coord.Roll{})
	n.rivals.Store(&rivals{})
	if !cfg.ReadOnly {
		for _, handler := range cfg.Registry.Handlers() {
			for _, key := range append([]string{handler.Key}, handler.Formerly...) {
				n.abilities[key] = ""
			}
		}
		for need, declared := range cfg.Declared {
			n.abilities[need] = declared.Digest
		}
	}
	n.needs = slices.Sorted(maps.Keys(n.abilities))
	return n
}

// Ready is closed once the node has joined and holds its timers.
func (n *Node) Ready() <-chan struct{} { return n.ready }

// Run joins the cluster, works until ctx ends, and leaves in good order.
func (n *Node) Run(ctx context.Context) error {
	// Heartbeats and writes outlive ctx: work goes on through the grace time.
	life := newLoops(context.WithoutCancel(ctx))
	defer life.stop()
	for topic, signal := range n.signals() {
		defer n.stores.Notices.Subscribe(topic, func(string) { signal.Raise() })()
	}
	if err := n.join(ctx); err != nil {
		return err
	}
	life.start(n.beatRedis, n.beatSQL, n.watchForPauses)
	var err error
	if n.ReadOnly {
		close(n.ready)
		<-ctx.Done()
		n.leave()
	} else {
		life.start(n.record, n.logs.Run, n.wakeReaders, n.completeClaims, n.placeBids, n.storeOverruns)
		err = n.work(ctx, life.ctx)
	}
	life.stop()
	n.depart(context.WithoutCancel(ctx))
	return err
}

func (n *Node) work(ctx, life context.Context) error {
	var err error
	if n.timers, err = timers.New(n.Time, n.claim); err != nil {
		return err
	}
	stopTimers := sync.OnceFunc(func() { n.report("stopping timers", n.timers.Stop()) })
	defer stopTimers()
	if err := n.Declare(ctx, slices.Sorted(maps.Keys(n.Declared))); err != nil {
		return ignoreIfEnded(ctx, err)
	}
	admitting, firing := newLoops(life), newLoops(ctx)
	admitting.start(func(ctx context.Context) { n.admit(ctx, life) })
	if err = n.syncJobs(ctx); err == nil {
		firing.start(n.followJobs, n.rescueOverdue, n.keepHouse)
		close(n.ready)
		n.nodesChanged.Raise()
		<-ctx.Done()
	}

	n.leave()
	n.nodesChanged.Raise()
	firing.stop()
	stopTimers()
	n.drain(admitting)
	return ignoreIfEnded(ctx, err)
}

func ignoreIfEnded(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// Notify tells every node, and this one even if Redis is down, to look at SQL.
func (n *Node) Notify(ctx context.Context, topic string) {
	n.signals()[topic].Raise()
	if n.redis.isUp() {
		n.stores.Notices.Publish(ctx, topic, "")
	}
}

// report logs an error from background work. An outage is logged once, by its link, and not here.
func (n *Node) report(doing string, err error) {
	if err != nil && !errors.Is(err, context.Canceled) && n.sql.isUp() && n.redis.isUp() && !n.isLeaving() {
		n.Log.Warn(doing+" failed", "error", err)
	}
}

func (n *Node) isLeaving() bool { return n.staying.Err() != nil }

func (n *Node) signals() map[string]loop.Signal {
	return map[string]loop.Signal{TopicJobs: n.jobsChanged, TopicWork: n.workChanged, TopicNodes: n.nodesChanged}
}

// Serving reports whether the node is ready and not leaving.
func (n *Node) Serving() bool {
	select {
	case <-n.ready:
		return !n.isLeaving()
	default:
		return false
	}
}

// Joined reports whether Run has begun, and so keeps the clock set.
func (n *Node) Joined() bool { return n.startedAt.Load() != 0 }

// Drained reports whether the node has been told to take no new work.
func (n *Node) Drained() bool { return n.drained.Load() }
