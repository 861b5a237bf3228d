package running

import (
	"container/list"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/protocol"
	"github.com/belfry/belfry/scheduler/internal/loop"
	"github.com/belfry/belfry/scheduler/internal/queue"
	"github.com/belfry/belfry/scheduler/internal/roster"
	"github.com/belfry/belfry/scheduler/internal/store"
)

const (
	// fullPause is how soon the poll of a full worker looks whether another node has had a finish from it.
	fullPause    = 250 * time.Millisecond
	drainedPause = time.Second
	// suspectLosses is how often an execution must have been lost to go to a worker only one at a time.
	suspectLosses = queue.LossLimit - 1
)

// poll is a worker's wait for work. The mutex of waitingPolls guards all but its worker.
type poll struct {
	worker roster.Worker
	wake   loop.Signal

	room         int
	taskRoom     int // How much of the room tasks may take.
	takesSuspect bool
	turn         int64 // Of two polls, the one with the lower turn has gone longer without work.
	place        *list.Element
	promised     int // Attempts whose transactions are under way.
	given        []*attempt
}

// waitingPolls are the polls at this node that have room for more attempts. Waiting costs them nothing.
type waitingPolls struct {
	mu     sync.Mutex
	byKind map[string]*pollsOfKind
	turns  int64
	// full has, by worker, what wakes a poll that waits for the worker to finish something.
	full sync.Map
}

type pollsOfKind struct {
	kind     *roster.Kind
	polls    list.List
	room     int
	taskRoom int
}

// demand is what an attempt asks of a poll.
type demand struct {
	pin     string // The worker that it must go to, or empty for any.
	suspect bool
	isTask  bool
}

func (p *poll) meets(d demand) bool {
	return p.room > 0 && (p.taskRoom > 0 || !d.isTask) && (d.pin == "" || d.pin == p.worker.ID) && (p.takesSuspect || !d.suspect)
}

func (w *waitingPolls) add(p *poll) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byKind == nil {
		w.byKind = map[string]*pollsOfKind{}
	}
	kind := p.worker.Kind
	if w.byKind[kind.ID] == nil {
		w.byKind[kind.ID] = &pollsOfKind{kind: kind}
	}
	w.turns++
	p.turn, p.place = w.turns, w.byKind[kind.ID].polls.PushBack(p)
	w.byKind[kind.ID].room += p.room
	w.byKind[kind.ID].taskRoom += p.taskRoom
}

// withdraw ends a poll's wait. It returns what the poll was given, once no promise to it is left open.
func (w *waitingPolls) withdraw(p *poll) []*attempt {
	w.mu.Lock()
	defer w.mu.Unlock()
	same := w.byKind[p.worker.Kind.ID]
	same.polls.Remove(p.place)
	same.room -= p.room
	same.taskRoom -= p.taskRoom
	p.place = nil
	if same.polls.Len() == 0 {
		delete(w.byKind, same.kind.ID)
	}
	for p.promised > 0 {
		w.mu.Unlock()
		<-p.wake
		w.mu.Lock()
	}
	return p.given
}

// room is how many attempts the polls could take, of a line or else of any.
func (w *waitingPolls) room(line *store.Line) (room int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, same := range w.byKind {
		switch {
		case line != nil && same.kind.Handlers[line.Ability()] == nil:
		case line != nil && line.HasTasks():
			room += same.taskRoom
		case line == nil || line.Pin() == "":
			room += same.room
		default:
			if p := same.first(demand{pin: line.Pin()}); p != nil {
				room += p.room
			}
		}
	}
	return room
}

func (k *pollsOfKind) first(d demand) *poll {
	for place := k.polls.Front(); place != nil && k.room > 0; place = place.Next() {
		if p := place.Value.(*poll); p.meets(d) {
			return p
		}
	}
	return nil
}

// promise keeps room for an attempt in the suitable poll that has gone longest without one. It is nil if there is none.
func (w *waitingPolls) promise(d demand, suits func(*roster.Kind) bool) (chosen *poll) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, same := range w.byKind {
		if !suits(same.kind) {
			continue
		}
		if p := same.first(d); p != nil && (chosen == nil || p.turn < chosen.turn) {
			chosen = p
		}
	}
	if chosen == nil {
		return nil
	}
	same := w.byKind[chosen.worker.Kind.ID]
	w.turns++
	chosen.turn, chosen.takesSuspect = w.turns, chosen.takesSuspect && !d.suspect
	chosen.promised++
	chosen.room--
	same.room--
	if d.isTask || chosen.taskRoom > chosen.room {
		chosen.taskRoom--
		same.taskRoom--
	}
	same.polls.MoveToBack(chosen.place)
	return chosen
}

