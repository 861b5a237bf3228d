package running

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/base/placeholder"
	"github.com/belfry/belfry/scheduler/internal/queue"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
)

const (
	// firstChoice is how long a part is left for the node that it was dealt to. Without it, the
	// first node to wake would take them all.
	firstChoice = 500 * time.Millisecond
	// wholePause is how long a part's ending waits for its execution's row between tries.
	wholePause = 10 * time.Millisecond
)

// deference is how long this node leaves what is ready in a line to another, in milliseconds.
func (t *taker) deference(line store.Line) int64 {
	if line.DealtToOther(t.Cluster.ID) {
		return firstChoice.Milliseconds()
	}
	return 0
}

// leavesToOther reports whether the node that a line's first part was dealt to still has the first choice.
func (t *taker) leavesToOther(line store.Line) bool {
	return line.DealtToOther(t.Cluster.ID) && t.clock.Millis() < t.fronts[line]+t.deference(line)
}

// meets reports whether this node can take from a line at all.
func (t *taker) meets(line store.Line) bool {
	if t.isForWorkers(line) {
		return t.roomFor(line) > 0
	}
	pin := line.Pin()
	return t.Catalog.Meets(line.Ability()) && (pin == "" || pin == t.Cluster.ID)
}

// openToParts is how many slots a line's parts may take. They leave some free, and do not pile up
// unrecorded, so that no fan-out shuts other jobs out.
func (s *attempts) openToParts(line store.Line) int {
	if !line.OfLargeFanOut() {
		return s.freeLocked() - s.reserved()
	}
	if len(s.byID)-s.usedSlots > mostUnrecorded/5 {
		return 0
	}
	return s.freeLocked() - max(s.limit/10, min(s.limit-1, 1))
}

// recordParts is record for the endings of parts, so that no execution's outcome waits behind thousands of them.
func (r *Runner) recordParts(ctx context.Context) {
	for writes := r.partEndings.Take(ctx, store.BatchSize); writes != nil; writes = r.partEndings.Take(ctx, store.BatchSize) {
		r.yieldToDueTimes(ctx, writes[0].madeAt)
		if !r.recordOrPutBack(ctx, "storing the outcomes of parts", writes) {
			return
		}
	}
}

// setPart tells a run which part it is. An execution that does not fan out is its own only shard.
func setPart(run *job.Run, x *store.Execution) {
	run.IdempotencyKey, run.Shards = run.ExecutionID, 1
	if part := x.Part; x.ID.IsPart() {
		run.ExecutionID, run.Item, run.Shard, run.Shards = part.Of.String(), part.Item, part.Index, part.Count
		run.IdempotencyKey = part.IdempotencyKey()
	}
}

func setPartInScope(scope *placeholder.Scope, x *store.Execution) {
	run := &job.Run{ExecutionID: x.ID.String()}
	setPart(run, x)
	scope.Execution, scope.Item, scope.Shard, scope.Shards = run.ExecutionID, run.Item, run.Shard, run.Shards
}

// holdBackByWholes locks the rows of the executions whose parts are ending, before any part's. A write whose
// execution someone else has, such as a frozen node, is held back so that the others need not wait.
func holdBackByWholes(session *store.Session, writes []*write) (free, heldBack []*write, err error) {
	var keys []store.QueueKey
	for _, w := range writes {
		if w.work.IsPart() {
			keys = append(keys, queue.KeysOfWhole(w.work)...)
		}
	}
	if len(keys) == 0 {
		return writes, nil, nil
	}
	busy, err := lockWholes(session, keys)
	for _, w := range writes {
		if busy[w.work.Execution.Part.Of] {
			heldBack = append(heldBack, w)
		} else {
			free = append(free, w)
		}
	}
	return free, heldBack, err
}

// lockWholes locks those of the rows that are free, with the marks that their endings would move. It
// returns the executions that it could not have. One that no longer gathers is not among them.
func lockWholes(session *store.Session, keys []store.QueueKey) (busy map[store.ID]bool, err error) {
	existing, err := session.QueueRowsAt(keys)
	if err != nil {
		return nil, err
	}
	existing = slices.DeleteFunc(existing, func(row store.QueueRow) bool { return row.Lane != store.Gathering })
	busy = make(map[store.ID]bool, len(existing))
	for i := range existing {
		busy[existing[i].ExecutionID] = true
	}
	locked, err := session.LockFreeQueueRows(store.KeysOf(existing))
	if err != nil {
		return nil, err
	}
	var delays []store.ID
	for i := range locked {
		if locked[i].SetsNextDue {
			delays = append(delays, locked[i].JobID)
		}
	}
	marks, err := session.LockFreeMarks(delays...)
	for _, row := range locked {
		busy[row.ExecutionID] = row.SetsNextDue && !slices.ContainsFunc(marks, func(m store.Mark) bool { return m.JobID == row.JobID })
	}
	return busy, err
}

// EndStrandedParts is the leader's chore that fails the parts which only a node that has gone could run.
func (r *Runner) EndStrandedParts(ctx context.Context) error {
	session := r.Cluster.Store.Session(ctx)
	fronts, err := session.LineFronts()
	if err != nil {
		return err
	}
	linesOf := map[string][]store.Line{}
	for line := range fronts {
		if pin := line.Pin(); pin != "" && pin != r.Cluster.ID {
			linesOf[pin] = append(linesOf[pin], line)
		}
	}
	if len(linesOf) == 0 {
		return nil
	}
	dead, err := r.dead(ctx, slices.Collect(maps.Keys(linesOf)))
	if err != nil {
		return err
	}
	for _, nodeID := range dead {
		for _, line := range linesOf[nodeID] {
			places, err := session.ReadyInLine(line, store.Place{}, store.Never, store.BatchSize)
			if err != nil {
				return err
			}
			if err := r.strand(ctx, places); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Runner) strand(ctx context.Context, places []store.Place) error {
	return r.Cluster.WriteHistory(ctx, "ending stranded parts", func(session *store.Session) error {
		rows, err := session.LockQueueRows(keysOf(places))
		if err != nil {
			return err
		}
		parts, err := session.WithExecutions(slices.DeleteFunc(rows, func(row store.QueueRow) bool { return row.Owner != "" }))
		if err != nil {
			return err
		}
		for _, part := range parts {
			queue.Strand(part, r.clock.Millis())
		}
		_, err = r.Queue.Save(session, parts)
		return err
	})
}
