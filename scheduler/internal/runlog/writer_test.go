package runlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jonboulle/clockwork"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// rig is a writer on a real database. The test runs its rounds, and moves its clock.
type rig struct {
	*testing.T
	*Writer
	stores *stores.Stores
	store  *store.Store
	clock  *clockwork.FakeClock
	down   atomic.Bool
	lastID store.ID
}

func newRig(t *testing.T, cfg stores.Config) *rig {
	t.Parallel()
	r := &rig{T: t, stores: testserver.Connect(t, cfg), clock: clockwork.NewFakeClock()}
	r.store = store.New(r.stores)
	r.Writer = NewWriter(WriterConfig{
		Clock: r.clock, Log: slog.New(slog.DiscardHandler), Stored: func(...store.ID) {},
		Transact: func(ctx context.Context, work func(*store.Session) error) error {
			if r.down.Load() {
				return problem.New(problem.Unavailable, "the database is unavailable")
			}
			return r.store.Transact(ctx, work)
		},
	})
	return r
}

func (r *rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) transact(work func(*store.Session) error) {
	r.Helper()
	r.ok(r.store.Transact(r.Context(), work))
}

// begin stores a running execution, and opens its first attempt.
func (r *rig) begin(ctx context.Context) *Buffer {
	r.lastID++
	id := r.lastID
	row := store.QueueRow{QueueKey: store.QueueKey{JobID: id}, ExecutionID: id, Owner: "node"}
	r.transact(func(s *store.Session) error {
		return cmp.Or(s.AddExecutions([]store.Execution{{ID: id, JobID: id, Status: store.Running, Attempt: 1}}), s.AddQueueRows([]store.QueueRow{row}))
	})
	return r.Open(ctx, row.Hold(), 1, Cleaner{})
}

// end stores an attempt's end, and with it the execution's outcome.
func (r *rig) end(b *Buffer, status store.Status) {
	id := b.Hold.ExecutionID
	r.transact(func(s *store.Session) error {
		return cmp.Or(
			s.SaveStates([]store.Execution{{ID: id, JobID: id, Status: store.Failed, Attempt: 1}}),
			s.AddAttempts([]store.Attempt{{ExecutionID: id, Number: 1, Status: status}}),
			s.DeleteQueueRows([]store.QueueKey{b.Hold.QueueKey}))
	})
}

// stall has the database take no lines for long enough that nothing waits for it any more.
func (r *rig) stall() {
	r.down.Store(true)
	if _, err := r.storeLines(r.Context()); err == nil {
		r.Fatal("lines were stored during the outage")
	}
	r.clock.Advance(longestLogWait)
	r.down.Store(false)
}

// finish lets Finish store states but no lines, as when the log table is locked.
func (r *rig) finish(b *Buffer) {
	var finished atomic.Bool
	go func() {
		r.Finish(r.Context(), b)
		finished.Store(true)
	}()
	testserver.Eventually(r.T, "the outcome has stopped waiting", func() bool {
		_, err := r.storeStates(r.Context())
		r.ok(err)
		return finished.Load()
	})
}

func (r *rig) backlog() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.charged
}

func (r *rig) round() {
	_, err := r.storeLines(r.Context())
	r.ok(err)
	_, err = r.storeStates(r.Context())
	r.ok(err)
}

func (r *rig) storeAll() {
	for r.backlog() > 0 {
		r.round()
	}
}

func (r *rig) log(b *Buffer) []string {
	rows, err := r.store.Session(r.Context()).Logs(store.LogQuery{ExecutionID: b.Hold.ExecutionID, Attempt: 1, Limit: 100_000})
	r.ok(err)
	texts := make([]string, len(rows))
	for i, row := range rows {
		texts[i] = strings.TrimRight(row.Text, " ")
	}
	return texts
}

func (r *rig) wantLog(b *Buffer, incomplete bool, lines ...string) {
	r.Helper()
	noted, err := r.store.Session(r.Context()).LogIncomplete(b.key())
	r.ok(err)
	if got := r.log(b); !slices.Equal(got, lines) || noted != incomplete {
		r.Fatalf("got the log %.40q, incomplete %v; want %.40q, incomplete %v", got, noted, lines, incomplete)
	}
}

