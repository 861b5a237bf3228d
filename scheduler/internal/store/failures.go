package store

import (
	"cmp"
	"slices"
)

// FailureTally adds up one job's failed executions, or its missed due times.
type FailureTally struct {
	JobID           ID
	JobGroup        string
	Status          Status
	DueCount        int64
	FirstAt, LastAt int64
	LastID          ID
}

// FailuresSince tallies what failed or was missed from a time on, the latest first. A range of
// missed times that reaches into the period counts whole.
func (s *Session) FailuresSince(from int64) ([]FailureTally, error) {
	const tally = "job_id, job_group, status, MIN(listed_at) AS first_at, MAX(id) AS last_id, "
	failed, err := all[FailureTally](s.from("belfry_executions", "executions_status").
		Select(tally+"COUNT(*) AS due_count, MAX(listed_at) AS last_at").
		Where("status = ? AND listed_at >= ?", Failed, from).Group("job_id, job_group, status"))
	if err != nil {
		return nil, err
	}
	missed, err := all[FailureTally](s.from("belfry_executions", "executions_status").
		Select(tally+"SUM(due_count) AS due_count, MAX(last_scheduled_at) AS last_at").
		Where("status = ? AND last_scheduled_at >= ?", Missed, from).Group("job_id, job_group, status"))
	tallies := slices.Concat(failed, missed)
	slices.SortFunc(tallies, func(a, b FailureTally) int {
		return cmp.Or(cmp.Compare(b.LastAt, a.LastAt), cmp.Compare(b.LastID, a.LastID))
	})
	return tallies, err
}
