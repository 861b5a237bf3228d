package runlog

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/loop"
	"github.com/belfry/belfry/scheduler/internal/store"
)

const (
	// writePause gathers a chatty handler's lines into fewer writes, and so wakes its readers less often.
	writePause = 40 * time.Millisecond
	// An outcome waits for its lines until the database has taken none, of any attempt, for
	// longestStall. While it does take them, the outcome waits for longestOutcomeWait at most.
	longestStall       = 2 * time.Second
	longestOutcomeWait = 5 * time.Second
	// longestExit is how long a node that is about to exit goes on storing lines.
	longestExit = 5 * time.Second
)

// Writer stores the lines and the progress of all of a node's attempts. It works apart from the
// storing of outcomes, so that a flood of lines delays none.
type Writer struct {
	WriterConfig
	dropped       *prometheus.CounterVec
	linesWaiting  loop.Signal
	statesWaiting loop.Signal

	mu             sync.Mutex
	charged        int // The part of the budget that is in use.
	buffersCharged int
	// Buffers with a few lines to store wait in fresh, and floods in behind. Each round serves both.
	fresh, behind []*Buffer
	states        []*Buffer // Those with progress to store, or whose log has become complete or incomplete.
	writingSince  time.Time // Since when the writer has been trying to store lines without success, or zero.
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
	dropped := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "belfry_log_lines_dropped_total", Help: "Log lines of attempts that this node could not store.",
	}, []string{"reason"})
	for _, reason := range []string{noRoom, refused, notHeld} {
		dropped.WithLabelValues(reason) // A series that starts at 0 shows its first increase.
	}
	return &Writer{WriterConfig: cfg, dropped: dropped, linesWaiting: loop.NewSignal(), statesWaiting: loop.NewSignal()}
}

// Collectors gives the writer's metrics.
func (w *Writer) Collectors() []prometheus.Collector {
	backlog := prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "belfry_log_backlog_bytes", Help: "Memory held by log lines that this node has yet to store.",
	}, func() float64 {
		w.mu.Lock()
		defer w.mu.Unlock()
		return float64(w.charged)
	})
	return []prometheus.Collector{w.dropped, backlog}
}

// Open returns the buffer for one attempt. Log calls stop waiting for room when handlerCtx ends.
func (w *Writer) Open(handlerCtx context.Context, hold store.Hold, attempt int, cleaner Cleaner) *Buffer {
	return &Buffer{Hold: hold, Attempt: attempt, Cleaner: cleaner, writer: w, handlerCtx: handlerCtx}
}

// Finish closes a buffer, waits briefly for its lines to be stored, and returns the attempt's result.
// Lines that take longer are stored after the outcome, and until then SQL says that the log is incomplete.
func (w *Writer) Finish(ctx context.Context, buffer *Buffer) (result string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	result, buffer.result = buffer.result, ""
	buffer.closed, buffer.finished = true, true
	buffer.admitOverflow()
	w.account(buffer)
	buffer.announceChange() // A goroutine that the handler left behind may be waiting for room.

	deadline := w.Clock.Now().Add(longestOutcomeWait)
	for !buffer.lines.empty() && ctx.Err() == nil {
		patience := min(w.Clock.Until(deadline), longestStall-w.stalledFor())
		if patience <= 0 {
			break
		}
		buffer.awaitChange(ctx, patience)
	}
	buffer.outlasted = true
	if w.charged > nodeCeiling && w.stalledFor() >= longestStall && !buffer.lines.empty() {
		w.discard(buffer, noRoom)
		w.unqueue(buffer)
	}
	w.queueState(buffer)

	deadline = w.Clock.Now().Add(longestStall)
	for buffer.stateQueued && ctx.Err() == nil && w.Clock.Now().Before(deadline) {
		buffer.awaitChange(ctx, w.Clock.Until(deadline))
	}
	return result
}