func (r *rig) droppedFor(reason string) int {
	registry := prometheus.NewRegistry()
	registry.MustRegister(r.Collectors()...)
	families, err := registry.Gather()
	r.ok(err)
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			if family.GetName() == "belfry_log_lines_dropped_total" && metric.GetLabel()[0].GetValue() == reason {
				return int(metric.GetCounter().GetValue())
			}
		}
	}
	r.Fatal("there is no series for " + reason)
	return 0
}

func longLine(number int) string { return fmt.Sprintf("%-16000d", number) }

func TestFloodsWaitWithinTheBudgetAndLetABystanderPass(t *testing.T) {
	r := newRig(t, testserver.Stores(t))
	const floods = 200
	ctx, timeOut := context.WithCancel(t.Context())
	defer timeOut()
	var handlers sync.WaitGroup
	for range floods {
		log := r.begin(ctx).Logger()
		handlers.Go(func() {
			for i := 0; ctx.Err() == nil; i++ {
				log.Info(longLine(i))
			}
		})
	}
	r.ok(r.clock.BlockUntilContext(t.Context(), floods))
	if r.backlog() > nodeBudget+floods*(attemptReserve+bufferOverhead) || r.droppedFor(noRoom) > 0 {
		t.Errorf("%d bytes wait, and %d lines were dropped", r.backlog(), r.droppedFor(noRoom))
	}
	for range floods / 10 { // Every flood has had a turn after these, and counts as one.
		r.round()
	}

	bystander := r.begin(t.Context())
	bystander.Logger().Info("hello")
	r.round()
	r.wantLog(bystander, false, "hello")

	timeOut()
	handlers.Wait()
}

func TestBackPressureLosesNoLine(t *testing.T) {
	r := newRig(t, testserver.Stores(t))
	const floods, lines = 8, 300
	var buffers []*Buffer
	var finished atomic.Int32
	var want []string
	for i := range lines {
		want = append(want, strconv.Itoa(i))
	}
	for range floods {
		b := r.begin(t.Context())
		buffers = append(buffers, b)
		go func() {
			for i := range lines {
				b.Logger().Info(longLine(i))
			}
			finished.Add(1)
		}()
	}
	r.ok(r.clock.BlockUntilContext(t.Context(), 1))
	for finished.Load() < floods {
		r.round()
	}
	r.storeAll()
	for _, b := range buffers {
		r.wantLog(b, false, want...)
	}
}

func TestInAnOutageWorkGoesOnAndDroppedLinesAreMarked(t *testing.T) {
	r := newRig(t, testserver.Stores(t))
	const lines = 400
	buffers := make([]*Buffer, 5)
	for i := range buffers {
		buffers[i] = r.begin(t.Context())
		buffers[i].Logger().Info("first")
	}
	r.stall()
	for _, b := range buffers {
		for i := range lines {
			b.Logger().Info(longLine(i))
		}
	}
	if r.backlog() > nodeBudget {
		t.Errorf("%d bytes wait", r.backlog())
	}
	r.storeAll()
	got := r.log(buffers[len(buffers)-1])
	dropped := 1 + lines - (len(got) - 1)
	marker := fmt.Sprintf("[%d lines dropped", dropped)
	if got[0] != "first" || !strings.Contains(got[len(got)-2], marker) || got[len(got)-1] != strconv.Itoa(lines-1) || r.droppedFor(noRoom) < dropped {
		t.Errorf("got %d lines that end with %q, and %d were counted as dropped", len(got), got[len(got)-2:], r.droppedFor(noRoom))
	}
}

func TestEndedAttemptsStayUnderTheCeiling(t *testing.T) {
	r := newRig(t, testserver.Stores(t))
	r.begin(t.Context()).Logger().Info("first")
	r.stall()
	leaving, leave := context.WithCancel(t.Context())
	leave()
	for range 2 * nodeCeiling / LineLimit {
		b := r.Open(t.Context(), store.Hold{}, 1, Cleaner{})
		b.Logger().Info(longLine(0))
		r.Finish(leaving, b)
	}
	if r.backlog() > nodeCeiling+LineLimit || r.droppedFor(noRoom) == 0 {
		t.Errorf("%d bytes wait, and %d lines were counted as dropped", r.backlog(), r.droppedFor(noRoom))
	}
}

