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
	InBackfill   bool // It is about the past, so it neither opens an incident nor closes one.
	// ByHour spreads the Count of a range over the starts of its hours. Without it, all are in the hour of ListedAt.
	ByHour map[int64]int64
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
	s.outcomes = append(s.outcomes, outcomes)
	return s.addToTallies(outcomes, 1)
}

// Untally takes the outcomes of deleted executions out of the tallies. Like Tally, it ends its transaction.
func (s *Session) Untally(outcomes []Outcome) error { return s.addToTallies(outcomes, -1) }

// HourOf is the start of the hour that a time is tallied in.
func HourOf(at int64) int64 { return at - at%hour }

func (s *Session) addToTallies(outcomes []Outcome, sign int64) error {
	totals := map[HourTally]int64{}
	for _, o := range outcomes {
		if o.ByHour == nil {
			totals[HourTally{HourAt: HourOf(o.ListedAt), Status: o.Status, Writer: s.writer}] += sign * o.Count
		}
		for hourAt, count := range o.ByHour {
			totals[HourTally{HourAt: hourAt, Status: o.Status, Writer: s.writer}] += sign * count
		}
	}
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

// LockOutcomes returns what has been tallied of those of the executions that exist, and keeps that from changing.
func (s *Session) LockOutcomes(ids []ID) ([]Execution, error) {
	return gather(ids, func(part []int64) ([]Execution, error) {
		return all[Execution](s.from("belfry_executions", "PRIMARY").Clauses(forUpdate).
			Select("job_id, root_id, triggered_by, status, due_count, listed_at, last_scheduled_at").Where("id IN ?", part))
	})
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
