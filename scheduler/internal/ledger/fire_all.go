package ledger

import (
	"slices"

	"github.com/belfry/belfry/scheduler/internal/store"
)

// This file is the misfire policy fire_all. Missed due times are kept in ranges, which the queue runs
// one by one. The mark moves past them at once, so a long outage holds up no regular due time.

// addMissed records a range as missed, or keeps what of it can still be run.
func (p *planner) addMissed(reason store.Reason, first, last int64) {
	if !p.CatchesUpAll || p.Mode == Close || p.tooLate(last) {
		p.gap(store.Missed, reason, first, last)
		return
	}
	if p.tooLate(first) {
		oldestKept := Next(p.Schedule, p.earliestStart()-p.LateLimit-1)
		p.gap(store.Missed, reason, first, Previous(p.Schedule, oldestKept))
		first = oldestKept
	}
	p.add(Decision{Status: store.Missed, Reason: reason, First: first, Last: last, Count: p.count(first, last), Kept: true})
}

// joinsCatchUp reports whether a due time that could still be claimed goes with the missed ones before
// it. The last seconds of an outage would otherwise be skipped for overlapping its catch-up.
func (p *planner) joinsCatchUp(due int64) bool {
	catchingUp := p.CatchingUp || slices.ContainsFunc(p.Decisions, func(d Decision) bool { return d.Kept })
	return p.CatchesUpAll && p.Mode == Claim && catchingUp && p.Now-due > p.Window/5 && !p.tooLate(due)
}