func TestLateLinesArriveUnlessTheAttemptWasTakenOverOrDeleted(t *testing.T) {
	r := newRig(t, testserver.Stores(t))
	ended, takenOver, deleted, stillRunning := r.begin(t.Context()), r.begin(t.Context()), r.begin(t.Context()), r.begin(t.Context())
	for _, b := range []*Buffer{ended, takenOver, deleted, stillRunning} {
		b.Logger().Info("late")
	}
	r.stall()
	r.end(takenOver, store.Lost)
	r.end(stillRunning, store.Lost)
	for _, b := range []*Buffer{ended, takenOver, deleted} {
		b.Progress(3, 4)
		r.finish(b)
	}
	r.end(ended, store.Failed)
	r.end(deleted, store.Failed)
	r.wantLog(ended, true)
	r.transact(func(s *store.Session) error {
		ids := []store.ID{deleted.Hold.ExecutionID}
		_, err := s.DeleteLogs(ids)
		return errors.Join(err, s.DeleteExecutions(ids))
	})

	r.storeAll()
	r.wantLog(ended, false, "late")
	for _, b := range []*Buffer{takenOver, deleted, stillRunning} {
		r.wantLog(b, false)
	}
	rows, err := r.store.Session(t.Context()).Executions(ended.Hold.ExecutionID, takenOver.Hold.ExecutionID)
	r.ok(err)
	if rows[0].ProgressDone != 3 || rows[1].ProgressDone != 0 || r.droppedFor(notHeld) != 3 {
		t.Errorf("got the progress %d and %d, and %d lines were counted", rows[0].ProgressDone, rows[1].ProgressDone, r.droppedFor(notHeld))
	}
}

func TestARefusedLineIsCountedAndMarked(t *testing.T) {
	r := newRig(t, testserver.Embedded(t))
	r.ok(r.stores.DB.Exec(`CREATE TRIGGER picky BEFORE INSERT ON belfry_log_lines
		WHEN NEW.text = 'bad' OR NEW.execution_id = 2 AND NEW.number = 2 BEGIN SELECT RAISE(ABORT, 'no'); END`).Error)
	marked, unmarkable := r.begin(t.Context()), r.begin(t.Context())
	for _, text := range []string{"one", "bad", "three"} {
		marked.Logger().Info(text)
		unmarkable.Logger().Info(text)
	}
	r.storeAll()
	r.wantLog(marked, false, "one", "… [1 line dropped: the database refused it]", "three")
	r.wantLog(unmarkable, true, "one", "three")
	if r.droppedFor(refused) != 2 {
		t.Errorf("%d lines were counted as refused", r.droppedFor(refused))
	}
}

func TestAnExitingNodeStoresWhatIsLeft(t *testing.T) {
	r := newRig(t, testserver.Stores(t))
	b := r.begin(t.Context())
	b.Logger().Info("last words")
	exiting, exit := context.WithCancel(t.Context())
	exit()
	r.Finish(exiting, b)
	r.Writer.Run(exiting)
	r.wantLog(b, false, "last words")
}

func TestALongLogOfShortLinesCostsLittleOnceStored(t *testing.T) {
	var lines backlog
	for range 3 * LogLimit / leastLine {
		lines.add(store.LogLine{})
	}
	kept := len(lines.head) + len(lines.tail)
	if cut := lines.cutThrough - lines.cutFrom + 1; int64(kept)+cut != lines.last || kept*leastLine > LogLimit || kept*leastLine < LogLimit-spanBytes {
		t.Errorf("of %d lines, %d are kept and %d cut", lines.last, kept, cut)
	}
	lines.remove(lines.next(math.MaxInt))
	lines.remove(lines.next(math.MaxInt))
	if !lines.empty() || lines.memory != 0 || len(lines.tailSpans) > LogLimit/spanBytes {
		t.Errorf("%d bytes and %d spans are left", lines.memory, len(lines.tailSpans))
	}
}
