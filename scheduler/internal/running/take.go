package running

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/belfry/belfry/scheduler/internal/loop"
	"github.com/belfry/belfry/scheduler/internal/queue"
	"github.com/belfry/belfry/scheduler/internal/store"
)

const (
	// pollInterval is how soon ready work or a cancel is seen when its notice is lost.
	pollInterval = 500 * time.Millisecond
	// restFactor is how many times as long as a fruitless reading of a line took, the line is then left alone.
	restFactor = 20
	// longestReading is when the taker goes back to the front of a line that never runs out.
	longestReading = time.Minute
	// strandedAfter is how long ready work waits for another node before one that must fail it takes it.
	strandedAfter = 10 * time.Second
)

// taker takes ready executions from the queue, as many as the node has slots for.
type taker struct {
	*Runner
	readings map[store.Line]*reading
	turn     int // Moves the first choice among the lines round, for when there are fewer slots than lines.

	fronts       map[store.Line]int64 // As they were last read.
	courtesies   map[store.Line]*courtesy
	othersNeeds  map[string]bool // The abilities of the other nodes that take work.
	othersReadAt time.Duration
	tasks        taskLines
	taskTurns    taskTurns
}

// reading is the taker's way through one line. It passes over the executions that another node is
// taking, or that this one may not start, so that the rest of the line moves. Its times are uptimes.
type reading struct {
	after     store.Place
	beganAt   time.Duration
	fruitless time.Duration // How long was spent on pages of which this node could start nothing.
	restUntil time.Duration
	// passedRefused is set once it has passed an execution that this node may not start.
	passedRefused bool
}

// advance takes what became of a page, and reports whether the line has more to read now.
func (r *reading) advance(page []store.Place, wasFull bool, result takings, took, now time.Duration) (more bool) {
	passed := slices.DeleteFunc(slices.Clone(page), func(p store.Place) bool { return result.left[p.QueueKey] })
	refusedSome := slices.ContainsFunc(page, func(p store.Place) bool { return result.refused[p.QueueKey] })
	tookSome := len(passed) < len(page)
	// To lose a page to another node is no reason to rest, since it shows that the line is moving.
	if refusedSome && !tookSome {
		r.fruitless += took
	}
	if !wasFull || now-r.beganAt > longestReading {
		*r = reading{beganAt: now, restUntil: now + restFactor*r.fruitless}
		return tookSome
	}
	r.passedRefused = r.passedRefused || refusedSome
	switch {
	case tookSome && !r.passedRefused:
		r.after = store.Place{} // The other node may not have had room for all that it locked.
	case len(passed) > 0:
		r.after = page[len(page)-1]
	}
	return true
}

func (r *Runner) takeFromQueue(ctx context.Context) {
	t := &taker{Runner: r, readings: map[store.Line]*reading{}, courtesies: map[store.Line]*courtesy{}}
	for wait := time.Duration(0); loop.Pause(ctx, r.clock, wait, r.Cluster.Notices.Queue.Signal); {
		wait = pollInterval
		r.Desk.hasNoWork.Store(false)
		if !r.Cluster.TakesWork() || !r.Cluster.HoldsLease() || r.attempts.freeOrWait()+r.Desk.polls.room(nil) == 0 {
			continue
		}
		err := r.Cluster.CallSQL(ctx, func(ctx context.Context) (err error) {
			wait, err = t.takeSome(ctx)
			return err
		})
		if err != nil {
			r.Cluster.Report(taking, err)
			loop.Pause(ctx, r.clock, loop.RetryPause, nil)
		}
	}
}

const taking = "taking work from the queue"

// takeSome starts one batch, and returns how long to wait before looking again.
func (t *taker) takeSome(ctx context.Context) (time.Duration, error) {
	session := t.Cluster.Store.Session(ctx)
	fronts, untilThaw, err := t.unfrozenFronts(session)
	if err != nil {
		return 0, err
	}
	if err := t.readTaskFronts(session); err != nil {
		return 0, err
	}
	maps.Copy(fronts, t.tasks.fronts)
	t.fronts = fronts
	t.Desk.hasNoWork.Store(!slices.ContainsFunc(slices.Collect(maps.Keys(fronts)), t.isForWorkers))
	wait, err := t.takeFromLines(ctx, session, fronts)
	if err != nil {
		return 0, err
	}
	poolWait, err := t.takeFromPools(ctx, session, fronts)
	return min(wait, poolWait, untilThaw), err
}

