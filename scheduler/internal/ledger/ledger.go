// Package ledger decides what becomes of a job's due times. It is pure: the caller holds the job's
// mark locked, and stores the plan in the same transaction. Times are Unix milliseconds.
package ledger

import (
	"time"

	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/schedule"
)

// Mode says who is settling, and so what they may do.
type Mode int

const (
	// Claim is a node that can run the job.
	Claim Mode = iota
	// Sweep is the leader, which only records the due times that are too old to run.
	Sweep
	// Close is a change that ends the schedule, and so can leave no due time for later.
	Close
)

// Blocker is an unfinished execution of a job that forbids overlap.
type Blocker struct {
	ID store.ID
	// OverlapsThrough is the last instant at which it is known that it would have been unfinished even
	// if Belfry had started it on time. A due time up to then is skipped. A later one is held up only by
	// Belfry's own delay so far, and therefore waits. For an execution that has not started, it is when it was to start.
	OverlapsThrough int64
	// WaitsForPool is set while only its pool keeps it from running. That is no delay of Belfry's.
	WaitsForPool bool
}

// Situation is all that a decision depends on.
type Situation struct {
	Mode           Mode
	Schedule       *schedule.Schedule
	ForbidsOverlap bool
	CatchesUp      bool  // The latest missed due time is run late.
	CatchesUpAll   bool  // Every missed due time is run late.
	CatchingUp     bool  // One of those late runs is unfinished.
	LateLimit      int64 // How late a missed due time may be run, or 0 for no limit.
	Mark           store.Mark
	Blocker        *Blocker
	Now            int64
	Window         int64 // How long a due time can be claimed.
	ClaimedAt      int64 // When the claim was won. A due time that could be claimed then can still run, however long the claim has waited.
	OldScheduleDue int64 // A due time of the older schedule in the claiming node's own code.
	Room           int   // How many executions may be added.
	Why            Why
	Frozen         []store.Period // The job's freezes from the mark through now, in order.
	PoolIsFull     bool
}

// Why gives the reason that a due time was missed, and the last instant that has the same one.
type Why func(due int64) (reason store.Reason, through int64)

// Decision becomes one row of history. It is either an execution to run (QUEUED), or a gap: a range of
// due times that are skipped or missed.
type Decision struct {
	Status      store.Status
	Reason      store.Reason
	First, Last int64
	Count       int64
	CatchUp     bool
	Kept        bool // The missed due times are to run after all, so they get no row yet.
	BlockerID   store.ID
}

// Plan is all that Settle has decided, with the mark as it is afterwards.
type Plan struct {
	Decisions []Decision
	Mark      store.Mark
	// ComeBackAt is when the claimant should look again at a due time that has to wait, or 0.
	ComeBackAt int64
	// BlockerSetsNextDue is set when a fixed delay now counts from the blocker's finish.
	BlockerSetsNextDue bool
}

type planner struct {
	Situation
	Plan
}

// Settle decides every due time that can be decided now, in order.
func Settle(s Situation) Plan {
	s.ClaimedAt = min(s.ClaimedAt, s.Now) // Redis's clock may have been ahead when it stamped the claim.
	p := planner{Situation: s, Plan: Plan{Mark: s.Mark}}
	if !s.ForbidsOverlap {
		p.Blocker = nil
	}
	p.applyFreezes()
	if s.Schedule.Spec().Kind == schedule.Delay {
		p.settleDelay()
	} else {
		p.settleSeries()
	}
	return p.Plan
}

func (p *planner) settleSeries() {
	mark := &p.Plan.Mark
	for {
		p.expire()
		p.catchUp()
		if p.Mode == Sweep {
			return
		}
		due := mark.NextDueAt
		if due > p.Now {
			break
		}
		if p.joinsCatchUp(due) {
			p.miss(due, due, store.Unknown)
		} else if !p.offer(due) {
			return
		}
		mark.NextDueAt = Next(p.Schedule, due)
	}
	if p.OldScheduleDue > mark.LastDueAt && p.OldScheduleDue <= p.Now && p.OldScheduleDue >= p.ClaimedAt-p.Window {
		if _, frozen := p.frozenAt(p.OldScheduleDue); frozen {
			p.addFrozen(p.OldScheduleDue, p.OldScheduleDue)
		} else {
			p.offer(p.OldScheduleDue)
		}
	}
}

