package engine

import (
	"sync"

	"github.com/belfry/belfry/scheduler/internal/loop"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// intake holds claims until they are settled, oldest first. It keeps one for each job, which
// bounds it: settling a job's latest claim settles the earlier ones too.
type intake struct {
	filled loop.Signal

	mu     sync.Mutex
	order  []store.ID
	queued map[store.ID]claim
	parked map[store.ID]claim // Those that have to wait, for a lock or for the execution before.
	taken  bool
}

func newIntake() *intake {
	return &intake{filled: loop.NewSignal(), queued: map[store.ID]claim{}, parked: map[store.ID]claim{}}
}

func (in *intake) add(claims []claim) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, c := range claims {
		in.enqueue(c)
	}
}

func (in *intake) enqueue(c claim) {
	delete(in.parked, c.JobID)
	earlier, known := in.queued[c.JobID]
	if !known {
		in.order = append(in.order, c.JobID)
	}
	if c.queuedAt = c.At; known && !earlier.waited {
		c.queuedAt = earlier.queuedAt
	}
	if c.Due >= earlier.Due {
		in.queued[c.JobID] = c
	}
	in.filled.Raise()
}

// take returns the oldest claims. The intake is not idle until done is called.
func (in *intake) take(most int) []claim {
	in.mu.Lock()
	defer in.mu.Unlock()
	claims := make([]claim, min(most, len(in.order)))
	for i, id := range in.order[:len(claims)] {
		claims[i] = in.queued[id]
		delete(in.queued, id)
	}
	if in.order = in.order[len(claims):]; len(in.order) > 0 {
		in.filled.Raise()
	}
	in.taken = len(claims) > 0
	return claims
}

// done ends a take, and parks those of its claims that have to wait.
func (in *intake) done(waiting []claim) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.taken = false
	for _, c := range waiting {
		if _, superseded := in.queued[c.JobID]; !superseded {
			c.waited = true
			in.parked[c.JobID] = c
		}
	}
}

func (in *intake) unpark(id store.ID) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if c, ok := in.parked[id]; ok {
		in.enqueue(c)
	}
}

// unparkAll gives every parked claim another try, but drops those won before a time.
func (in *intake) unparkAll(wonSince int64) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for id, c := range in.parked {
		if delete(in.parked, id); c.At >= wonSince {
			in.enqueue(c)
		}
	}
}

func (in *intake) has(id store.ID) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	_, queued := in.queued[id]
	_, parked := in.parked[id]
	return queued || parked
}

// backlog counts the claims that are yet to be taken for the first time. A parked one may be
// waiting for the very outcome that would be held back for it.
func (in *intake) backlog() int {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.order) == 0 || in.queued[in.order[0]].waited {
		return 0
	}
	return len(in.order)
}

// idle reports whether every claim that can be settled has been.
func (in *intake) idle() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return len(in.order) == 0 && !in.taken
}
