package store

import "slices"

// JobsDeletedBefore returns those of the jobs that were deleted before a time.
func (s *Session) JobsDeletedBefore(before int64, jobIDs []ID) ([]ID, error) {
	return gather(jobIDs, func(part []int64) ([]ID, error) {
		return pluck[ID](s.from("belfry_jobs", "PRIMARY").Where("id IN ? AND deleted_in <> 0 AND updated_at < ?", part, before), "id")
	})
}

// DropIncidentsOfDeletedJobs ends what a node left open by dying just after it deleted a job.
func (s *Session) DropIncidentsOfDeletedJobs() error {
	troubled, err := pluck[ID](s.db.Model(&Incident{}).Where("closed_at = 0"), "job_id")
	if err != nil {
		return err
	}
	return s.DropIncidentsIfDeleted(troubled...)
}

// OrphanedLogs looks at the next executions after an id that have log lines and were made before a
// time. It returns those that no longer exist, and the id to go on after, which is 0 at the end.
func (s *Session) OrphanedLogs(after ID, before int64) (orphans []ID, next ID, err error) {
	logged, err := pluck[ID](s.db.Table("belfry_log_lines").Where("execution_id > ? AND execution_id < ?", after, firstIDAt(before)).
		Group("execution_id").Order("execution_id").Limit(BatchSize), "execution_id")
	if err != nil || len(logged) == 0 {
		return nil, 0, err
	}
	existing, err := pluck[ID](s.db.Model(&Execution{}).Where("id IN ?", keys(logged)), "id")
	if err != nil {
		return nil, 0, err
	}
	next = logged[len(logged)-1]
	return slices.DeleteFunc(logged, func(id ID) bool { return slices.Contains(existing, id) }), next, nil
}
