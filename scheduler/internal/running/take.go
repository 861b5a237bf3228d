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
	// rereadInterval is how often the taker goes back to the executions that it has passed over.
	rereadInterval = 2 * time.Second
)

// taker takes ready executions from the queue, as many as the node has slots for.
type taker struct {
	*Runner
	// passed is how far each line has been read when something in it could not be taken, because another
	// node was taking it or this one may not run it. Reading on from there lets the rest of the line move.
	passed   map[store.Line]store.Place
	rereadAt time.Duration
	turn     int // Moves the first choice among the lines round, for when there are fewer slots than lines.
}

func (r *Runner) takeFromQueue(ctx context.Context) {
	t := &taker{Runner: r, passed: map[store.Line]store.Place{}}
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
	if t.clock.Uptime() >= t.rereadAt {
		clear(t.passed)
		t.rereadAt = t.clock.Uptime() + rereadInterval
	}
	session := t.Cluster.Store.Session(ctx)
	lines, wait, err := t.readyLines(session)
	if err != nil {
		return 0, err
	}
	var keys []store.QueueKey
	fullPages := map[store.Line][]store.Place{}
	slots := min(t.attempts.free(), store.BatchSize)
	for i, line := range lines {
		linesLeft := len(lines) - i
		share := (slots - len(keys) + linesLeft - 1) / linesLeft
		if line.Lane != store.FirstAttempts {
			share = min(share, t.OpenSlots())
		}
		if share <= 0 {
			t.attempts.wantSlot()
			continue
		}
		places, err := session.ReadyInLine(line, t.passed[line], t.clock.Millis(), share)
		if err != nil {
			return 0, err
		}
		for _, place := range places {
			keys = append(keys, place.QueueKey)
		}
		if len(places) == share {
			fullPages[line] = places
		} else {
			delete(t.passed, line)
		}
	}
	taken, err := t.begin(ctx, keys)
	for line, places := range fullPages {
		if slices.ContainsFunc(places, func(p store.Place) bool { return !taken[p.QueueKey] }) {
			t.passed[line] = places[len(places)-1]
		}
	}
	if len(fullPages) > 0 || len(taken) > 0 {
		wait = 0 // The lines have new fronts.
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
		if until := t.clock.Until(time.UnixMilli(notBefore)); until > 0 {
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
		begun = slices.DeleteFunc(works, func(work *store.Work) bool { return !t.Catalog.CanTake(work) || !launch.TryBegin(work, now) })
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
