package runlog

import (
	"context"
	"maps"
	"slices"

	"github.com/belfry/belfry/scheduler/internal/loop"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// state is what is stored of an attempt outside the log table.
type state struct {
	buffer                 *Buffer
	progress               *progress
	incomplete, notedInSQL bool
}

func (b *Buffer) stateChanged() bool { return b.progress != nil || b.incomplete() != b.notedInSQL }

// queueState has a buffer's state stored, if SQL does not have it yet.
func (w *Writer) queueState(b *Buffer) {
	if b.stateChanged() && !b.stateQueued {
		b.stateQueued = true
		w.states = append(w.states, b)
		w.statesWaiting.Raise()
	}
}

// storeStates stores one round of states.
func (w *Writer) storeStates(ctx context.Context) (behind bool, err error) {
	w.mu.Lock()
	states := make([]state, min(len(w.states), store.BatchSize))
	for i := range states {
		b := w.states[i]
		states[i] = state{buffer: b, progress: b.progress, incomplete: b.incomplete(), notedInSQL: b.notedInSQL}
	}
	w.mu.Unlock()
	if len(states) == 0 {
		return false, nil
	}

	_, err = loop.Isolate(states, func(states []state) error {
		return w.Transact(ctx, func(session *store.Session) error { return w.saveStates(session, states) })
	})
	if isOutage(ctx, err) {
		return true, err
	}
	// A state that the database has refused is given up, since it would be refused again.
	w.mu.Lock()
	buffers := slices.Clone(w.states[:len(states)])
	w.states = slices.Delete(w.states, 0, len(states))
	behind = len(w.states) >= store.BatchSize
	if len(w.states) > 0 {
		w.statesWaiting.Raise()
	}
	for _, s := range states {
		b := s.buffer
		if b.progress == s.progress {
			b.progress = nil
		}
		b.notedInSQL, b.stateQueued = s.incomplete, false
		w.queueState(b)
		b.announceChange()
	}
	w.mu.Unlock()
	w.Stored(executionsOf(buffers)...)
	return behind, err
}

func (w *Writer) saveStates(session *store.Session, states []state) error {
	buffers := make([]*Buffer, len(states))
	for i, s := range states {
		buffers[i] = s.buffer
	}
	latestAttempts, err := session.LockLatestAttempts(executionsOf(buffers))
	if err != nil {
		return err
	}
	rejected, err := w.rejected(session, buffers)
	if err != nil {
		return err
	}
	progressed := map[store.ID]store.Execution{}
	var incomplete, complete []store.AttemptKey
	for _, s := range states {
		id := s.buffer.Hold.ExecutionID
		if rejected[s.buffer] {
			continue
		}
		// An execution shows the progress of its latest attempt only.
		if s.progress != nil && s.buffer.Attempt >= latestAttempts[id] {
			progressed[id] = store.Execution{ID: id, ProgressDone: s.progress.done, ProgressTotal: s.progress.total}
		}
		switch {
		case s.incomplete && !s.notedInSQL:
			incomplete = append(incomplete, s.buffer.key())
		case !s.incomplete && s.notedInSQL:
			complete = append(complete, s.buffer.key())
		}
	}
	if err := session.SaveProgress(slices.Collect(maps.Values(progressed))); err != nil {
		return err
	}
	if err := session.NoteIncompleteLogs(incomplete); err != nil {
		return err
	}
	return session.NoteCompleteLogs(complete)
}