// keep gives a poll the attempt that it was promised. Given nil, it frees the room instead.
func (w *waitingPolls) keep(p *poll, a *attempt) {
	w.mu.Lock()
	defer w.mu.Unlock()
	p.promised--
	if a != nil {
		p.given = append(p.given, a)
	}
	if p.promised == 0 {
		p.wake.Raise() // Even with nothing given it starts afresh, and so gets its room back.
	}
}

// tryPromise finds a poll for an execution of a workers' handler.
func (d *Desk) tryPromise(work *store.Work, rules store.Rules) *poll {
	key := work.Ability()
	versions := d.Catalog.Workers.View().VersionsServing(key, rules.Labels)
	if len(versions) > 1 {
		versions = slices.DeleteFunc(versions, func(version *roster.Version) bool { return !d.Catalog.Accepts(version, work) })
	} else {
		versions = nil
	}
	asked := demand{pin: work.Pin(), suspect: work.Losses >= suspectLosses, isTask: work.HasTasks()}
	// If no version accepts the params, any worker will do: the attempt fails, and says why.
	return d.polls.promise(asked, func(kind *roster.Kind) bool {
		version := kind.Handlers[key]
		return version != nil && rules.Labels.MetBy(kind.Labels) &&
			(len(versions) == 0 || slices.ContainsFunc(versions, func(v *roster.Version) bool { return v.Digest == version.Digest }))
	})
}

// standing is how a worker stands in SQL just now.
type standing struct {
	store.WorkerState
	load  store.WorkerLoad
	found bool
}

func (d *Desk) readStandings(ctx context.Context, standings []*standing) error {
	ids := make([]string, len(standings))
	for i, s := range standings {
		ids[i] = s.ID
	}
	return d.Cluster.CallSQL(ctx, func(ctx context.Context) error {
		session := d.Cluster.Store.Session(ctx)
		states, err := session.WorkerStates(ids...)
		if err != nil {
			return err
		}
		loads, err := session.WorkerLoads(ids, suspectLosses)
		for i, s := range standings {
			if state, found := states[ids[i]]; found {
				*s = standing{WorkerState: state, load: loads[ids[i]], found: true}
			}
		}
		return err
	})
}

// Poll waits until there are attempts for a worker, or the time is up. Before any is given, and with it
// perhaps a secret, stillAllowed is asked about the worker's token.
func (d *Desk) Poll(ctx context.Context, worker roster.Worker, most int, wait time.Duration, stillAllowed func() error) ([]protocol.Assignment, error) {
	if d.Cluster.Leaving() || d.Cluster.Drained() {
		return nil, problem.New(problem.Unavailable, "this node is drained or shutting down, and gives out no work: try another")
	}
	d.notePolling(worker.ID, 1)
	defer d.notePolling(worker.ID, -1)
	// Even a poll that does not want to wait must give the taker time for one look.
	const leastWait = 200 * time.Millisecond
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	defer d.clock.AfterFunc(max(wait, leastWait), stop).Stop()
	for waiting.Err() == nil && !d.Cluster.Leaving() && !d.Cluster.Drained() {
		now := &standing{WorkerState: store.WorkerState{ID: worker.ID}}
		if err := d.standings.Do(now); err != nil {
			return nil, err
		}
		p := &poll{worker: worker, wake: loop.NewSignal(), room: min(most, worker.Concurrency-now.load.Attempts), takesSuspect: now.load.Suspects == 0}
		p.taskRoom = max(min(p.room, d.mostTasksOf(worker)-now.load.Tasks), 0)
		switch {
		case !now.found || now.Stopped:
			return nil, errNoSuchWorker
		case now.Drained || most == 0:
			loop.Pause(waiting, d.clock, drainedPause, nil)
		case p.room < 1:
			d.polls.full.Store(worker.ID, p.wake)
			loop.Pause(waiting, d.clock, fullPause, p.wake)
			d.polls.full.CompareAndDelete(worker.ID, p.wake)
		default:
			assignments, err := d.pass(ctx, worker, d.awaitAttempts(waiting, p), stillAllowed)
			if err != nil || len(assignments) > 0 {
				return assignments, err
			}
		}
	}
	return nil, nil
}

func (d *Desk) awaitAttempts(ctx context.Context, p *poll) []*attempt {
	if p.taskRoom == 0 { // Its room is worked out afresh once the worker may have finished a task.
		d.polls.full.Store(p.worker.ID, p.wake)
		defer d.polls.full.CompareAndDelete(p.worker.ID, p.wake)
		defer d.clock.AfterFunc(fullPause, p.wake.Raise).Stop()
	}
	d.polls.add(p)
	if !d.hasNoWork.Load() {
		d.Cluster.Notices.Queue.Raise()
	}
	select {
	case <-p.wake:
	case <-ctx.Done():
	case <-d.closing:
	}
	return d.polls.withdraw(p)
}