// takeFromLines takes from the lines that have no pool.
func (t *taker) takeFromLines(ctx context.Context, session *store.Session, fronts map[store.Line]int64) (_ time.Duration, err error) {
	startedAt := t.clock.Uptime()
	lines, wait := t.readyLines(fronts)
	var keys []store.QueueKey
	pages, shares := map[store.Line][]store.Place{}, map[store.Line]int{}
	slots := min(t.attempts.free()+t.Desk.polls.room(nil), store.BatchSize)
	for i, line := range lines {
		linesLeft := len(lines) - i
		shares[line] = min((slots-len(keys)+linesLeft-1)/linesLeft, t.roomFor(line))
		if shares[line] < 1 {
			continue
		}
		pages[line], err = session.ReadyInLine(line, t.readings[line].after, t.clock.Millis()-t.deference(line), shares[line])
		if err != nil {
			return 0, err
		}
		keys = append(keys, keysOf(pages[line])...)
	}
	result, err := t.begin(ctx, keys, "", t.mayTake)
	now := t.clock.Uptime()
	for line, page := range pages {
		wasFull := len(page) == shares[line]
		if t.readings[line].advance(page, wasFull, result, now-startedAt, now) {
			wait = 0
		}
		if line.HasTasks() && wasFull && t.readings[line].goOnDraining(page, result, now) {
			t.tasks.isDraining = true
		}
	}
	if t.tasks.areStale {
		wait = 0 // The notice that woke the taker may have been for a line that is not among them.
	}
	return wait, err
}

// unfrozenFronts leaves out the lines that a freeze still holds, and tells how soon it will release one.
func (t *taker) unfrozenFronts(session *store.Session) (fronts map[store.Line]int64, wait time.Duration, err error) {
	if fronts, err = session.LineFronts(); err != nil {
		return nil, 0, err
	}
	freezes, wait := sync.OnceValues(session.Freezes), pollInterval
	for line := range fronts {
		if line.FrozenBy == 0 {
			continue
		}
		all, err := freezes()
		if err != nil {
			return nil, 0, err
		}
		if freeze := all.WithID(line.FrozenBy); freeze != nil && freeze.HoldsAt(t.clock.Millis()) {
			wait = min(wait, t.clock.Until(time.UnixMilli(freeze.EndsAt)))
			delete(fronts, line)
		}
	}
	return fronts, wait, nil
}

