// Package runlog gathers what a running attempt says (log lines, progress, a result) until it is stored.
//
// All of a node's attempts share one budget of memory for lines that are not stored yet (budget.go).
// One loop stores lines (lines.go), and another stores all else (states.go), so that trouble with the
// log table holds up nothing but lines.
package runlog

import (
	"context"
	"fmt"
	"log/slog"
	"runtime"
	"strings"
	"time"

	"github.com/belfry/belfry/scheduler/internal/loop"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// The limits on what one attempt stores, in bytes.
const (
	LineLimit   = 16 << 10
	LogLimit    = 10 << 20
	ResultLimit = 1 << 20
)

// Buffer belongs to one attempt.
type Buffer struct {
	Hold    store.Hold
	Attempt int
	Cleaner Cleaner

	writer     *Writer
	handlerCtx context.Context

	// The writer's mutex guards all that follows.
	result   string
	progress *progress // Nil once it is stored.
	lines    backlog
	overflow overflow
	waitedAt time.Time // When a log call last waited for room.
	charged  int       // What this buffer counts for in the node's budget.

	closed      bool // Whatever the handler says from now on is ignored.
	finished    bool // The handler has returned, so its outcome may be stored at any moment.
	outlasted   bool // The outcome has stopped waiting for the lines.
	lostLines   bool // Lines are missing, and no line of the log says so.
	notedInSQL  bool // SQL says that this log is incomplete.
	linesQueued bool
	stateQueued bool
	changed     chan struct{} // Nil unless someone waits.
}

type progress struct{ done, total int64 }

// add takes a line from the handler, and makes it wait while the node has no room for the line.
func (b *Buffer) add(level slog.Level, text string) {
	// Without the copy, a short line could keep alive a long text that it was sliced from.
	text = strings.Clone(b.Cleaner.Clean(text, LineLimit))
	w := b.writer
	line := store.LogLine{LoggedAt: w.Clock.Now().UnixMilli(), Level: level, Text: text}

	w.mu.Lock()
	for !b.closed && !w.hasRoom(b, memoryOf(line)) {
		patience := longestLogWait - w.stalledFor()
		if patience <= 0 || b.handlerCtx.Err() != nil {
			w.dropped.WithLabelValues(noRoom).Add(float64(b.overflow.add(line)))
			w.mu.Unlock()
			runtime.Gosched() // Nothing else slows a flood now, and the node's own loops need their turn.
			return
		}
		b.awaitChange(b.handlerCtx, min(patience, roomCheck))
		b.waitedAt = w.Clock.Now()
	}
	defer w.mu.Unlock()
	if b.closed {
		return
	}
	b.admitOverflow()
	b.lines.add(line)
	w.account(b)
}

// admitOverflow puts the lines that found no room in the log, after a marker for those that were dropped.
func (b *Buffer) admitOverflow() {
	if b.overflow.dropped > 0 {
		text := fmt.Sprintf("… [%d lines dropped: the database did not take them in time, and the node had no room to keep them]", b.overflow.dropped)
		b.lines.add(store.LogLine{LoggedAt: b.overflow.lines[0].LoggedAt, Level: slog.LevelWarn, Text: text})
	}
	for _, line := range b.overflow.lines {
		b.lines.add(line)
	}
	b.overflow = overflow{}
}

// Progress notes how far the attempt is.
func (b *Buffer) Progress(done, total int64) {
	b.writer.mu.Lock()
	defer b.writer.mu.Unlock()
	if !b.closed {
		b.progress = &progress{done: done, total: total}
		b.writer.queueState(b)
	}
}

// SetResult notes the text that the attempt leaves.
func (b *Buffer) SetResult(text string) {
	text = strings.Clone(b.Cleaner.Clean(text, ResultLimit))
	b.writer.mu.Lock()
	defer b.writer.mu.Unlock()
	if !b.finished {
		b.result = text
	}
}

// incomplete reports whether readers must be told that the attempt has ended without all its lines.
func (b *Buffer) incomplete() bool { return b.lostLines || b.outlasted && !b.lines.empty() }

// awaitChange waits until the writer has dealt with some of this buffer, but no longer than limit.
// The caller holds the writer's mutex, which is free meanwhile.
func (b *Buffer) awaitChange(ctx context.Context, limit time.Duration) {
	if b.changed == nil {
		b.changed = make(chan struct{})
	}
	changed := b.changed
	b.writer.mu.Unlock()
	defer b.writer.mu.Lock()
	loop.Pause(ctx, b.writer.Clock, limit, changed)
}

func (b *Buffer) announceChange() {
	if b.changed != nil {
		close(b.changed)
		b.changed = nil
	}
}
