package store

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"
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
	KindID ID     `gorm:"primaryKey;autoIncrement:false"` // The kind of the tasks, or 0 for the outcomes of all jobs.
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
	if err := s.noteTaskFailures(outcomes); err != nil {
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
		tally := HourTally{HourAt: HourOf(o.ListedAt), Status: o.Status}
		if o.JobID.IsTaskKind() {
			tally.KindID = o.JobID
		}
		if o.ByHour == nil {
			totals[tally] += sign * o.Count
		}
		for hourAt, count := range o.ByHour {
			tally.HourAt = hourAt
			totals[tally] += sign * count
		}
	}
	inLockOrder := func(a, b HourTally) int {
		return cmp.Or(cmp.Compare(a.HourAt, b.HourAt), cmp.Compare(a.Status, b.Status), cmp.Compare(a.KindID, b.KindID))
	}
	add := " ON CONFLICT (hour_at, status, writer, kind_id) DO UPDATE SET total = total + excluded.total"
	if s.onMySQL() {
		add = " ON DUPLICATE KEY UPDATE total = total + VALUES(total)"
	}
	for part := range statements(s, slices.SortedFunc(maps.Keys(totals), inLockOrder), BatchSize, small) {
		var args []any
		for _, tally := range part {
			args = append(args, tally.HourAt, string(tally.Status), s.writer, int64(tally.KindID), totals[tally])
		}
		values := strings.Join(slices.Repeat([]string{placeholders(5)}, len(part)), ", ")
		if err := s.exec("INSERT INTO belfry_tallies (hour_at, status, writer, kind_id, total) VALUES "+values+add, args...); err != nil {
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
	return all[HourTally](s.talliesFrom(from))
}

func (s *Session) talliesFrom(from int64) *gorm.DB {
	return s.db.Select("hour_at, status, SUM(total) AS total").Where("hour_at >= ?", from).Group("hour_at, status")
}

// ForgetOutcomes drops tallies and closed incidents from before a time.
func (s *Session) ForgetOutcomes(before int64) error {
	if err := s.deleteWhere("belfry_tallies", "hour_at < ?", before); err != nil {
		return err
	}
	return s.deleteWhere("belfry_incidents", "closed_at BETWEEN 1 AND ?", before)
}
