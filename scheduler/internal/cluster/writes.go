package cluster

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/belfry/belfry/internal/base/faultlog"
	"github.com/belfry/belfry/scheduler/internal/loop"
	"github.com/belfry/belfry/scheduler/internal/store"
)

const (
	// stallAfter is how long writes to history may hang or fail before the node calls itself unready.
	stallAfter = 2 * time.Second
	// failureMemory is how long a failure counts when nothing has been tried since.
	failureMemory = 5 * time.Second
)

// writeWatch follows the transactions that settle due times and store outcomes. Heartbeats cannot
// stand in for them: a database with a full disk or a locked table still answers those.
// Its times are uptimes.
type writeWatch struct {
	mu sync.Mutex
	// A success of one kind of write says nothing of another.
	kinds map[string]*writeKind
}

type writeKind struct {
	underWay               []time.Duration // When each of its open transactions started, oldest first.
	failing                bool
	failingSince, failedAt time.Duration
	cause                  string
}

// watchedWrite is one transaction.
type watchedWrite struct {
	kind      *writeKind
	startedAt time.Duration
}

func (w *writeWatch) begin(name string, now time.Duration) watchedWrite {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.kinds == nil {
		w.kinds = map[string]*writeKind{}
	}
	if w.kinds[name] == nil {
		w.kinds[name] = &writeKind{}
	}
	kind := w.kinds[name]
	kind.underWay = append(kind.underWay, now)
	kind.failing = kind.failing && now-kind.failedAt < failureMemory
	return watchedWrite{kind: kind, startedAt: now}
}

// end takes a transaction's result. One that had nothing to write proves nothing.
func (w *writeWatch) end(write watchedWrite, now time.Duration, wrote bool, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	kind := write.kind
	at := slices.Index(kind.underWay, write.startedAt)
	kind.underWay = slices.Delete(kind.underWay, at, at+1)
	switch {
	case err != nil:
		if !kind.failing {
			kind.failing, kind.failingSince = true, write.startedAt
		}
		kind.failedAt, kind.cause = now, faultlog.Cause(err).Error()
	case wrote:
		kind.failing = false
	}
}

// forgetFailures is for when the database was unreachable, which explains them.
func (w *writeWatch) forgetFailures() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, kind := range w.kinds {
		kind.failing = false
	}
}

// stall reports whether some kind of write does not get through, and the last error if there was one.
func (w *writeWatch) stall(now time.Duration) (cause string, stalled bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, kind := range w.kinds {
		underWay := len(kind.underWay) > 0
		if kind.failing && kind.failedAt-kind.failingSince >= stallAfter && (underWay || now-kind.failedAt < failureMemory) {
			return kind.cause, true
		}
		stalled = stalled || underWay && now-kind.underWay[0] >= stallAfter
	}
	return "", stalled
}

// WriteHistory is a pipelined Transact for work that adds or changes executions. The node's health follows how it goes.
func (m *Membership) WriteHistory(ctx context.Context, doing string, work func(*store.Session) error) error {
	write, wrote := m.writes.begin(doing, m.Clock.Uptime()), false
	err := m.CallSQL(ctx, func(ctx context.Context) error {
		return m.Store.TransactPipelined(ctx, func(session *store.Session) error {
			err := work(session)
			wrote = session.WroteHistory()
			return err
		})
	})
	m.noteStall() // A write that hung and has now got through may have made due times late.
	m.writes.end(write, m.Clock.Uptime(), wrote, err)
	return err
}

// noteStall writes a stall among the node's troubles. It reaches back, since a node may first try to
// write some seconds after the database began to refuse.
func (m *Membership) noteStall() {
	if cause, stalled := m.writes.stall(m.Clock.Uptime()); stalled && m.sql.isUp() {
		now := m.Clock.Millis()
		m.troubles.note(store.Trouble{Reason: store.DatabaseDown, From: now - 2*m.cfg.Window.Milliseconds(), Through: now, Stall: &cause})
	}
}

var errProbeDone = errors.New("the probe's row was accepted")

// probeWrites tries a write of its own while another node says that it is stalled. This node may
// have had nothing to write, because that node holds the marks of all the jobs that are due.
func (m *Membership) probeWrites(ctx context.Context) {
	var ids store.IDs
	for loop.Pause(ctx, m.Clock, m.beatInterval()/2, nil) {
		if m.cfg.ReadOnly || m.peers.Load().stall == nil {
			continue
		}
		write := m.writes.begin("probing", m.Clock.Uptime())
		err := m.Transact(ctx, func(session *store.Session) error {
			id := ids.Next(m.Clock.Millis())
			return cmp.Or(session.AddExecutions([]store.Execution{{ID: id, ManualID: id}}), errProbeDone) // An error rolls it back.
		})
		if errors.Is(err, errProbeDone) {
			err = nil
		}
		m.writes.end(write, m.Clock.Uptime(), true, err)
		m.Report("trying a write", err)
	}
}
