package runlog

import (
	"context"
	"log/slog"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/belfry/belfry/scheduler/internal/loop"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// writePause gathers a chatty handler's lines into fewer writes, and so wakes its readers less often.
const writePause = 40 * time.Millisecond

// Writer stores the lines and the progress of all of a node's attempts. It works apart from the
// storing of outcomes, so that a flood of lines delays none.
type Writer struct {
	WriterConfig
	filled *loop.Inbox[*Buffer]
}

// WriterConfig is what a Writer needs of its node.
type WriterConfig struct {
	Clock clockwork.Clock
	Log   *slog.Logger
	// Transact runs a transaction, and gives up on it when the node finds the database to be down.
	Transact func(context.Context, func(*store.Session) error) error
	// Stored is told which executions have new lines or progress.
	Stored func(...store.ID)
}

// NewWriter returns a writer that stores nothing until it is run.
func NewWriter(cfg WriterConfig) *Writer {
	return &Writer{WriterConfig: cfg, filled: loop.NewInbox[*Buffer]()}
}

// Open returns the buffer for one attempt. The context is the handler's.
func (w *Writer) Open(_ context.Context, hold store.Hold, attempt int, cleaner Cleaner) *Buffer {
	return &Buffer{
		Hold: hold, Attempt: attempt, Cleaner: cleaner,
		Now: func() int64 { return w.Clock.Now().UnixMilli() }, Filled: func(b *Buffer) { w.filled.Push(b) },
	}
}

// Finish closes a buffer, waits for its lines to be stored, and returns the attempt's result.
func (w *Writer) Finish(ctx context.Context, buffer *Buffer) (result string) {
	result, drained := buffer.Close()
	if drained != nil {
		select {
		case <-drained:
		case <-ctx.Done():
		}
	}
	return result
}

type pendingBatch struct {
	buffer *Buffer
	batch  Batch
}

// Run stores what attempts say until ctx ends.
func (w *Writer) Run(ctx context.Context) {
	for buffers := w.filled.Take(ctx, store.BatchSize); buffers != nil; buffers = w.filled.Take(ctx, store.BatchSize) {
		writes := make([]pendingBatch, len(buffers))
		for i, buffer := range buffers {
			writes[i] = pendingBatch{buffer: buffer, batch: buffer.Take()}
		}
		for len(writes) > 0 {
			var err error
			if writes, err = loop.Isolate(writes, func(writes []pendingBatch) error { return w.store(ctx, writes) }); err != nil {
				w.Log.Warn("storing log lines failed", "error", err)
				if !loop.Pause(ctx, w.Clock, loop.RetryPause, nil) {
					return
				}
			}
		}
		behind := len(buffers) == store.BatchSize
		for _, buffer := range buffers {
			w.Stored(buffer.Hold.ExecutionID)
			if buffer.Stored() {
				w.filled.Push(buffer)
				behind = behind || buffer.Behind()
			}
		}
		if !behind {
			loop.Pause(ctx, w.Clock, writePause, nil)
		}
	}
}

func (w *Writer) store(ctx context.Context, writes []pendingBatch) error {
	holds := make([]store.Hold, len(writes))
	for i, write := range writes {
		holds[i] = write.buffer.Hold
	}
	return w.Transact(ctx, func(session *store.Session) error {
		held, err := session.StillHeld(holds)
		if err != nil {
			return err
		}
		var lines []store.LogLine
		var progress []store.Execution
		for _, write := range writes {
			hold := write.buffer.Hold
			if !held[hold] {
				continue
			}
			lines = append(lines, write.batch.Lines...)
			if p := write.batch.Progress; p != nil {
				progress = append(progress, store.Execution{ID: hold.ExecutionID, ProgressDone: p.Done, ProgressTotal: p.Total})
			}
			if write.batch.CutThrough != 0 {
				if err := session.DropLogLines(hold.ExecutionID, write.buffer.Attempt, write.batch.CutFrom, write.batch.CutThrough); err != nil {
					return err
				}
			}
		}
		if err := session.SaveLogLines(lines); err != nil {
			return err
		}
		return session.SaveProgress(progress)
	})
}
