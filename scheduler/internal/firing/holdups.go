package firing

import (
	"cmp"

	"github.com/belfry/belfry/scheduler/internal/catalog"
	"github.com/belfry/belfry/scheduler/internal/ledger"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// holdUps is what a settlement knows of pools and freezes. A wait for either is what someone asked for,
// so it must not be taken for Belfry's own delay, or for a job that is stuck.
type holdUps struct {
	freezes    store.Freezes
	freePlaces map[string]int // It is read only if a job with a pool has something waiting.
}

func (h *holdUps) read(session *store.Session, jobs map[store.ID]*catalog.Job, blockers map[store.ID]*store.QueueRow, waiting map[store.ID]int) (err error) {
	if h.freezes, err = session.Freezes(); err != nil {
		return err
	}
	for id, j := range jobs {
		if blocker := blockers[id]; j.Pool != "" && (waiting[id] > 0 || blocker != nil && blocker.Owner == "") {
			h.freePlaces, err = session.FreePlaces()
			return err
		}
	}
	return nil
}

// frozen returns the periods in which a job is frozen, from one time through another.
func (h *holdUps) frozen(j *catalog.Job, from, through int64) []store.Period {
	return h.freezes.For(j.Need).Periods(j.Group, from, through)
}

func (h *holdUps) poolIsFull(j *catalog.Job) bool {
	free, known := h.freePlaces[j.Pool]
	return known && free == 0
}

// addHoldUps tells the ledger about a job's freezes and its pool.
func (s *settlement) addHoldUps(situation *ledger.Situation, j *catalog.Job, blocker *store.QueueRow) {
	mark := situation.Mark
	situation.Frozen = s.holdUps.frozen(j, min(mark.NextDueAt, cmp.Or(situation.OldScheduleDue, s.now), s.now), s.now)
	if !s.holdUps.poolIsFull(j) {
		return
	}
	situation.PoolIsFull = true
	if blocker != nil && blocker.Owner == "" && blocker.NotBefore <= s.now {
		situation.Blocker.OverlapsThrough, situation.Blocker.WaitsForPool = s.now, true
	}
}

// ownDelayOf is how much later an execution is through Belfry's own doing. Of the wait of one that had
// to pass a pool or a freeze, only a moment counts.
func (s *settlement) ownDelayOf(j *catalog.Job, row *store.QueueRow, delay int64) int64 {
	if row.Pool != "" || s.thawedAt(j, row) != 0 {
		return min(delay, s.Window.Milliseconds()/5)
	}
	return delay
}

// thawedAt is the end of the last freeze that an unfinished execution has met, or 0.
func (s *settlement) thawedAt(j *catalog.Job, row *store.QueueRow) int64 {
	periods := s.holdUps.frozen(j, row.ExpectedAt, s.now)
	if len(periods) == 0 {
		return 0
	}
	return periods[len(periods)-1].Until
}
