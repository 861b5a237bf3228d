// Package runlog gathers what a running attempt says (log lines, progress, a result) until it is stored.
package runlog

import (
	"fmt"
	"log/slog"
	"sync"

	"github.com/belfry/belfry/scheduler/internal/store"
)

// The limits on what one attempt stores, in bytes.
const (
	LineLimit   = 16 << 10
	LogLimit    = 10 << 20
	ResultLimit = 1 << 20
	// leastLine is what even an empty line counts for, so that their number is bounded too.
	leastLine = 32
	// linesPerBatch keeps a flood from holding up other attempts' lines.
	linesPerBatch = 2000
)

// Buffer belongs to one attempt. Past LogLimit it keeps the first half and a rolling last half, so
// the live view goes on and memory stays bounded while SQL is away.
type Buffer struct {
	Hold    store.Hold
	Attempt int
	Cleaner Cleaner
	Now     func() int64
	// Filled is called when there is something to store, and not again until Stored reports no more.
	Filled func(*Buffer)

	mu       sync.Mutex
	closed   bool
	dirty    bool
	drained  chan struct{}
	result   string
	progress *Progress

	last       int64 // The latest line's number.
	headBytes  int
	head, tail []store.LogLine // Not stored yet.
	tailSizes  []int32         // Of every line in the tail, stored or not.
	tailBytes  int
	// The marker takes the number of the first line that was cut.
	marker, cutThrough, cutStored int64
}

// Progress is how far an attempt says it is.
type Progress struct{ Done, Total int64 }

// Batch is what to store next. Storing it twice does no harm.
type Batch struct {
	Lines               []store.LogLine
	CutFrom, CutThrough int64 // Stored lines to delete, if CutThrough is not 0.
	Progress            *Progress
}

// change runs an edit that leaves something to store.
func (b *Buffer) change(edit func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return
	}
	edit()
	if !b.dirty {
		b.dirty = true
		b.Filled(b)
	}
}

func (b *Buffer) line(number int64, level slog.Level, text string) store.LogLine {
	return store.LogLine{ExecutionID: b.Hold.ExecutionID, Attempt: b.Attempt, Number: number, LoggedAt: b.Now(), Level: level, Text: text}
}

func (b *Buffer) add(level slog.Level, text string) {
	text = b.Cleaner.Clean(text, LineLimit)
	size := max(len(text), leastLine)
	b.change(func() {
		b.last++
		line := b.line(b.last, level, text)
		if len(b.tailSizes) == 0 && b.headBytes+size <= LogLimit/2 {
			b.head, b.headBytes = append(b.head, line), b.headBytes+size
			return
		}
		b.tail, b.tailSizes, b.tailBytes = append(b.tail, line), append(b.tailSizes, int32(size)), b.tailBytes+size
		for b.headBytes+b.tailBytes > LogLimit {
			b.cutThrough = b.last - int64(len(b.tailSizes)) + 1
			if b.marker == 0 {
				b.marker = b.cutThrough
			}
			b.tailBytes -= int(b.tailSizes[0])
			b.tailSizes = b.tailSizes[1:]
			if b.tail[0].Number == b.cutThrough {
				b.tail = b.tail[1:]
			}
		}
	})
}

// Progress notes how far the attempt is.
func (b *Buffer) Progress(done, total int64) {
	b.change(func() { b.progress = &Progress{Done: done, Total: total} })
}

// SetResult notes the text that the attempt leaves.
func (b *Buffer) SetResult(text string) {
	text = b.Cleaner.Clean(text, ResultLimit)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.result = text
}

// Take returns the next batch.
func (b *Buffer) Take() Batch {
	b.mu.Lock()
	defer b.mu.Unlock()
	batch := Batch{Progress: b.progress}
	b.progress = nil
	take := func(lines *[]store.LogLine) {
		n := min(len(*lines), max(linesPerBatch-len(batch.Lines), 0))
		batch.Lines = append(batch.Lines, (*lines)[:n]...)
		if *lines = (*lines)[n:]; len(*lines) == 0 {
			*lines = nil
		}
	}
	take(&b.head)
	if len(b.head) > 0 {
		return batch // Lines are stored in order, or a live reader would pass some by.
	}
	if b.cutThrough > b.cutStored {
		text := fmt.Sprintf("… [%d lines cut: an attempt keeps the start and the end of its log, 10 MiB in all]", b.cutThrough-b.marker+1)
		batch.Lines = append(batch.Lines, b.line(b.marker, slog.LevelWarn, text))
		batch.CutFrom, batch.CutThrough = max(b.marker, b.cutStored)+1, b.cutThrough
		b.cutStored = b.cutThrough
	}
	take(&b.tail)
	return batch
}

// Stored says that the last batch is done with, and reports whether there is another.
func (b *Buffer) Stored() (more bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.dirty = len(b.head)+len(b.tail) > 0 || b.progress != nil || b.cutThrough > b.cutStored
	if !b.dirty && b.drained != nil {
		close(b.drained)
		b.drained = nil
	}
	return b.dirty
}

// Close ignores whatever comes later. It returns the result, and a channel that closes when all is
// stored, or nil if it is already.
func (b *Buffer) Close() (result string, drained <-chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	if b.dirty {
		b.drained = make(chan struct{})
	}
	return b.result, b.drained
}

// Behind reports whether a full batch is waiting already.
func (b *Buffer) Behind() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.head)+len(b.tail) >= linesPerBatch
}
