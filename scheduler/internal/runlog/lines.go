package runlog

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/belfry/belfry/scheduler/internal/store"
)

const (
	// roundMemory is how much one transaction takes from each of the two queues. It is small, so that
	// neither another writer nor a quiet attempt's line waits long behind a flood.
	roundMemory = 256 << 10
	// leastTurn is the least that a buffer may store when its turn comes.
	leastTurn = 8 << 10
	// calmTime is how long an attempt counts as a flood after one of its log calls has waited for room.
	calmTime = time.Second
)

// turn is what one buffer stores in a round.
type turn struct {
	buffer *Buffer
	batch
}

// queueLines gives a buffer its place in line. One that has little to store goes ahead of the floods.
func (w *Writer) queueLines(b *Buffer) {
	if b.lines.memory > attemptReserve || w.Clock.Since(b.waitedAt) < calmTime {
		w.behind = append(w.behind, b)
	} else {
		w.fresh = append(w.fresh, b)
	}
	w.linesWaiting.Raise()
}

// storeLines stores one round of lines.
func (w *Writer) storeLines(ctx context.Context) (behind bool, err error) {
	w.mu.Lock()
	turns := slices.Concat(takeTurns(&w.fresh), takeTurns(&w.behind))
	if len(turns) > 0 && w.writingSince.IsZero() {
		w.writingSince = w.Clock.Now()
	}
	behind = len(w.fresh) > 0
	w.mu.Unlock()

	if len(turns) > 0 {
		err = w.storeApart(ctx, turns)
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	for _, t := range turns {
		b := t.buffer
		b.linesQueued = !b.lines.empty()
		if b.linesQueued {
			w.queueLines(b)
		}
	}
	if err == nil {
		w.writingSince = time.Time{}
	}
	return behind || len(w.behind) > 0, err
}

// takeTurns takes buffers from the front of a queue, with an even share of a round for each.
func takeTurns(queue *[]*Buffer) []turn {
	var turns []turn
	share := max(roundMemory/max(len(*queue), 1), leastTurn)
	for left := roundMemory; left > 0 && len(*queue) > 0 && len(turns) < store.BatchSize; {
		b := (*queue)[0]
		(*queue)[0] = nil
		*queue = (*queue)[1:]
		if b.lines.empty() { // Its lines were discarded while it waited.
			b.linesQueued = false
			continue
		}
		next := b.lines.next(share)
		for i, line := range next.lines {
			next.lines[i].ExecutionID, next.lines[i].Attempt = b.Hold.ExecutionID, b.Attempt
			left -= memoryOf(line)
		}
		turns = append(turns, turn{buffer: b, batch: next})
	}
	return turns
}

// unqueue forgets a buffer whose lines were discarded. A write that hangs would never get to it.
func (w *Writer) unqueue(b *Buffer) {
	for _, queue := range []*[]*Buffer{&w.behind, &w.fresh} {
		// The search starts at the end, past the many that have waited for longer.
		for i, queued := range slices.Backward(*queue) {
			if queued == b {
				*queue = slices.Delete(*queue, i, i+1)
				return
			}
		}
	}
}

// storeApart stores turns. If the database refuses them, it narrows the refusal down to one line, so
// that no other line is lost. It fails only in an outage. What it leaves waits for the next round.
func (w *Writer) storeApart(ctx context.Context, turns []turn) error {
	err := w.storeTogether(ctx, turns)
	if err == nil || isOutage(ctx, err) {
		return err
	}
	if half := len(turns) / 2; half > 0 {
		if err := w.storeApart(ctx, turns[:half]); err != nil {
			return err
		}
		return w.storeApart(ctx, turns[half:])
	}
	only := turns[0]
	if half := len(only.lines) / 2; half > 0 {
		only.lines = only.lines[:half]
		return w.storeApart(ctx, []turn{only})
	}
	w.Log.Warn("storing a log line failed", "error", err)
	return w.markRefused(ctx, only)
}

// markRefused stores a marker in place of a turn's only line. The marker leaves out the database's
// error, which is not for everyone who may read logs.
func (w *Writer) markRefused(ctx context.Context, t turn) error {
	t.lines[0].Level, t.lines[0].Text = slog.LevelWarn, "… [1 line dropped: the database refused it]"
	err := w.storeTogether(ctx, []turn{t})
	if isOutage(ctx, err) {
		return err
	}
	w.dropped.WithLabelValues(refused).Inc()
	if err != nil {
		w.Log.Warn("marking a refused log line failed", "error", err)
		w.mu.Lock()
		defer w.mu.Unlock()
		t.buffer.lostLines = true
		w.release(t)
	}
	return nil
}

var errRejected = errors.New("some of the lines may no longer be stored")

// storeTogether stores turns in one transaction, but for those whose buffers may write no more.
func (w *Writer) storeTogether(ctx context.Context, turns []turn) error {
	buffers := make([]*Buffer, len(turns))
	for i, t := range turns {
		buffers[i] = t.buffer
	}
	var rejected map[*Buffer]bool
	err := w.Transact(ctx, func(session *store.Session) error {
		// The lines go first, because the log table may hang. No other table is locked meanwhile, and
		// the check that follows is not out of date by the time of the commit.
		err := saveLines(session, turns)
		if err != nil {
			return err
		}
		rejected, err = w.rejected(session, buffers)
		if err == nil && len(rejected) > 0 {
			return errRejected
		}
		return err
	})
	if errors.Is(err, errRejected) {
		w.mu.Lock()
		for b := range rejected {
			w.discard(b, notHeld)
		}
		w.mu.Unlock()
		rest := slices.DeleteFunc(slices.Clone(turns), func(t turn) bool { return rejected[t.buffer] })
		if len(rest) == 0 {
			return nil
		}
		return w.storeTogether(ctx, rest)
	}
	if err != nil {
		return err
	}
	w.mu.Lock()
	for _, t := range turns {
		w.release(t)
	}
	w.mu.Unlock()
	w.Stored(executionsOf(buffers)...)
	return nil
}

func saveLines(session *store.Session, turns []turn) error {
	var lines []store.LogLine
	for _, t := range turns {
		lines = append(lines, t.lines...)
		if t.deleteThrough == 0 {
			continue
		}
		if err := session.DropLogLines(t.buffer.Hold.ExecutionID, t.buffer.Attempt, t.deleteFrom, t.deleteThrough); err != nil {
			return err
		}
	}
	return session.SaveLogLines(lines)
}

// release frees the memory of a turn that has been dealt with, and wakes whoever waits for that.
func (w *Writer) release(t turn) {
	b := t.buffer
	w.writingSince = w.Clock.Now()
	if !b.lines.empty() { // Otherwise its lines were discarded during the write.
		b.lines.remove(t.batch)
	}
	if b.lines.empty() {
		b.admitOverflow()
	}
	w.account(b)
	w.queueState(b)
	b.announceChange()
}
