package ledger

import (
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/schedule"
)

// This file is what freezes do to due times. One of a series that lies inside a freeze is skipped, however
// late it is settled. A once or fixed-delay job has no next time to fall back on, so its due time becomes an
// execution as usual, and the queue's gate holds that until the freeze ends.

// applyFreezes prepares the planner for a once schedule, whose frozen due time is owed whatever its misfire policy.
func (p *planner) applyFreezes() {
	if p.Schedule.Spec().Kind != schedule.Once {
		return
	}
	if _, frozen := p.frozenAt(p.Plan.Mark.NextDueAt); frozen {
		p.CatchesUp = true
	}
	p.Frozen = nil
}

func (p *planner) frozenAt(at int64) (store.Period, bool) {
	for _, period := range p.Frozen {
		if period.From <= at && at < period.Until {
			return period, true
		}
	}
	return store.Period{}, false
}

// skipFrozen records the due times at the mark that have come and lie inside a freeze.
func (p *planner) skipFrozen() {
	mark := &p.Plan.Mark
	for mark.NextDueAt <= p.Now {
		period, frozen := p.frozenAt(mark.NextDueAt)
		if !frozen {
			return
		}
		last := max(mark.NextDueAt, Previous(p.Schedule, min(period.Until, p.Now+1)))
		p.addFrozen(mark.NextDueAt, last)
		mark.NextDueAt = Next(p.Schedule, last)
	}
}

func (p *planner) addFrozen(first, last int64) {
	p.add(Decision{Status: store.Skipped, Reason: store.Frozen, First: first, Last: last, Count: p.count(first, last)})
}

// nextFreeze is the start of the first freeze after a time, or store.Never.
func (p *planner) nextFreeze(after int64) int64 {
	for _, period := range p.Frozen {
		if period.From > after {
			return period.From
		}
	}
	return store.Never
}

// earliestStart is now, or the end of the freeze that holds the job now.
func (p *planner) earliestStart() int64 {
	if period, frozen := p.frozenAt(p.Now); frozen {
		return period.Until
	}
	return p.Now
}
