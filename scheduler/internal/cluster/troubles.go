package cluster

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/belfry/belfry/scheduler/internal/loop"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// troubles is this node's own account of when it could not settle due times. It goes to SQL with
// each heartbeat, so that whichever node records a missed due time can say why.
type troubles struct {
	mu        sync.Mutex
	recent    []store.Trouble
	lastAwake int64
}

const (
	troublesKept = 24
	// longestBlink is the longest that a process which is being scheduled goes without a turn.
	longestBlink = 2 * time.Second
)

// note adds a trouble, or widens the known one that it touches.
func (t *troubles) note(trouble store.Trouble) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for i := range t.recent {
		known := &t.recent[i]
		if known.Reason == trouble.Reason && trouble.From <= known.Through && known.From <= trouble.Through {
			known.From, known.Through, known.Stall = min(known.From, trouble.From), max(known.Through, trouble.Through), trouble.Stall
			return
		}
	}
	if len(t.recent) == troublesKept {
		t.recent = t.recent[1:]
	}
	t.recent = append(t.recent, trouble)
}

func (t *troubles) notedSince(reason store.Reason, since int64) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.ContainsFunc(t.recent, func(known store.Trouble) bool { return known.Reason == reason && known.Through >= since })
}

// noteAwake takes the time since its last call for a pause of the process, if it was that long.
func (t *troubles) noteAwake(now int64) {
	t.mu.Lock()
	last := t.lastAwake
	t.lastAwake = now
	t.mu.Unlock()
	if last != 0 && now-last > longestBlink.Milliseconds() {
		t.note(store.Trouble{Reason: store.NoNodeUp, From: last - longestBlink.Milliseconds(), Through: now})
	}
}

func (t *troubles) list() []store.Trouble {
	t.mu.Lock()
	defer t.mu.Unlock()
	return append([]store.Trouble{}, t.recent...) // It is never nil, which would be stored as NULL.
}

// NoteDelay takes how long something has waited in this node for its turn to be written. A long wait means overload.
func (m *Membership) NoteDelay(waited time.Duration) {
	if waited > m.cfg.Window/5 {
		now := m.Clock.Now()
		m.troubles.note(store.Trouble{Reason: store.Overloaded, From: now.Add(-waited - 2*m.cfg.Window).UnixMilli(), Through: now.UnixMilli()})
	}
}

func (m *Membership) noteOwnTroubles() {
	now := m.Clock.Millis()
	since := now - 2*m.beatInterval().Milliseconds()
	m.troubles.noteAwake(now)
	if !m.serving.Load() || m.Drained() || m.Leaving() {
		m.troubles.note(store.Trouble{Reason: store.NoNodeUp, From: since, Through: now})
	}
	if !m.ClocksAgree() {
		m.troubles.note(store.Trouble{Reason: store.ClocksDisagree, From: since, Through: now})
	}
	m.noteStall()
}

// watchSelf keeps the account of troubles while heartbeats cannot, and logs when the clocks part and meet again.
func (m *Membership) watchSelf(ctx context.Context) {
	agreed := true
	for loop.Pause(ctx, m.Clock, longestBlink/4, nil) {
		m.noteOwnTroubles()
		gap := m.Clock.Gap()
		switch {
		case agreed && gap != 0:
			m.cfg.Log.Error("the clocks of Redis and the database disagree, so no due time is settled", "redis_ahead_by", gap.Round(time.Second))
		case !agreed && gap == 0:
			m.cfg.Log.Info("the clocks of Redis and the database agree again")
		}
		agreed = gap == 0
	}
}

// Evidence is what is known of the nodes that were up at or after a time.
func (m *Membership) Evidence(session *store.Session, since int64) ([]store.Node, error) {
	nodes, err := session.NodesSeenSince(since)
	if err != nil || !m.Joined() {
		return nodes, err
	}
	now := m.Clock.Millis()
	for i := range nodes {
		switch node := &nodes[i]; {
		case node.ID == m.ID:
			*node = m.self()
		case now-node.SeenAt < 2*m.beatInterval().Milliseconds() && !node.Leaving:
			node.SeenAt = now
		}
	}
	return nodes, nil
}
