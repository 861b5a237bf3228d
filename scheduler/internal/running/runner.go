// Package running runs attempts on this node. It takes ready executions from the queue, calls their
// handlers, and stores how each attempt ended. A node holds an execution for one attempt at a time:
// one that has to wait, for a slot or for a retry, goes back to the queue in SQL.
package running

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/belfry/belfry/internal/base/seal"
	"github.com/belfry/belfry/scheduler/internal/catalog"
	"github.com/belfry/belfry/scheduler/internal/cluster"
	"github.com/belfry/belfry/scheduler/internal/coord"
	"github.com/belfry/belfry/scheduler/internal/loop"
	"github.com/belfry/belfry/scheduler/internal/meter"
	"github.com/belfry/belfry/scheduler/internal/queue"
	"github.com/belfry/belfry/scheduler/internal/runlog"
	"github.com/belfry/belfry/scheduler/internal/spans"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// Config is what a Runner works with.
type Config struct {
	Cluster     *cluster.Membership
	Catalog     *catalog.Catalog
	Queue       *queue.Queue
	Logs        *runlog.Writer
	Meter       *meter.Meter
	Tracer      *spans.Tracer
	Log         *slog.Logger
	Concurrency int
	Lease       time.Duration
	Sealer      *seal.Sealer
	// PagesStore is for work that must not take the connections that are kept for the engine.
	PagesStore *store.Store
}

// Firer is what the runner tells, and asks, the part that settles due times.
type Firer interface {
	// Finished takes each execution whose outcome this node has stored.
	Finished(*store.Work)
	// Unpark takes the job of a part that has ended, and with it perhaps the execution.
	Unpark(jobID store.ID)
	// NextDuesSet takes the fixed delays that those outcomes have given a next due time.
	NextDuesSet([]store.Mark)
	// Hurried reports whether a burst of due times is waiting to start.
	Hurried() bool
	// Refuses reports whether this node's settings rule a job out, as it is stored now.
	Refuses(jobID store.ID) bool
}

// Runner is the attempts of one node.
type Runner struct {
	Config
	Firer Firer // It is set before Start, since the firer needs the runner too.
	Desk  *Desk

	heldIdle    atomic.Int64
	launching   atomic.Int64 // How many slots are held for transactions that have not committed yet.
	clock       *coord.Clock
	attempts    attempts
	endings     *loop.Inbox[*write]
	splits      *loop.Inbox[*write]
	partEndings *loop.Inbox[*write]
	taskEndings *loop.Inbox[*write]
	stepsLeft   loop.Signal
	// handlersWithWaitingTasks is as the taker last saw it, and is nil until it has looked.
	handlersWithWaitingTasks atomic.Pointer[map[string]bool]
	// sharedReadings has, by sharedReading, the function that gives a step's inheritance to its parts.
	sharedReadings sync.Map
	// requestLookups is served only while tracing is on.
	requestLookups *loop.Batcher[*requestLookup]
	// life ends when the node exits. Until then an attempt waits for its ending to be stored.
	life context.Context
}

// New returns a runner with no attempts.
func New(cfg Config) *Runner {
	r := &Runner{
		Config: cfg, clock: cfg.Cluster.Clock, endings: loop.NewInbox[*write](), stepsLeft: loop.NewSignal(),
		splits: loop.NewInbox[*write](), partEndings: loop.NewInbox[*write](), taskEndings: loop.NewInbox[*write](),
		attempts: attempts{
			limit: cfg.Concurrency, byID: map[store.ID]*attempt{}, runningByJob: map[store.ID]int{}, runningByNeed: map[string]int{},
			tasksByHandler: map[string]int{},
		},
	}
	r.Desk = newDesk(r)
	r.requestLookups = loop.NewBatcher(store.BatchSize, r.readRequests)
	return r
}

// Start begins the runner's loops. They go on through the grace time, until the group is stopped.
func (r *Runner) Start(life *loop.Group) {
	r.life = life.Context()
	if r.Tracer != nil {
		life.Start(r.requestLookups.Run)
	}
	r.Desk.start(life)
	life.Start(r.Logs.Run, r.record, r.recordSplits, r.recordParts, r.recordTasks, r.takeFromQueue, r.admitArrivals, r.followHolds, r.continueRunsWhenWoken)
}

