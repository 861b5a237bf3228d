package firing

import (
	"slices"
	"sync"

	"github.com/belfry/belfry/scheduler/internal/coord"
	"github.com/belfry/belfry/scheduler/internal/loop"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// claim is a due time on its way from Redis to SQL.
type claim struct {
	coord.Claim
	fromCode bool // Its due time is on the schedule of this node's code.
	// idTaken is set when another execution already has the id that follows from this due time.
	idTaken bool

	queuedAt   int64 // When the first of the claims that it stands for was won.
	comeBackAt int64 // When to try it again. It is 0 until it has been tried once.
}

// intake holds claims until they are settled, oldest first. It keeps one for each job, which
// bounds it: settling a job's latest claim settles the earlier ones too.
type intake struct {
	filled loop.Signal

	mu       sync.Mutex
	order    []store.ID
	queued   map[store.ID]claim
	parked   map[store.ID]claim // These were tried, and wait for a lock or for the job's execution before.
	unparkAt int64              // No parked claim is to be tried before this time.
	// taken has the jobs whose claims are being settled. It is true for one that was unparked meanwhile.
	taken map[store.ID]bool
}

func newIntake() *intake {
	return &intake{filled: loop.NewSignal(), queued: map[store.ID]claim{}, parked: map[store.ID]claim{}, unparkAt: store.Never, taken: map[store.ID]bool{}}
}

func (in *intake) add(claims []claim) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, c := range claims {
		in.enqueue(c)
	}
}

func (in *intake) enqueue(c claim) {
	c.idTaken = c.idTaken || in.parked[c.JobID].idTaken
	delete(in.parked, c.JobID)
	earlier, known := in.queued[c.JobID]
	if !known {
		in.order = append(in.order, c.JobID)
	}
	c.queuedAt = c.At
	if known && earlier.comeBackAt == 0 {
		c.queuedAt = earlier.queuedAt
	}
	if c.Due >= earlier.Due {
		in.queued[c.JobID] = c
	}
	in.filled.Raise()
}

// take returns the oldest claims. It passes over a job whose earlier claim is still being settled.
// The intake is not idle until done is called.
func (in *intake) take(most int) []claim {
	in.mu.Lock()
	defer in.mu.Unlock()
	claims := make([]claim, 0, min(most, len(in.order)))
	var passed []store.ID
	for len(in.order) > 0 && len(claims) < most {
		id := in.order[0]
		in.order = in.order[1:]
		if _, isTaken := in.taken[id]; isTaken {
			passed = append(passed, id)
			continue
		}
		claims = append(claims, in.queued[id])
		delete(in.queued, id)
		in.taken[id] = false
	}
	if len(claims) > 0 && len(in.order) > 0 {
		in.filled.Raise()
	}
	in.order = slices.Insert(in.order, 0, passed...)
	return claims
}

// done ends a take, and parks those of its claims that have to wait.
func (in *intake) done(taken, waiting []claim) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, c := range waiting {
		switch _, superseded := in.queued[c.JobID]; {
		case superseded:
		case in.taken[c.JobID]: // What it waits for may have ended after its transaction looked.
			in.enqueue(c)
		default:
			in.parked[c.JobID] = c
			in.unparkAt = min(in.unparkAt, c.comeBackAt)
		}
	}
	for _, c := range taken {
		delete(in.taken, c.JobID)
	}
	in.filled.Raise() // There may be claims that were passed over, or an earlier time to unpark at.
}

// settling counts the claims that have been taken, and are not done.
func (in *intake) settling() int {
	in.mu.Lock()
	defer in.mu.Unlock()
	return len(in.taken)
}

func (in *intake) unpark(id store.ID) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if c, parked := in.parked[id]; parked {
		in.enqueue(c)
	}
	if _, isTaken := in.taken[id]; isTaken {
		in.taken[id] = true
	}
}

// nextUnpark is the earliest time at which a parked claim may be due another try, or store.Never.
func (in *intake) nextUnpark() int64 {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.unparkAt
}

// unparkDue gives another try to the parked claims whose time has come. It drops those that are too
// old to keep their due times from being missed.
func (in *intake) unparkDue(now int64) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.unparkAt = store.Never
	for id, c := range in.parked {
		switch {
		case now-c.At > coord.ClaimLife.Milliseconds():
			delete(in.parked, id)
		case c.comeBackAt <= now:
			in.enqueue(c)
		default:
			in.unparkAt = min(in.unparkAt, c.comeBackAt)
		}
	}
}

func (in *intake) has(id store.ID) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	_, queued := in.queued[id]
	_, parked := in.parked[id]
	_, taken := in.taken[id]
	return queued || parked || taken
}

// backlog counts the queued claims, unless the first of them has been tried before. That one waits
// for its job's outcome to be stored, so outcomes must not be made to wait for it in turn.
func (in *intake) backlog() int {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.order) == 0 || in.queued[in.order[0]].comeBackAt != 0 {
		return 0
	}
	return len(in.order)
}

// idle reports whether every claim that can be settled has been.
func (in *intake) idle() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return len(in.order) == 0 && len(in.taken) == 0
}
