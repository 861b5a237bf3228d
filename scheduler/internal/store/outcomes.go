package store

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// Outcome is what became of some due times of a job, or of one manual run.
type Outcome struct {
	JobID        ID
	ExecutionID  ID
	Status       Status
	Reason       Reason
	BlockerID    ID    // What a due time was skipped behind.
	BlockedSince int64 // When that execution started, or was to.
	Count        int64
	ListedAt     int64
	At           int64
}

// HourTally is a row of tallies: outcomes by the hour, so that no page has to count history. Each
// process adds to rows of its own, and so waits for no other.
type HourTally struct {
	HourAt int64  `gorm:"primaryKey;autoIncrement:false"`
	Status Status `gorm:"primaryKey"`
	Writer string `gorm:"primaryKey"`
	Total  int64
}

// TableName tells GORM the table.
func (HourTally) TableName() string { return "belfry_tallies" }

const hour = int64(time.Hour / time.Millisecond)

// Tally keeps incidents and tallies in step with history. It ends the transaction that stores the
// outcomes, since it takes locks that the process's other writers want too.
func (s *Session) Tally(outcomes []Outcome) error {
	if err := s.trackIncidents(outcomes); err != nil {
		return err
	}
	totals := map[HourTally]int64{}
	for _, o := range outcomes {
		totals[HourTally{HourAt: o.ListedAt - o.ListedAt%hour, Status: o.Status, Writer: s.writer}] += o.Count
	}
	s.outcomes = append(s.outcomes, outcomes)
	inLockOrder := func(a, b HourTally) int {
		return cmp.Or(cmp.Compare(a.HourAt, b.HourAt), cmp.Compare(a.Status, b.Status))
	}
	for _, tally := range slices.SortedFunc(maps.Keys(totals), inLockOrder) {
		tally.Total = totals[tally]
		add := clause.OnConflict{
			Columns:   []clause.Column{{Name: "hour_at"}, {Name: "status"}, {Name: "writer"}},
			DoUpdates: clause.Assignments(map[string]any{"total": gorm.Expr("total + ?", tally.Total)}),
		}
		if err := failure(s.db.Clauses(add).Create(&tally)); err != nil {
			return err
		}
	}
	return nil
}

// Tallies returns the totals of each status in each hour from a time on.
func (s *Session) Tallies(from int64) ([]HourTally, error) {
	return all[HourTally](s.db.Select("hour_at, status, SUM(total) AS total").Where("hour_at >= ?", from).Group("hour_at, status"))
}

// ForgetOutcomes drops tallies and closed incidents from before a time.
func (s *Session) ForgetOutcomes(before int64) error {
	if err := s.deleteWhere("belfry_tallies", "hour_at < ?", before); err != nil {
		return err
	}
	return s.deleteWhere("belfry_incidents", "closed_at BETWEEN 1 AND ?", before)
}
