package store

import (
	"math/rand/v2"

	"gorm.io/gorm/clause"
)

// Unsealed is a row of unsealed: a job that may have a credential in the clear, in itself, its versions or its history.
type Unsealed struct {
	JobID ID `gorm:"primaryKey;autoIncrement:false"`
	// Listing differs each time the job is listed, so that work begun before then does not end the listing.
	Listing int64
	// ListedAt and ManualID are the place in its history up to which none is left.
	ListedAt int64
	ManualID ID
}

// TableName implements GORM's schema.Tabler.
func (Unsealed) TableName() string { return "belfry_unsealed" }

// AddUnsealed lists jobs, and starts afresh with any that are listed already.
func (s *Session) AddUnsealed(ids ...ID) error {
	var rows []Unsealed
	for _, id := range keys(ids) {
		rows = append(rows, Unsealed{JobID: ID(id), Listing: rand.Int64()})
	}
	return insert(s, rows, small, clause.OnConflict{UpdateAll: true})
}

// UnsealedAfter returns the next listed jobs.
func (s *Session) UnsealedAfter(id ID, limit int) ([]Unsealed, error) {
	return all[Unsealed](s.db.Where("job_id > ?", id).Order("job_id").Limit(limit))
}

// SaveUnsealed stores how far a job's history has been gone through.
func (s *Session) SaveUnsealed(u Unsealed) error {
	return s.exec("UPDATE belfry_unsealed SET listed_at = ?, manual_id = ? WHERE job_id = ? AND listing = ?", u.ListedAt, int64(u.ManualID), int64(u.JobID), u.Listing)
}

// DropUnsealed takes a job off the list.
func (s *Session) DropUnsealed(u Unsealed) error {
	return s.deleteWhere("belfry_unsealed", "job_id = ? AND listing = ?", u.JobID, u.Listing)
}

// ExecutionsAfter returns the next executions of a listed job, oldest first.
func (s *Session) ExecutionsAfter(u Unsealed, limit int) ([]Execution, error) {
	query := s.from("belfry_executions", "executions_due").Where("job_id = ?", u.JobID)
	return all[Execution](keyset(query, []string{"listed_at", "manual_id"}, []any{u.ListedAt, u.ManualID}, false).Limit(limit))
}

// SaveVersionParams stores a version's params and secrets anew.
func (s *Session) SaveVersionParams(version *JobVersion) error {
	return failure(s.db.Model(version).Select("definition", "secrets").Updates(version))
}

// RewriteTexts passes an execution's log, and the errors of its attempts, through a function.
func (s *Session) RewriteTexts(id ID, rewrite func(string) string) error {
	attempts, err := s.Attempts(id)
	for i := 0; i < len(attempts) && err == nil; i++ {
		if text := rewrite(attempts[i].Error); text != attempts[i].Error {
			err = failure(s.db.Model(&attempts[i]).Update("error", text))
		}
	}
	for q, more := (LogQuery{ExecutionID: id, Onward: true, Limit: BatchSize}), true; more && err == nil; {
		var lines []LogLine
		lines, err = s.Logs(q)
		more = len(lines) == BatchSize
		for i := 0; i < len(lines) && err == nil; i++ {
			q.Attempt, q.After = lines[i].Attempt, lines[i].Number
			if text := rewrite(lines[i].Text); text != lines[i].Text {
				err = failure(s.db.Model(&lines[i]).Update("text", text))
			}
		}
	}
	return err
}

// SaveScrubbed stores a finished execution's params, error and result anew.
func (s *Session) SaveScrubbed(x *Execution) error {
	return s.exec("UPDATE belfry_executions SET params = ?, summary = ?, result = ? WHERE id = ?", x.Params, x.Summary, x.Result, int64(x.ID))
}
