package store

import (
	"database/sql"
	"math"
	"slices"
)

// Never is the next due time of a job that has none. It sorts last.
const Never int64 = math.MaxInt64

// Mark is a row of marks: how far a job's due times are settled. It moves only under its row lock,
// in the transaction that records those due times, and that is why each has exactly one outcome.
type Mark struct {
	JobID        ID    `gorm:"primaryKey;autoIncrement:false"`
	Revision     int64 // The job's, so that a node with an older copy finds out before it runs anything.
	Need         string
	JobNumber    int64 // Jobs are numbered in turn, so that their due times have different ids.
	NextDueAt    int64 // The earliest due time with no outcome.
	LastDueAt    int64 // No instant up to this one may be settled again, under any schedule.
	CatchUpAt    int64 // A missed due time that is to run once, and has no row until it does.
	CatchUpUntil int64 // When that due time is too late to run, or 0 for never.
	AdmittedAt   int64 // When a due time last became an execution.
	GapID        ID    // The latest SKIPPED or MISSED row, which the next one may extend.
}

// Marks reads marks without locking them.
func (s *Session) Marks(jobIDs ...ID) ([]Mark, error) { return s.marks(jobIDs, noLock) }

// LockMarks waits for the marks' locks.
func (s *Session) LockMarks(jobIDs ...ID) ([]Mark, error) { return s.marks(jobIDs, waitForLock) }

// LockFreeMarks leaves out marks that are locked, so that a frozen node holds up no other job.
func (s *Session) LockFreeMarks(jobIDs ...ID) ([]Mark, error) { return s.marks(jobIDs, ifFree) }

func (s *Session) marks(jobIDs []ID, lock string) ([]Mark, error) {
	const columns = "job_id, revision, need, job_number, next_due_at, last_due_at, catch_up_at, catch_up_until, admitted_at, gap_id"
	return selectByJob(s, "belfry_marks", columns, jobIDs, lock, func(rows *sql.Rows, m *Mark) error {
		return rows.Scan((*int64)(&m.JobID), &m.Revision, &m.Need, &m.JobNumber, &m.NextDueAt, &m.LastDueAt,
			&m.CatchUpAt, &m.CatchUpUntil, &m.AdmittedAt, (*int64)(&m.GapID))
	})
}

// MoveMarks stores how far the marks have come.
func (s *Session) MoveMarks(marks []Mark) error {
	return updateEach(s, "belfry_marks", marks, small,
		idColumn[Mark]{"job_id", func(m *Mark) ID { return m.JobID }},
		column[Mark]{"next_due_at", func(m *Mark) any { return m.NextDueAt }},
		column[Mark]{"last_due_at", func(m *Mark) any { return m.LastDueAt }},
		column[Mark]{"catch_up_at", func(m *Mark) any { return m.CatchUpAt }},
		column[Mark]{"catch_up_until", func(m *Mark) any { return m.CatchUpUntil }},
		column[Mark]{"admitted_at", func(m *Mark) any { return m.AdmittedAt }},
		column[Mark]{"gap_id", func(m *Mark) any { return int64(m.GapID) }},
	)
}

// Overdue returns the next marks, in order of lateness, whose due time is before a time. With
// needs, it returns only those that a node with these abilities can run.
func (s *Session) Overdue(before int64, needs []string, after *Mark) ([]Mark, error) {
	query := s.from("belfry_marks", "marks_next_due").Where("next_due_at < ?", before)
	if needs != nil {
		query = query.Where("need IN ?", needs)
	}
	var position []any
	if after != nil {
		position = []any{after.NextDueAt, after.JobID}
	}
	return all[Mark](keyset(query, []string{"next_due_at", "job_id"}, position, false).Limit(BatchSize))
}

// CatchUps returns the next marks with a catch-up that no unfinished execution keeps waiting. It does not
// wait at the mark for a backfill, which may never leave the lock free.
func (s *Session) CatchUps(needs []string, after *Mark) ([]Mark, error) {
	lockHolder := s.db.Table("belfry_queue").Select("1").Where("belfry_queue.job_id = belfry_marks.job_id AND slot = 0 AND backlog_id = 0")
	query := s.from("belfry_marks", "marks_catch_up").Where("catch_up_at > 0 AND need IN ? AND NOT EXISTS (?)", needs, lockHolder)
	var position []any
	if after != nil {
		position = []any{after.CatchUpAt, after.JobID}
	}
	return all[Mark](keyset(query, []string{"catch_up_at", "job_id"}, position, false).Limit(BatchSize))
}

// ExpiredCatchUps returns some jobs whose catch-up is now too late to run.
func (s *Session) ExpiredCatchUps(now int64) ([]ID, error) {
	return pluck[ID](s.from("belfry_marks", "marks_catch_up").
		Where("catch_up_at > 0 AND catch_up_until BETWEEN 1 AND ?", now-1).Limit(BatchSize), "job_id")
}

// numberNewJobs gives the next numbers to the marks that have none. The first number of all comes
// from the random low bits of a job's id, so that two installations have different ones.
func (s *Session) numberNewJobs(marks []Mark) error {
	first := slices.IndexFunc(marks, func(m Mark) bool { return m.JobNumber == 0 })
	if first < 0 {
		return nil
	}
	highest, err := pluck[int64](s.db.Model(&Mark{}).Order("job_number DESC").Limit(1), "job_number")
	if err != nil {
		return err
	}
	last := int64(marks[first].JobID % dueHalf)
	if len(highest) > 0 {
		last = highest[0]
	}
	for i := range marks {
		if marks[i].JobNumber == 0 {
			last++
			marks[i].JobNumber = last
		}
	}
	return nil
}

// Needs returns every ability that some job needs.
func (s *Session) Needs() ([]string, error) {
	return pluck[string](s.db.Model(&Mark{}).Distinct("need").Where("need <> ''"), "need")
}
