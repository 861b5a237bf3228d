package store

import (
	"slices"

	"gorm.io/gorm/clause"
)

// JobSource is a row of job_sources: the file that a job was last applied from.
type JobSource struct {
	JobID     ID `gorm:"primaryKey;autoIncrement:false"`
	File      string
	Version   int   // The job's, as the file left it.
	Enabled   *bool // What the file says of the switch, if anything.
	AppliedBy string
	AppliedAt int64
}

// JobSources returns the sources of those of the jobs that have one.
func (s *Session) JobSources(ids ...ID) ([]JobSource, error) {
	return gather(ids, func(part []int64) ([]JobSource, error) { return all[JobSource](s.db.Where("job_id IN ?", part)) })
}

// SaveJobSources writes new and changed sources.
func (s *Session) SaveJobSources(rows []JobSource) error {
	return insert(s, rows, small, clause.OnConflict{UpdateAll: true})
}

// DeleteJobSources has jobs forget their files.
func (s *Session) DeleteJobSources(ids []ID) error {
	for part := range slices.Chunk(ids, BatchSize) {
		if err := failure(s.db.Where("job_id IN ?", part).Delete(&JobSource{})); err != nil {
			return err
		}
	}
	return nil
}
