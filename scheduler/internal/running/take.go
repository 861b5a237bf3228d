package running

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/belfry/belfry/scheduler/internal/loop"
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
}

// reading is the taker's way through one line. It passes over the executions that another node is
// taking, or that this one may not start, so that the rest of the line moves. Its times are uptimes.
type reading struct {
	after     store.Place
	beganAt   time.Duration
	fruitless time.Duration // How long was spent on pages from which nothing was taken.
	restUntil time.Duration
}

// advance takes what became of a page, and reports whether the line has more to read now.
func (r *reading) advance(page []store.Place, wasFull bool, taken map[store.QueueKey]bool, took, now time.Duration) (more bool) {
	passed := slices.DeleteFunc(slices.Clone(page), func(p store.Place) bool { return taken[p.QueueKey] })
	if len(page) > 0 && len(passed) == len(page) {
		r.fruitless += took
	}
	if !wasFull || now-r.beganAt > longestReading {
		*r = reading{beganAt: now, restUntil: now + restFactor*r.fruitless}
		return len(passed) < len(page)
	}
	if len(passed) > 0 {
		r.after = page[len(page)-1]
	}
	return true
}

func (r *Runner) takeFromQueue(ctx context.Context) {
	t := &taker{Runner: r, readings: map[store.Line]*reading{}}
	for wait := time.Duration(0); loop.Pause(ctx, r.clock, wait, r.Cluster.Notices.Queue.Signal); {
		wait = pollInterval
		if !r.Cluster.TakesWork() || !r.Cluster.HoldsLease() || r.attempts.freeOrWait() == 0 {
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
	session, startedAt := t.Cluster.Store.Session(ctx), t.clock.Uptime()
	lines, wait, err := t.readyLines(session)
	if err != nil {
		return 0, err
	}
	var keys []store.QueueKey
	pages, shares := map[store.Line][]store.Place{}, map[store.Line]int{}
	slots := min(t.attempts.free(), store.BatchSize)
	for i, line := range lines {
		linesLeft := len(lines) - i
		shares[line] = min((slots-len(keys)+linesLeft-1)/linesLeft, t.attempts.openTo(line))
		if shares[line] < 1 {
			continue
		}
		pages[line], err = session.ReadyInLine(line, t.readings[line].after, t.clock.Millis(), shares[line])
		if err != nil {
			return 0, err
		}
		for _, place := range pages[line] {
			keys = append(keys, place.QueueKey)
		}
	}
	taken, err := t.begin(ctx, keys)
	now := t.clock.Uptime()
	for line, page := range pages {
		if t.readings[line].advance(page, len(page) == shares[line], taken, now-startedAt, now) {
			wait = 0
		}
	}
	return wait, err
}

// readyLines returns the lines that this node can take from now, and how soon another will be ready.
func (t *taker) readyLines(session *store.Session) (lines []store.Line, wait time.Duration, err error) {
	fronts, err := session.LineFronts()
	wait = pollInterval
	for line, notBefore := range fronts {
		if !t.Catalog.Meets(line.Need) {
			continue
		}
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
		return nil, wait, err
	}
	slices.SortFunc(lines, func(a, b store.Line) int { return cmp.Or(cmp.Compare(a.Lane, b.Lane), cmp.Compare(a.Need, b.Need)) })
	t.turn = (t.turn + 1) % len(lines)
	return slices.Concat(lines[t.turn:], lines[:t.turn]), wait, err
}

// begin takes those of the executions that are still waiting and that this node may start. The lock
// on each row makes it a conditional write, so only one node can win it.
func (t *taker) begin(ctx context.Context, keys []store.QueueKey) (taken map[store.QueueKey]bool, err error) {
	if len(keys) == 0 {
		return nil, nil
	}
	launch := t.NewLaunch()
	defer launch.Abandon()
	var begun []*store.Work
	err = t.Cluster.WriteHistory(ctx, taking, func(session *store.Session) error {
		launch.Abandon()
		rows, err := session.LockFreeQueueRows(keys)
		if err != nil {
			return err
		}
		now := t.clock.Millis()
		works, err := session.WithExecutions(slices.DeleteFunc(rows, func(row store.QueueRow) bool { return row.Owner != "" || row.NotBefore > now }))
		if err != nil {
			return err
		}
		begun = slices.DeleteFunc(works, func(work *store.Work) bool { return !t.mayTake(work) || !launch.TryBegin(work, now) })
		_, err = t.Queue.Save(session, begun)
		return err
	})
	if err != nil {
		return nil, err
	}
	taken = make(map[store.QueueKey]bool, len(begun))
	for _, work := range begun {
		taken[work.QueueKey] = true
		t.Cluster.Notices.Moved(work.ExecutionID)
	}
	launch.Start()
	return taken, nil
}

// mayTake also takes an execution whose params this node refuses, if the job has since been changed to
// ones that it accepts and no other node has wanted the old ones. The attempt then fails and says why,
// where waiting would hold the job's lock for ever.
func (t *taker) mayTake(work *store.Work) bool {
	if t.Catalog.CanTake(work) {
		return true
	}
	_, err := t.Catalog.Rules(work.Policy)
	return err == nil && !t.Firer.Refuses(work.JobID) && t.clock.Since(time.UnixMilli(work.NotBefore)) > strandedAfter
}
