package store

import (
	"slices"
	"sync/atomic"

	"github.com/belfry/belfry/internal/base/typed"
)

// Freeze is a row of freezes. It holds from its start up to, but not at, its end.
type Freeze struct {
	ID           ID
	Groups       []string `gorm:"serializer:json;column:job_groups"` // None is all.
	FoldedGroups []string `gorm:"serializer:json"`
	StartsAt     int64
	EndsAt       int64
	Reason       string
	// Deleted hides a freeze that has ended. The row stays, since due times inside it may have no outcome yet.
	Deleted   bool
	Version   int
	CreatedBy string
	CreatedAt int64 `gorm:"autoCreateTime:false"`
	UpdatedAt int64 `gorm:"autoUpdateTime:false"`
}

// Covers reports whether the freeze is of a group, in any letter case.
func (f *Freeze) Covers(group string) bool {
	return len(f.FoldedGroups) == 0 || slices.Contains(f.FoldedGroups, typed.Fold(group))
}

// HoldsAt reports whether a time is inside the freeze.
func (f *Freeze) HoldsAt(at int64) bool { return f.StartsAt <= at && at < f.EndsAt }

// Freezes are freezes in the order of their starts. They are shared, and must not be changed.
type Freezes []Freeze

// PruningName is the name of the system job that prunes history.
const PruningName = "prune-history"

var pruningNeed = SystemNeed("system", PruningName)

// ObeysFreezes is true of the need of every job but Belfry's own pruning.
func ObeysFreezes(need string) bool { return need != pruningNeed }

// For returns the freezes that a job with a need obeys.
func (fs Freezes) For(need string) Freezes {
	if !ObeysFreezes(need) {
		return nil
	}
	return fs
}

// At returns the freeze that holds a group at a time, or nil. Of several, it is the last to end.
func (fs Freezes) At(group string, at int64) (found *Freeze) {
	for i := range fs {
		if f := &fs[i]; f.HoldsAt(at) && f.Covers(group) && (found == nil || f.EndsAt > found.EndsAt) {
			found = f
		}
	}
	return found
}

// Holding returns the freeze that keeps an execution from beginning an attempt at a time, or nil. A
// manual run goes ahead in the freezes that had begun when it was confirmed, and in no later one.
func (fs Freezes) Holding(row *QueueRow, group string, at int64) *Freeze {
	if row.HasTasks() {
		return nil
	}
	unconfirmed := fs.For(row.Need)
	for len(unconfirmed) > 0 && unconfirmed[0].StartsAt <= row.ConfirmedAt {
		unconfirmed = unconfirmed[1:]
	}
	return unconfirmed.At(group, at)
}

// WithID returns a freeze, or nil.
func (fs Freezes) WithID(id ID) *Freeze {
	if i := slices.IndexFunc(fs, func(f Freeze) bool { return f.ID == id }); i >= 0 {
		return &fs[i]
	}
	return nil
}

// Period is the time from one instant up to, but not at, another.
type Period struct{ From, Until int64 }

// Periods returns, in order, the stretches in which a group is frozen that reach into the time from
// one instant through another. Freezes that overlap or touch make one.
func (fs Freezes) Periods(group string, from, through int64) (periods []Period) {
	for i := range fs {
		f := &fs[i]
		switch last := len(periods) - 1; {
		case f.EndsAt <= from || !f.Covers(group):
		case last >= 0 && f.StartsAt <= periods[last].Until:
			periods[last].Until = max(periods[last].Until, f.EndsAt)
		case f.StartsAt <= through:
			periods = append(periods, Period{f.StartsAt, f.EndsAt})
		}
	}
	return periods
}

// freezeCache is the freezes as they were at one revision.
type freezeCache = atomic.Pointer[revisedFreezes]

type revisedFreezes struct {
	revision int64
	freezes  Freezes
}

// Freezes returns every freeze, ended ones too. In a transaction it costs no statement unless they have
// changed, and none can be changed until that transaction ends. Outside one it costs a small statement.
func (s *Session) Freezes() (Freezes, error) {
	revision := s.freezeRevision
	if !s.inTransaction {
		revisions, err := pluck[int64](s.db.Table("belfry_installation").Where("id = 1"), "freeze_revision")
		if err != nil || len(revisions) == 0 {
			return nil, err
		}
		revision = revisions[0]
	}
	if kept := s.freezes.Load(); kept != nil && kept.revision == revision {
		return kept.freezes, nil
	}
	freezes, err := all[Freeze](s.db.Order("starts_at, id"))
	if err == nil {
		s.freezes.Store(&revisedFreezes{revision, freezes})
	}
	return freezes, err
}

// LockFreezes opens a change to the freezes. It waits for every other transaction of every node to end,
// and those that begin later see the change. The caller holds the job revision, so no import is under way.
func (s *Session) LockFreezes(now int64) error {
	// A revision that follows the clock is not used twice, even if the database goes back to a backup.
	s.freezeRevision = max(s.freezeRevision+1, now)
	s.freezes = new(freezeCache) // What this transaction reads may yet be rolled back.
	return s.exec("UPDATE belfry_installation SET freeze_revision = ? WHERE id = 1", s.freezeRevision)
}

// SaveFreeze writes a freeze whole, and gives a new one its id. The caller has locked the freezes.
func (s *Session) SaveFreeze(freeze *Freeze) error { return failure(s.db.Save(freeze)) }

// DeleteFreeze deletes a freeze that never began. The caller has locked the freezes.
func (s *Session) DeleteFreeze(id ID) error { return s.deleteWhere("belfry_freezes", "id = ?", id) }

// ForgetFreezes deletes the freezes that ended before a time. The caller has locked the freezes.
func (s *Session) ForgetFreezes(before int64) error {
	return s.deleteWhere("belfry_freezes", "ends_at < ?", before)
}

// ThawFreeze puts back in their lines the executions that a freeze has set aside.
func (s *Session) ThawFreeze(id ID) error {
	return failure(s.db.Exec("UPDATE "+s.through("belfry_queue", "queue_lines")+" SET frozen_by = 0 WHERE "+waitsOfJobs+" AND frozen_by = ?", jobLanes, id))
}

// ThawJob puts back in their lines the executions of a job that any freeze has set aside.
func (s *Session) ThawJob(jobID ID) error {
	return s.exec("UPDATE "+s.through("belfry_queue", "PRIMARY")+" SET frozen_by = 0 WHERE job_id = ? AND frozen_by <> 0", int64(jobID))
}

// StepAside has a locked row that holds its job's lock, and has not begun, wait for the lock again.
func (s *Session) StepAside(row *QueueRow) error {
	lane := Guaranteed
	if row.InBackfill() {
		lane = LastInTurn
	}
	return s.exec("UPDATE belfry_queue SET slot = ?, lane = ?, frozen_by = 0, awaited = FALSE WHERE job_id = ? AND slot = 0",
		int64(WaitingSlot(row.ExecutionID)), int64(lane), int64(row.JobID))
}
