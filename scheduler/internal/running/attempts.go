package running

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/belfry/belfry/scheduler/internal/process"
	"github.com/belfry/belfry/scheduler/internal/queue"
	"github.com/belfry/belfry/scheduler/internal/spans"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
)

// mostUnrecorded is how many ended attempts may wait for SQL before the node starts no more.
const mostUnrecorded = 10_000

// attempt is one call of a handler on this node, from when it is given a slot until its ending is stored.
type attempt struct {
	work    *store.Work // Once the attempt has started, only its goroutine uses this.
	hold    store.Hold
	need    string
	ctx     context.Context
	endCtx  context.CancelCauseFunc
	process process.Link
	traced  *spans.Call // It is set once the handler has returned, if tracing is on.
	poll    *poll       // It is set if the node only passes the attempt on to a worker. Such an attempt has no slot.
	// suspect is set for an execution that has lost so many nodes that it may be what kills them.
	suspect bool

	started              atomic.Bool // The transaction that began it has committed.
	calledAt, returnedAt atomic.Int64
}

func newAttempt(work *store.Work) *attempt {
	ctx, cancel := context.WithCancelCause(context.Background())
	return &attempt{work: work, hold: work.Hold(), need: work.Need, ctx: ctx, endCtx: cancel, suspect: work.Losses >= queue.LossLimit-1}
}

// cancel tells the handler to stop.
func (a *attempt) cancel(cause error) {
	a.endCtx(cause)
	if errors.Is(cause, job.ErrLeaseLost) {
		a.process.EndGrace()
	}
}

// attempts is the node's attempts, and the slots that bound how many of them run at once.
type attempts struct {
	limit          int
	manualRunWaits atomic.Bool // A manual run that was given to this node has found no slot.

	mu            sync.Mutex
	byID          map[store.ID]*attempt
	runningByJob  map[store.ID]int
	runningByNeed map[string]int
	usedSlots     int
	// taskSlots is how many of the used slots tasks have. They are counted in tasksByHandler, and not by job or need.
	taskSlots      int
	tasksByHandler map[string]int
	suspects       int
	slotWanted     bool // Something was turned away, so the next slot to be freed should wake the taker.
}

// reserved is how many slots are kept for the first attempt of a job that has nothing running here.
// Half of them are for a job whose handler has nothing running either. So neither a crowd of retries,
// nor one job that piles up, nor a thousand jobs of one handler can shut all the others out.
func (s *attempts) reserved() int { return s.limit / 100 * 2 }

// add gives an attempt a slot, if the node may start it now.
func (s *attempts) add(a *attempt) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	open := s.openToLocked(store.Line{Lane: a.work.Lane, Need: a.need})
	if s.runningByJob[a.hold.JobID] > 0 {
		open = min(open, s.freeLocked()-s.reserved())
	}
	// An earlier attempt is still here if its handler ignored being taken over. Suspects go one at a
	// time, so that if one of them does kill the node, the others are not there.
	if open < 1 || s.byID[a.hold.ExecutionID] != nil || a.suspect && s.suspects > 0 {
		s.slotWanted = true
		return false
	}
	s.byID[a.hold.ExecutionID] = a
	s.countSlot(a, 1)
	if a.suspect {
		s.suspects++
	}
	return true
}

// addWithoutSlot lists an attempt that is on its way to a worker.
func (s *attempts) addWithoutSlot(a *attempt) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byID[a.hold.ExecutionID] != nil {
		s.slotWanted = true
		return false
	}
	s.byID[a.hold.ExecutionID] = a
	return true
}

// freeSlot reports whether anything is waiting for the slot.
func (s *attempts) freeSlot(a *attempt) (wanted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.countSlot(a, -1)
	return s.takeWanted()
}

// countSlot counts an attempt's slot as taken for a change of 1, and as free again for -1.
func (s *attempts) countSlot(a *attempt, change int) {
	s.usedSlots += change
	if a.hold.JobID.IsTaskKind() {
		s.taskSlots += change
		addToCount(s.tasksByHandler, a.need, change)
		return
	}
	addToCount(s.runningByNeed, a.need, change)
	addToCount(s.runningByJob, a.hold.JobID, change)
}

func addToCount[K comparable](counts map[K]int, key K, change int) {
	counts[key] += change
	if counts[key] == 0 {
		delete(counts, key)
	}
}

// remove forgets an attempt whose slot is free already, and reports whether anything is waiting for that.
func (s *attempts) remove(a *attempt) (wanted bool) {
	a.cancel(nil)
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.byID, a.hold.ExecutionID)
	if a.suspect {
		s.suspects--
	}
	return s.takeWanted()
}

func (s *attempts) takeWanted() bool {
	wanted := s.slotWanted
	s.slotWanted = false
	return wanted
}

// openTo is how many slots the executions of a line may take. If that is none, the next slot to be freed wakes the taker.
func (s *attempts) openTo(line store.Line) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	open := s.openToLocked(line)
	s.slotWanted = s.slotWanted || open < 1
	return open
}

func (s *attempts) openToLocked(line store.Line) int {
	switch {
	case line.HasParts():
		return s.openToParts(line)
	case line.HasTasks():
		return s.openToTasks(line)
	case line.Lane != store.FirstAttempts:
		return s.freeLocked() - s.reserved()
	case s.runningByNeed[line.Need] > 0:
		return s.freeLocked() - s.reserved()/2
	}
	return s.freeLocked()
}

// freeOrWait counts the free slots. If there is none, the next slot to be freed wakes the taker.
func (s *attempts) freeOrWait() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.slotWanted = s.slotWanted || s.freeLocked() == 0
	return s.freeLocked()
}

func (s *attempts) free() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.freeLocked()
}

func (s *attempts) freeLocked() int {
	return min(s.limit-s.usedSlots, s.limit+mostUnrecorded-len(s.byID))
}

func (s *attempts) running() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.usedSlots
}

func (s *attempts) recording() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.byID) - s.usedSlots
}

func (s *attempts) count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.byID)
}

func (s *attempts) find(id store.ID) *attempt {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byID[id]
}

// started leaves out the attempts whose transaction is still under way.
func (s *attempts) started() map[store.Hold]*attempt {
	s.mu.Lock()
	defer s.mu.Unlock()
	started := make(map[store.Hold]*attempt, len(s.byID))
	for _, a := range s.byID {
		if a.started.Load() {
			started[a.hold] = a
		}
	}
	return started
}
