package running

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/loop"
	"github.com/belfry/belfry/scheduler/internal/roster"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// Desk is where a node serves workers.
//
// The node takes an execution as it takes its own, through the same gate, for a poll that is waiting
// (desk_polls.go). It prepares the attempt, and then passes its hold on to the worker (desk_passing.go).
// From then on all that is known of the attempt is in SQL, so any node can take its heartbeats
// (desk_heartbeat.go) and its finish (desk_finish.go), and the leader ends it if its lease runs out (desk_lapses.go).
type Desk struct {
	*Runner
	polls waitingPolls

	syncs     *loop.Batcher[struct{}]
	standings *loop.Batcher[*standing]
	passings  *loop.Batcher[*passing]
	renewals  *loop.Batcher[*renewal]
	lookups   *loop.Batcher[*lookup]
	finished  *loop.Inbox[store.AttemptKey]
	// endings keeps two endings of one attempt out of one batch.
	endings    singleflight.Group
	logWriters chan struct{}

	// hasNoWork is set while the taker's last look found nothing for workers, so a new poll need not wake it.
	hasNoWork atomic.Bool

	open    atomic.Bool
	closing chan struct{}

	mu       sync.Mutex
	heard    map[string]bool // The workers that have called since the last sync.
	heardAt  int64           // When that was.
	polling  map[string]int
	keptAt   time.Duration // When the workers in polls were last noted as alive. This and the next two are uptimes.
	syncedAt time.Duration
	// hearingSince is since when this node could have taken a worker's call, without a break.
	hearingSince time.Duration
}

// mostLogWriters is how many calls may be storing lines at once, so that floods leave connections for the rest.
const mostLogWriters = 4

func newDesk(r *Runner) *Desk {
	d := &Desk{
		Runner: r, finished: loop.NewInbox[store.AttemptKey](), logWriters: make(chan struct{}, mostLogWriters), closing: make(chan struct{}),
		heard: map[string]bool{}, polling: map[string]int{},
	}
	d.syncs = loop.NewBatcher(store.BatchSize*10, d.sync)
	d.standings = loop.NewBatcher(store.BatchSize, d.readStandings)
	d.passings = loop.NewBatcher(store.BatchSize, d.storePassings)
	d.renewals = loop.NewBatcher(store.BatchSize, d.storeRenewals)
	d.lookups = loop.NewBatcher(store.BatchSize, d.readLookups)
	return d
}

func (d *Desk) start(life *loop.Group) {
	d.hearingSince, d.syncedAt = d.clock.Uptime(), d.clock.Uptime()
	life.Start(d.syncs.Run, d.standings.Run, d.passings.Run, d.renewals.Run, d.lookups.Run, d.keepInSync, d.forgetFinished)
	d.open.Store(true)
}

// Close ends the waiting polls, so that their workers go to other nodes. Other calls are answered until the node exits.
func (d *Desk) Close() { close(d.closing) }

// Sync has the node read the workers afresh, and waits for that.
func (d *Desk) Sync() error {
	if !d.open.Load() {
		return problem.New(problem.Unavailable, "this node is still starting: try again in a moment")
	}
	return d.syncs.Do(struct{}{})
}

func (d *Desk) syncInterval() time.Duration { return min(d.Lease/4, time.Second) }

func (d *Desk) keepInSync(ctx context.Context) {
	for going := true; going; going = loop.Pause(ctx, d.clock, d.syncInterval(), d.Cluster.Notices.Workers.Signal) {
		if err := d.syncs.Do(struct{}{}); ctx.Err() == nil && d.Cluster.ReachesSQL() {
			d.Cluster.Report("reading the workers", err)
		}
	}
}

// sync stores which workers this node has heard, and reads what all the nodes have.
func (d *Desk) sync(ctx context.Context, _ []struct{}) error {
	before := d.Catalog.Workers.View()
	err := d.Cluster.CallSQL(ctx, func(ctx context.Context) error {
		session := d.Cluster.Store.Session(ctx)
		if err := d.keepAlive(session); err != nil {
			return err
		}
		return d.Catalog.Workers.Refresh(session, d.clock.Millis())
	})
	if err != nil {
		return err
	}
	d.noteHearing()
	if !maps.Equal(before.Handlers, d.Catalog.Workers.View().Handlers) {
		d.Cluster.Notices.Jobs.Raise() // Their jobs need timers.
	}
	return nil
}

func (d *Desk) keepAlive(session *store.Session) error {
	now := d.clock.Millis()
	d.mu.Lock()
	heard, heardAt := slices.Collect(maps.Keys(d.heard)), d.heardAt
	clear(d.heard)
	d.heardAt = now
	var polling []string
	if d.clock.Uptime()-d.keptAt >= d.Lease/5 {
		polling, d.keptAt = slices.Collect(maps.Keys(d.polling)), d.clock.Uptime()
	}
	d.mu.Unlock()
	if err := session.KeepWorkersAlive(heard, heardAt, now, now+d.Lease.Milliseconds()); err != nil {
		return err
	}
	return session.KeepWorkersAlive(polling, 0, now, now+d.Lease.Milliseconds())
}

// longestGap is the most time between two syncs of a node that has been neither frozen nor cut off.
func (d *Desk) longestGap() time.Duration { return d.syncInterval() + max(d.Lease/5, time.Second) }

func (d *Desk) noteHearing() {
	d.mu.Lock()
	defer d.mu.Unlock()
	now := d.clock.Uptime()
	if now-d.syncedAt > d.longestGap() || d.Cluster.Health().Stall != nil {
		d.hearingSince = now
	}
	d.syncedAt = now
}

func (d *Desk) noteDeaf() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.hearingSince = d.clock.Uptime()
}

// hasHeardForALease reports whether a worker's silence is its own. After an outage of every node, or
// of the database, workers have a whole lease to come back.
func (d *Desk) hasHeardForALease() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.syncedAt-d.hearingSince >= d.Lease && d.clock.Uptime()-d.syncedAt <= d.longestGap()
}

var errNoSuchWorker = problem.New(problem.NotFound, "this token has no such worker: register again")

// Recognize returns the worker that is calling, and notes that it has been heard. Another token's worker is not found.
func (d *Desk) Recognize(id string, tokenID int64) (roster.Worker, error) {
	worker, known := d.Catalog.Workers.View().Workers[id]
	if !known || !d.open.Load() {
		if err := d.Sync(); err != nil {
			return worker, err
		}
		worker, known = d.Catalog.Workers.View().Workers[id]
	}
	if !known || worker.TokenID != tokenID || worker.Stopped {
		return worker, errNoSuchWorker
	}
	d.mu.Lock()
	d.heard[id] = true
	d.mu.Unlock()
	if !worker.AliveAt(d.clock.Millis()) {
		if err := d.Sync(); err != nil {
			return worker, err
		}
		d.Cluster.Notices.Workers.SendSoon() // It is back.
	}
	return worker, nil
}

func (d *Desk) notePolling(id string, change int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.polling[id] += change
	if d.polling[id] == 0 {
		delete(d.polling, id)
	}
}
