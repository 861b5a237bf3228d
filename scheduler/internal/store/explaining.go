package store

import "github.com/belfry/belfry/scheduler/job"

// JobVersionsBetween returns the versions that were made from one time through another, oldest first.
func (s *Session) JobVersionsBetween(id ID, from, through int64) ([]JobVersion, error) {
	return all[JobVersion](s.db.Where("job_id = ? AND changed_at BETWEEN ? AND ?", id, from, through).Order("number"))
}

// LastManualRunFor returns the latest run by hand or by a backfill that was asked for a due time and not itself skipped, or nil.
func (s *Session) LastManualRunFor(jobID ID, due int64) (*Execution, error) {
	query, err := s.matchingExecutions(ExecutionQuery{JobID: jobID, Trigger: job.TriggerManual, From: due})
	if err != nil {
		return nil, err
	}
	byHand, err := first[Execution](query.Where("scheduled_at = ? AND (status <> ? OR attempt > 0)", due, Skipped))
	if err != nil {
		return nil, err
	}
	backfilled, err := s.LastBackfillRun(jobID, due, due)
	if backfilled == nil || byHand != nil && byHand.ID > backfilled.ID {
		return byHand, err
	}
	return backfilled, nil
}

// LastBackfillRun returns the latest execution that a backfill made for a due time in a period, or nil.
func (s *Session) LastBackfillRun(jobID ID, from, through int64) (*Execution, error) {
	backfills, err := s.BackfillsAcross(jobID, from, through)
	if err != nil || len(backfills) == 0 {
		return nil, err
	}
	return first[Execution](s.from("belfry_executions", "executions_due").
		Where("job_id = ? AND listed_at >= ? AND manual_id < 0 AND scheduled_at BETWEEN ? AND ?", jobID, backfills[0].CreatedAt, from, through).
		Order("listed_at DESC"))
}