// Running counts the handlers that are running.
func (r *Runner) Running() int { return r.attempts.running() }

// Waiting counts the manual runs that were given to this node, and wait for a slot.
func (r *Runner) Waiting() int { return int(r.heldIdle.Load()) }

// Unfinished counts the attempts whose ending is not stored yet, running or not.
func (r *Runner) Unfinished() int { return r.attempts.count() }

// OpenSlots is how many more attempts could start now, whatever their jobs.
func (r *Runner) OpenSlots() int { return r.attempts.free() - r.attempts.reserved() }

// SlotsBesideLaunches is OpenSlots as it would be if the transactions that are under way had taken none.
func (r *Runner) SlotsBesideLaunches() int { return r.OpenSlots() + int(r.launching.Load()) }

// Full reports whether no attempt can start.
func (r *Runner) Full() bool { return r.attempts.free() == 0 }

// CancelAll ends the context of every handler, and returns how many there were.
func (r *Runner) CancelAll(cause error) int {
	started := r.attempts.started()
	for _, a := range started {
		a.cancel(cause)
	}
	return len(started)
}

// LongestGrace is the most time that any running command has been promised to stop in.
func (r *Runner) LongestGrace() (longest time.Duration) {
	for _, a := range r.attempts.started() {
		longest = max(longest, a.process.Grace())
	}
	return longest
}

// Times tells when this node called an execution's handler and when that returned. Either is 0 if it
// has not happened yet, and here is false if the execution is not on this node.
func (r *Runner) Times(id store.ID) (calledAt, returnedAt int64, here bool) {
	a := r.attempts.find(id)
	if a == nil {
		return 0, 0, false
	}
	return a.calledAt.Load(), a.returnedAt.Load(), true
}

// Launch gathers the attempts that one transaction begins. Each has its slot from the moment it is
// added, and its handler is called only after the transaction has committed.
type Launch struct {
	runner *Runner
	added  []*attempt
}

// NewLaunch returns an empty launch. The caller ends it with Start or Abandon.
func (r *Runner) NewLaunch() *Launch { return &Launch{runner: r} }

// TryBegin begins an execution's next attempt on this node, if the gate admits it and there is a slot.
func (l *Launch) TryBegin(gate *queue.Gate, work *store.Work) bool {
	if !gate.Admits(work) {
		return false
	}
	if l.runner.isForWorkers(work.Line) {
		// An execution that fans out calls no handler, so the node works out its parts.
		if rules, err := l.runner.Catalog.Rules(work.Policy); err != nil || rules.FanOut.IsZero() {
			return err == nil && l.tryBeginForWorker(gate, work, rules)
		}
	}
	r, a := l.runner, newAttempt(work)
	if !r.attempts.add(a) {
		return false
	}
	gate.Begin(work, r.Cluster.ID, r.Cluster.Name())
	a.hold = work.Hold()
	r.launching.Add(1)
	l.added = append(l.added, a)
	return true
}

// Start calls the handlers.
func (l *Launch) Start() {
	for _, a := range l.added {
		a.started.Store(true)
		if a.poll != nil {
			l.runner.Desk.polls.keep(a.poll, a)
		} else {
			l.runner.launching.Add(-1)
			go l.runner.run(a)
		}
	}
	l.added = nil
}

// Abandon gives the slots back, after a transaction that failed or is about to be run again. Its
// commit may have gone through with only the reply lost, so the node's holds are looked at soon.
// After Start it does nothing.
func (l *Launch) Abandon() {
	for _, a := range l.added {
		l.runner.freeSlot(a)
		l.runner.attempts.remove(a)
		if a.poll != nil {
			l.runner.Desk.polls.keep(a.poll, nil)
		} else {
			l.runner.launching.Add(-1)
		}
	}
	if len(l.added) > 0 {
		l.runner.Cluster.Notices.Holds.Raise()
	}
	l.added = nil
}

func (r *Runner) freeSlot(a *attempt) {
	if a.poll == nil && r.attempts.freeSlot(a) {
		r.wakeForSlot()
	}
}

func (r *Runner) wakeForSlot() {
	r.Cluster.Notices.Queue.Raise()
	if r.attempts.manualRunWaits.Swap(false) {
		r.Cluster.Notices.Holds.Raise()
	}
}
