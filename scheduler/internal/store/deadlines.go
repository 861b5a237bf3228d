package store

import (
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// DeadlineWatch is a row of deadline_watches, which each enabled job with a deadline has.
type DeadlineWatch struct {
	JobID         ID `gorm:"primaryKey;autoIncrement:false"`
	Deadline      int64
	JudgedThrough int64 // No due time up to this one can raise an alert any more.
	CheckAt       int64 // When the leader next looks at the job.
}

// DeadlineWatchesDue returns some of the watches whose time has come.
func (s *Session) DeadlineWatchesDue(now int64, limit int) ([]DeadlineWatch, error) {
	return all[DeadlineWatch](s.db.Where("check_at <= ?", now).Order("check_at").Limit(limit))
}

// LockDeadlineWatches returns the watches of those of the jobs that have one.
func (s *Session) LockDeadlineWatches(jobIDs []ID) (map[ID]DeadlineWatch, error) {
	rows, err := gather(jobIDs, func(part []int64) ([]DeadlineWatch, error) {
		return all[DeadlineWatch](s.from("belfry_deadline_watches", "PRIMARY").Clauses(forUpdate).Where("job_id IN ?", part))
	})
	watches := make(map[ID]DeadlineWatch, len(rows))
	for _, row := range rows {
		watches[row.JobID] = row
	}
	return watches, err
}

// SaveDeadlineWatches adds or replaces watches.
func (s *Session) SaveDeadlineWatches(watches []DeadlineWatch) error {
	return insert(s, watches, small, clause.OnConflict{UpdateAll: true})
}

// DeleteDeadlineWatches ends the jobs' watches.
func (s *Session) DeleteDeadlineWatches(jobIDs []ID) error {
	for part := range slices.Chunk(keys(jobIDs), BatchSize) {
		if err := s.deleteWhere("belfry_deadline_watches", "job_id IN ?", part); err != nil {
			return err
		}
	}
	return nil
}

// resumeDeadlineWatches takes incidents that have just been closed. The deadlines that passed while
// one was open belong to it, so judging goes on with the first deadline after its end.
func (s *Session) resumeDeadlineWatches(closed []Incident) error {
	closed = slices.DeleteFunc(slices.Clone(closed), func(i Incident) bool { return i.Cause != CauseDeadline })
	watches, err := s.LockDeadlineWatches(IDsOf(closed, func(i Incident) ID { return i.JobID }))
	if err != nil {
		return err
	}
	var resumed []DeadlineWatch
	for _, incident := range closed {
		if watch, watched := watches[incident.JobID]; watched {
			watch.JudgedThrough, watch.CheckAt = max(watch.JudgedThrough, incident.ClosedAt-watch.Deadline), incident.ClosedAt
			resumed = append(resumed, watch)
		}
	}
	return s.SaveDeadlineWatches(resumed)
}

// FirstManualRun returns the earliest manual run that was asked for after a time, leaving out one that an unfinished run kept from starting.
// With withFollowers, it also leaves out one that ran without the jobs after it.
func (s *Session) FirstManualRun(jobID ID, after int64, withFollowers bool) (*Execution, error) {
	query := s.from("belfry_executions", "executions_due").Where("job_id = ? AND listed_at > ? AND reason <> ?", jobID, after, Overlap)
	if withFollowers {
		query = query.Where("root_id = id")
	}
	return first[Execution](query.Order("listed_at"))
}

// successesFrom finds the successes that are listed from a time on. The plus keeps SQLite off the
// index on status, which holds every job's successes.
func (s *Session) successesFrom(jobID ID, listedFrom, dueFrom int64) *gorm.DB {
	return s.from("belfry_executions", "executions_due").Select("id, listed_at, scheduled_at, finished_at").
		Where("job_id = ? AND listed_at >= ? AND scheduled_at >= ? AND +status = ?", jobID, listedFrom, dueFrom, Success)
}

// LastSuccessBy returns the latest success, listed and due from those times on, that had finished by a time.
func (s *Session) LastSuccessBy(jobID ID, listedFrom, dueFrom, finishedBy int64) (*Execution, error) {
	return first[Execution](s.successesFrom(jobID, listedFrom, dueFrom).
		Where("listed_at <= ? AND finished_at <= ?", finishedBy, finishedBy).Order("listed_at DESC"))
}

// FirstSuccess returns the earliest success that is listed and due from those times on.
func (s *Session) FirstSuccess(jobID ID, listedFrom, dueFrom int64) (*Execution, error) {
	return first[Execution](s.successesFrom(jobID, listedFrom, dueFrom).Order("listed_at"))
}
