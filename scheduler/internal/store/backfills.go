package store

import (
	"encoding/json"
	"math"
	"slices"

	"github.com/belfry/belfry/internal/base/authority"
)

// Backfill is a row of backfills. Its due times are in backfill_times until it is over.
type Backfill struct {
	ID           ID `gorm:"primaryKey;autoIncrement:false"`
	JobID        ID
	Actor        string
	FromAt, ToAt int64
	Which        string
	AtOnce       int
	Schedule     string // A digest of the schedule that gave its times.

	Total     int
	Enqueued  int   // How many of its times have become executions.
	ReachedAt int64 // The last of those.
	// These count the outcomes of its executions.
	Succeeded, Failed, Skipped, Cancelled int

	CancelledBy string
	CancelledAt int64
	CreatedAt   int64 `gorm:"autoCreateTime:false"`
	FinishedAt  int64
}

// Ended counts its executions that have their outcomes.
func (b *Backfill) Ended() int { return b.Succeeded + b.Failed + b.Skipped + b.Cancelled }

// BackfillManualID is the manual id of a backfill's execution. It is negative, so that the index of a
// job's history can pass over such rows without reading them.
func BackfillManualID(id ID) ID { return id + math.MinInt64 }

// InBackfill reports whether the execution is one of a backfill, and so says nothing of how its job is doing now.
func (e *Execution) InBackfill() bool { return e.ManualID < 0 }

// timesPerPage keeps both the rows of a long backfill and the text read for each of its executions small.
const timesPerPage = 250

type timesPage struct {
	BackfillID ID  `gorm:"primaryKey;autoIncrement:false"`
	Page       int `gorm:"primaryKey;autoIncrement:false"`
	Times      string
}

// TableName tells GORM the table.
func (timesPage) TableName() string { return "belfry_backfill_times" }

// AddBackfillTimes stores a backfill's due times, in order.
func (s *Session) AddBackfillTimes(id ID, times []int64) error {
	var pages []timesPage
	for part := range slices.Chunk(times, timesPerPage) {
		encoded, _ := json.Marshal(part) // Numbers always encode.
		pages = append(pages, timesPage{BackfillID: id, Page: len(pages), Times: string(encoded)})
	}
	return insert(s, pages, func(p *timesPage) int { return len(p.Times) })
}

// BackfillTimes returns some of a backfill's due times, from a place in their order.
func (s *Session) BackfillTimes(id ID, offset, limit int) ([]int64, error) {
	pages, err := all[timesPage](s.db.Where("backfill_id = ? AND page BETWEEN ? AND ?", id, offset/timesPerPage, (offset+limit-1)/timesPerPage).Order("page"))
	if err != nil {
		return nil, err
	}
	var times []int64
	for _, page := range pages {
		var part []int64
		if err := json.Unmarshal([]byte(page.Times), &part); err != nil {
			return nil, err
		}
		times = append(times, part...)
	}
	times = times[min(offset%timesPerPage, len(times)):]
	return times[:min(limit, len(times))], nil
}

// AddBackfill stores a new backfill.
func (s *Session) AddBackfill(b *Backfill) error { return failure(s.db.Create(b)) }

// SaveBackfill stores how far a locked backfill has come. One that is over needs its times no longer.
func (s *Session) SaveBackfill(b *Backfill) error {
	err := s.exec("UPDATE belfry_backfills SET enqueued = ?, reached_at = ?, succeeded = ?, failed = ?, skipped = ?, cancelled = ?, "+
		"cancelled_by = ?, cancelled_at = ?, finished_at = ? WHERE id = ?",
		b.Enqueued, b.ReachedAt, b.Succeeded, b.Failed, b.Skipped, b.Cancelled, b.CancelledBy, b.CancelledAt, b.FinishedAt, int64(b.ID))
	if err != nil || b.FinishedAt == 0 {
		return err
	}
	return s.deleteWhere("belfry_backfill_times", "backfill_id = ?", b.ID)
}

// Backfill returns a backfill, or nil.
func (s *Session) Backfill(id ID) (*Backfill, error) {
	return first[Backfill](s.db.Where("id = ?", id))
}

// LockBackfill returns a backfill, or nil. It is locked after the queue rows of its executions.
func (s *Session) LockBackfill(id ID) (*Backfill, error) {
	return first[Backfill](s.db.Clauses(forUpdate).Where("id = ?", id))
}

// Backfills returns the newest backfills before an id, of one job or, for 0, of all in some groups.
func (s *Session) Backfills(groups authority.Groups, jobID, before ID, limit int) ([]Backfill, error) {
	query := inGroups(s.db.Where("id < ?", before), "job_id", groups)
	if jobID != 0 {
		query = query.Where("job_id = ?", jobID)
	}
	return all[Backfill](query.Order("id DESC").Limit(limit))
}

// UnfinishedBackfills returns those of the jobs, oldest first for each.
func (s *Session) UnfinishedBackfills(jobIDs ...ID) ([]Backfill, error) {
	return gather(jobIDs, func(part []int64) ([]Backfill, error) {
		return all[Backfill](s.db.Where("finished_at = 0 AND job_id IN ?", part).Order("id"))
	})
}

// BackfillsAcross returns a job's backfills whose periods meet a period, oldest first.
func (s *Session) BackfillsAcross(jobID ID, from, through int64) ([]Backfill, error) {
	return all[Backfill](s.db.Where("job_id = ? AND from_at <= ? AND to_at >= ?", jobID, through, from).Order("id"))
}

// DeleteBackfill deletes a backfill that is over.
func (s *Session) DeleteBackfill(id ID) error { return s.deleteWhere("belfry_backfills", "id = ?", id) }

// RunsUnderWaySince returns a root's unfinished runs that began from a time on.
func (s *Session) RunsUnderWaySince(jobID ID, since int64) ([]*Run, error) {
	return all[*Run](s.from("belfry_runs", "runs_job").Where("job_id = ? AND listed_at >= ? AND status = ?", jobID, since, Running))
}