// expire records the due times at the mark that are frozen, or too old to claim.
func (p *planner) expire() {
	mark := &p.Plan.Mark
	for {
		p.skipFrozen()
		first := mark.NextDueAt
		limit := p.Now - p.Window
		if first <= p.ClaimedAt {
			limit = p.ClaimedAt - p.Window
		}
		if first >= limit {
			return
		}
		// A due time that had already come when the one before it became an execution was left waiting
		// for that execution. It gets a second window, and is caught up only if it is still the job's latest.
		wasLeftWaiting := Previous(p.Schedule, limit) <= p.Situation.Mark.AdmittedAt
		if wasLeftWaiting {
			limit -= p.Window
		}
		if first >= limit {
			return
		}
		last := max(first, Previous(p.Schedule, min(limit, p.nextFreeze(first))))
		switch {
		case wasLeftWaiting && p.overlaps(first):
			last = min(last, max(first, Previous(p.Schedule, p.Blocker.OverlapsThrough+1)))
			p.gap(store.Skipped, p.Blocker.reason(), first, last)
		case wasLeftWaiting && (!p.CatchesUp || first < last || Next(p.Schedule, last) <= p.Now):
			p.miss(first, last, p.congestion())
		case p.CatchesUp && !p.tooLate(last):
			p.dropCatchUp()
			if first < last {
				p.miss(first, max(first, Previous(p.Schedule, last)), p.ownDelay())
			}
			p.keepForCatchUp(last)
		default:
			p.dropCatchUp()
			p.miss(first, last, p.ownDelay())
		}
		mark.NextDueAt = Next(p.Schedule, last)
	}
}

func (p *planner) overlaps(due int64) bool {
	return p.Blocker != nil && due <= p.Blocker.OverlapsThrough
}

// ownDelay is the reason for a missed due time that no trouble of any node explains. It is overload
// if the job's earlier executions are themselves waiting or late.
func (p *planner) ownDelay() store.Reason {
	if p.Blocker != nil && !p.overlaps(p.Now-p.Window/5) || p.Mode == Claim && p.Room <= 0 {
		return p.congestion()
	}
	return store.Unknown
}

// congestion is why a job's earlier executions wait.
func (p *planner) congestion() store.Reason {
	if p.PoolIsFull {
		return store.PoolFull
	}
	return store.Overloaded
}

// reason is why the due times behind a blocker are skipped.
func (b *Blocker) reason() store.Reason {
	if b.WaitsForPool {
		return store.PoolFull
	}
	return store.Overlap
}

func (p *planner) tooLate(due int64) bool {
	return p.LateLimit > 0 && p.earliestStart() > due+p.LateLimit
}

func (p *planner) keepForCatchUp(due int64) {
	mark := &p.Plan.Mark
	mark.CatchUpAt, mark.LastDueAt = due, max(mark.LastDueAt, due)
}

// catchUp runs the missed due time that the mark keeps, gives it up, or leaves it for later.
func (p *planner) catchUp() {
	mark := &p.Plan.Mark
	switch {
	case mark.CatchUpAt == 0:
	case p.Mode == Close || p.tooLate(mark.CatchUpAt):
		p.dropCatchUp()
	case p.Mode == Claim && p.Blocker == nil && p.Room > 0:
		p.run(mark.CatchUpAt, true)
		mark.CatchUpAt = 0
	}
	mark.CatchUpUntil = 0
	if mark.CatchUpAt != 0 && p.LateLimit > 0 {
		mark.CatchUpUntil = mark.CatchUpAt + p.LateLimit
	}
}

func (p *planner) dropCatchUp() {
	if due := p.Plan.Mark.CatchUpAt; due != 0 {
		p.miss(due, due, p.ownDelay())
		p.Plan.Mark.CatchUpAt = 0
	}
}

// offer runs or skips a claimable due time, or else reports that it has to wait.
func (p *planner) offer(due int64) (settled bool) {
	switch {
	case p.Room > 0 && p.Blocker == nil:
		p.run(due, false)
	case p.overlaps(due), p.Mode == Close && p.Blocker != nil && p.Now-due < p.Window/5:
		p.gap(store.Skipped, p.Blocker.reason(), due, due)
	case p.Mode == Close:
		p.miss(due, due, p.ownDelay())
	default:
		p.waitFor(due)
		return false
	}
	return true
}

