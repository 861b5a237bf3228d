package store

import "gorm.io/gorm/clause"

// CatchUp is a row of catch_ups: the missed due times that a job is to run under fire_all. They have
// no rows in history yet. It lasts until the execution of the last one has ended.
type CatchUp struct {
	JobID ID     `gorm:"primaryKey;autoIncrement:false"`
	Spans []Span `gorm:"serializer:json"` // Oldest first.
	// Stalled is set while none of its times is an unfinished execution, whose end would enqueue the next.
	Stalled bool
}

// TableName tells GORM the table.
func (CatchUp) TableName() string { return "belfry_catch_ups" }

// Span is consecutive due times that were missed for one reason.
type Span struct {
	First   int64  `json:"first"`
	Last    int64  `json:"last"`
	Count   int64  `json:"count"`
	Reason  Reason `json:"reason"`
	Version int    `json:"version"` // The job's version whose schedule they are on.
}

// CatchUpsOf reads the jobs' catch-ups without locking them.
func (s *Session) CatchUpsOf(jobIDs ...ID) ([]CatchUp, error) {
	return gather(jobIDs, func(part []int64) ([]CatchUp, error) { return all[CatchUp](s.db.Where("job_id IN ?", part)) })
}

// LockCatchUp returns a job's catch-up. For a job with none, it returns one that is empty and stalled.
func (s *Session) LockCatchUp(jobID ID) (*CatchUp, error) {
	found, err := first[CatchUp](s.db.Clauses(forUpdate).Where("job_id = ?", jobID))
	if found == nil {
		found = &CatchUp{JobID: jobID, Stalled: true}
	}
	return found, err
}

// SaveCatchUp stores a catch-up, or deletes one that is over.
func (s *Session) SaveCatchUp(c *CatchUp) error {
	if len(c.Spans) == 0 && c.Stalled {
		return s.deleteWhere("belfry_catch_ups", "job_id = ?", c.JobID)
	}
	c.Spans = append([]Span{}, c.Spans...) // GORM would store a nil slice as NULL.
	return failure(s.db.Clauses(clause.OnConflict{UpdateAll: true}).Create(c))
}

// JobsWithStalledBacklogs returns the jobs with a catch-up or a backfill that has times left and no execution.
func (s *Session) JobsWithStalledBacklogs() ([]ID, error) {
	return pluck[ID](s.db.Raw("SELECT job_id FROM belfry_catch_ups WHERE stalled UNION "+
		"SELECT job_id FROM belfry_backfills WHERE finished_at = 0 AND enqueued = succeeded + failed + skipped + cancelled"), "job_id")
}
