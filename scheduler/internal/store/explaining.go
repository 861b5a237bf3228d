package store

import "github.com/belfry/belfry/scheduler/job"

// JobVersionsBetween returns the versions that were made from one time through another, oldest first.
func (s *Session) JobVersionsBetween(id ID, from, through int64) ([]JobVersion, error) {
	return all[JobVersion](s.db.Where("job_id = ? AND changed_at BETWEEN ? AND ?", id, from, through).Order("number"))
}

// LastManualRunFor returns the latest manual run that was asked for a due time and not itself skipped, or nil.
func (s *Session) LastManualRunFor(jobID ID, due int64) (*Execution, error) {
	query, err := s.matchingExecutions(ExecutionQuery{JobID: jobID, Trigger: job.TriggerManual, From: due})
	if err != nil {
		return nil, err
	}
	return first[Execution](query.Where("scheduled_at = ? AND (status <> ? OR attempt > 0)", due, Skipped))
}