// waitFor asks the claimant to come back: less often the longer the due time has waited, and at the
// moment when a blocker that is still running would be known to overlap it.
func (p *planner) waitFor(due int64) {
	wait := min(max((p.Now-due)/2, p.Window/50), p.Window/5)
	if p.Blocker != nil {
		wait = min(wait, due-p.Blocker.OverlapsThrough)
	}
	p.ComeBackAt = p.Now + max(wait, shortestWait)
}

// shortestWait keeps a claimant from spinning behind a blocker whose handler returned just in time.
const shortestWait = 5

// settleDelay has one due time at a time: the next is set when its execution finishes.
func (p *planner) settleDelay() {
	mark := &p.Plan.Mark
	due := mark.NextDueAt
	switch {
	case due > p.Now:
	case p.Blocker != nil:
		mark.NextDueAt, p.BlockerSetsNextDue = store.Never, true
	case p.Mode == Sweep:
		// An overdue delay is not missed, it runs at once. Only with no handler to run it do its
		// due times go by, and then the latest is kept for the node that brings the handler.
		every, through := p.Schedule.Spec().Every.Milliseconds(), min(p.Now-p.Window, End(p.Schedule))
		if reason, _ := p.Why(p.Now - p.Window); (reason == store.HandlerMissing || reason == store.NoMatchingNode) && through-due >= every {
			passed := (through - due) / every
			p.add(Decision{Status: store.Missed, Reason: reason, First: due, Last: due + (passed-1)*every, Count: passed})
			mark.NextDueAt = due + passed*every
		}
	case p.offer(due):
		mark.NextDueAt = store.Never
	}
}

func (p *planner) run(due int64, catchUp bool) {
	p.add(Decision{Status: store.Queued, First: due, Last: due, Count: 1, CatchUp: catchUp})
	p.Room--
	p.Plan.Mark.AdmittedAt = p.Now
	if p.ForbidsOverlap {
		p.Blocker = &Blocker{}
	}
}

// miss records a range of due times as missed, split wherever the reason changes. Where the nodes'
// troubles give no reason, it uses otherwise.
func (p *planner) miss(first, last int64, otherwise store.Reason) {
	for first <= last {
		reason, through := p.Why(first)
		if reason == store.Unknown {
			reason = otherwise
		}
		end := last
		if through < last {
			end = max(first, Previous(p.Schedule, through+1))
		}
		p.addMissed(reason, first, end)
		if end == last {
			return
		}
		first = Next(p.Schedule, end)
	}
}

func (p *planner) gap(status store.Status, reason store.Reason, first, last int64) {
	decision := Decision{Status: status, Reason: reason, First: first, Last: last, Count: p.count(first, last)}
	if status == store.Skipped {
		decision.BlockerID = p.Blocker.ID
	}
	p.add(decision)
}

// count is how many due times there are from one through another.
func (p *planner) count(first, last int64) int64 {
	if first == last {
		return 1
	}
	return 1 + p.Schedule.Count(time.UnixMilli(first), time.UnixMilli(last))
}

func (p *planner) add(decision Decision) {
	p.Plan.Mark.LastDueAt = max(p.Plan.Mark.LastDueAt, decision.Last)
	if n := len(p.Decisions); n > 0 && Continues(p.Schedule, p.Decisions[n-1], decision) {
		p.Decisions[n-1].Last = decision.Last
		p.Decisions[n-1].Count += decision.Count
		return
	}
	p.Decisions = append(p.Decisions, decision)
}

// Continues reports whether a gap follows straight on from another, for the same cause.
func Continues(s *schedule.Schedule, earlier, later Decision) bool {
	if earlier.Status == store.Queued || earlier.Status != later.Status || earlier.Reason != later.Reason ||
		earlier.BlockerID != later.BlockerID || earlier.Kept != later.Kept {
		return false
	}
	if spec := s.Spec(); spec.Kind == schedule.Delay {
		return earlier.Last+spec.Every.Milliseconds() == later.First
	}
	return Next(s, earlier.Last) == later.First
}

// Next is the first due time after a time, or store.Never.
func Next(s *schedule.Schedule, after int64) int64 {
	if next, ok := s.Next(time.UnixMilli(after)); ok {
		return next.UnixMilli()
	}
	return store.Never
}

// Previous is the last due time before a time, or 0.
func Previous(s *schedule.Schedule, before int64) int64 {
	if previous, ok := s.Previous(time.UnixMilli(before)); ok {
		return previous.UnixMilli()
	}
	return 0
}