// stalledFor is how long the database has taken no lines although there are some.
func (w *Writer) stalledFor() time.Duration {
	if w.writingSince.IsZero() {
		return 0
	}
	return w.Clock.Since(w.writingSince)
}

// Run stores what attempts say until ctx ends, and then what is left if the database takes it.
func (w *Writer) Run(ctx context.Context) {
	var loops sync.WaitGroup
	loops.Go(func() { w.repeat(ctx, w.linesWaiting, w.storeLines, "storing log lines failed") })
	loops.Go(func() { w.repeat(ctx, w.statesWaiting, w.storeStates, "storing the progress of attempts failed") })
	loops.Wait()
	w.storeWhatIsLeft(context.WithoutCancel(ctx))
}

// round stores some of what waits, and reports whether enough is left to go on without gathering more.
type round func(context.Context) (behind bool, err error)

func (w *Writer) repeat(ctx context.Context, waiting loop.Signal, storeSome round, failure string) {
	for ctx.Err() == nil {
		select {
		case <-waiting:
		case <-ctx.Done():
			return
		}
		began := w.Clock.Now()
		behind, err := storeSome(ctx)
		pause := writePause
		switch {
		case err != nil && ctx.Err() == nil:
			w.Log.Warn(failure, "error", err)
			pause = loop.RetryPause
		case behind:
			// Resting leaves the database to others for a third of the time. SQLite has only one writer.
			pause = min(w.Clock.Since(began)/2, loop.RetryPause)
		}
		if behind {
			waiting.Raise()
		}
		loop.Pause(ctx, w.Clock, pause, nil)
	}
}

func (w *Writer) storeWhatIsLeft(ctx context.Context) {
	w.mu.Lock()
	stalled := w.stalledFor() >= longestStall
	w.mu.Unlock()
	if stalled {
		w.Log.Warn("storing the last log lines failed", "error", "the database takes none, and the node is exiting")
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer w.Clock.AfterFunc(longestExit, cancel).Stop()
	for !w.idle() {
		_, linesErr := w.storeLines(ctx)
		_, statesErr := w.storeStates(ctx)
		if err := cmp.Or(linesErr, statesErr); err != nil {
			w.Log.Warn("storing the last log lines failed", "error", err)
			return
		}
	}
}

func (w *Writer) idle() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.charged == 0 && len(w.states) == 0
}

// rejected returns the buffers that may write no more. One may write while its node holds the
// execution. It may also write after its attempt has ended, unless the attempt was taken over or
// the execution has been deleted.
func (w *Writer) rejected(session *store.Session, buffers []*Buffer) (map[*Buffer]bool, error) {
	holds := make([]store.Hold, len(buffers))
	for i, b := range buffers {
		holds[i] = b.Hold
	}
	held, err := session.StillHeld(holds)
	if err != nil {
		return nil, err
	}
	rejected := map[*Buffer]bool{}
	var late []*Buffer
	w.mu.Lock()
	for _, b := range buffers {
		switch {
		case held[b.Hold]:
		case b.finished:
			late = append(late, b)
		default:
			rejected[b] = true
		}
	}
	w.mu.Unlock()

	ids := executionsOf(late)
	existing, err := session.LockLatestAttempts(ids)
	if err != nil {
		return nil, err
	}
	lost, err := session.LostAttempts(ids)
	for _, b := range late {
		_, exists := existing[b.Hold.ExecutionID]
		if !exists || lost[b.key()] {
			rejected[b] = true
		}
	}
	return rejected, err
}

func (b *Buffer) key() store.AttemptKey {
	return store.AttemptKey{ExecutionID: b.Hold.ExecutionID, Attempt: b.Attempt}
}

func executionsOf(buffers []*Buffer) []store.ID {
	return store.IDsOf(buffers, func(b *Buffer) store.ID { return b.Hold.ExecutionID })
}

// isOutage tells a database that takes nothing just now from one that refuses what it was given.
func isOutage(ctx context.Context, err error) bool {
	return err != nil && (ctx.Err() != nil || problem.Is(err, problem.Unavailable))
}