// readyLines returns the lines that this node can take from now, and how soon another will be ready.
func (t *taker) readyLines(fronts map[store.Line]int64) (lines []store.Line, wait time.Duration) {
	wait = pollInterval
	maps.DeleteFunc(t.readings, func(line store.Line, _ *reading) bool {
		_, waits := fronts[line]
		return !waits && line.HasParts() // Those come and go with executions and nodes.
	})
	for line, notBefore := range fronts {
		if line.Pool != "" || !t.meets(line) {
			continue
		}
		if line.HasTasks() && t.Firer.Hurried() {
			wait = min(wait, hurryPause)
			continue
		}
		notBefore += t.deference(line)
		if t.readings[line] == nil {
			t.readings[line] = &reading{beganAt: t.clock.Uptime()}
		}
		if until := max(t.clock.Until(time.UnixMilli(notBefore)), t.readings[line].restUntil-t.clock.Uptime()); until > 0 {
			wait = min(wait, until)
		} else {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		return nil, wait
	}
	slices.SortFunc(lines, func(a, b store.Line) int { return cmp.Or(cmp.Compare(a.Lane, b.Lane), cmp.Compare(a.Need, b.Need)) })
	t.turn = (t.turn + 1) % len(lines)
	lines = slices.Concat(lines[t.turn:], lines[:t.turn])
	slices.SortStableFunc(lines, tasksLast)
	return lines, wait
}

// takings is what one transaction made of some waiting executions.
type takings struct {
	left        map[store.QueueKey]bool // These have left their lines: they have begun, or were set aside.
	refused     map[store.QueueKey]bool // These were free to take and had room here, but this node may not start them.
	frozenLines map[store.Line]bool     // The lines that some were set aside from.
	poolWasBusy bool
}

// begin takes those of the executions that are still waiting and that this node may start, and sets aside
// the frozen ones. The lock on each row makes it a conditional write, so only one node can win it.
// Given a pool, it gives out that pool's places, oldest first.
func (t *taker) begin(ctx context.Context, keys []store.QueueKey, pool string, may func(*store.Work) bool) (result takings, err error) {
	if len(keys) == 0 {
		return result, nil
	}
	launch := t.NewLaunch()
	defer launch.Abandon()
	var changed []*store.Work
	err = t.Cluster.WriteHistory(ctx, taking, func(session *store.Session) error {
		launch.Abandon()
		result, changed = takings{refused: map[store.QueueKey]bool{}, frozenLines: map[store.Line]bool{}}, nil
		gate, err := queue.OpenGate(session, t.clock.Millis())
		if err != nil {
			return err
		}
		if pool != "" {
			locked, err := gate.LockPool(pool)
			result.poolWasBusy = !locked
			if err != nil || !locked {
				return err
			}
		}
		works, err := lockReady(session, keys, gate.Now)
		if err != nil {
			return err
		}
		if pool == "" {
			sortFairly(works, t.attempts.runningTasks(), t.taskTurns.latest)
		}
		for _, work := range works {
			switch line := work.Line; {
			case t.Queue.MissIfTooLate(work, gate.Now):
			case gate.SetAside(work):
				result.frozenLines[line] = true
			case !may(work) || !launch.TryBegin(gate, work):
				result.refused[work.QueueKey] = t.roomFor(line) > 0
				continue
			}
			changed = append(changed, work)
		}
		_, err = t.Queue.Save(session, changed)
		return err
	})
	if err != nil {
		return takings{}, err
	}
	result.left = make(map[store.QueueKey]bool, len(changed))
	for _, work := range changed {
		result.left[work.QueueKey] = true
		t.Cluster.Notices.Moved(work.ExecutionID)
	}
	t.taskTurns.note(changed)
	launch.Start()
	if pool != "" && len(result.frozenLines) > 0 {
		t.Cluster.Notices.Queue.SendSoon() // Other nodes may have been keeping places for these.
	}
	return result, nil
}

// lockReady locks those of the executions that wait and whose time has come, and returns them oldest first, with tasks last.
func lockReady(session *store.Session, keys []store.QueueKey, now int64) ([]*store.Work, error) {
	rows, err := session.LockFreeQueueRows(keys)
	if err != nil {
		return nil, err
	}
	rows = slices.DeleteFunc(rows, func(row store.QueueRow) bool { return row.Owner != "" || row.NotBefore > now })
	slices.SortStableFunc(rows, func(a, b store.QueueRow) int {
		return cmp.Or(tasksLast(a.Line, b.Line), cmp.Compare(a.NotBefore, b.NotBefore))
	})
	return session.WithExecutions(rows)
}

// mayTake also takes an execution whose params this node refuses, if the job has since been changed to
// ones that it accepts and no other node has wanted the old ones. The attempt then fails and says why,
// where waiting would hold the job's lock for ever.
func (t *taker) mayTake(work *store.Work) bool {
	if t.Catalog.CanTake(work) {
		return true
	}
	if work.HasTasks() { // It holds no lock, so it can wait for a node that may run it.
		return false
	}
	rules, err := t.Catalog.Rules(work.Policy)
	return err == nil && t.Catalog.HasRunner(work.Ability(), rules.Labels) && !t.Firer.Refuses(work.Execution.JobID) &&
		t.clock.Since(time.UnixMilli(work.NotBefore)) > strandedAfter
}
