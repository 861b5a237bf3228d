package store

import (
	"cmp"
	"slices"

	"github.com/belfry/belfry/scheduler/job"
)

// FailureTally adds up one job's failed executions, or its missed due times, or the failed tasks of one kind.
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
		Where("status = ? AND listed_at >= ? AND triggered_by <> ?", Failed, from, job.TriggerTask).Group("job_id, job_group, status"))
	if err != nil {
		return nil, err
	}
	// A task is listed when it is enqueued, which may be long before it fails.
	tasks, err := all[FailureTally](s.from("belfry_executions", "executions_status").
		Select("job_id, MIN(job_group) AS job_group, status, MIN(finished_at) AS first_at, MAX(id) AS last_id, COUNT(*) AS due_count, MAX(finished_at) AS last_at").
		Where("status = ? AND +triggered_by = ? AND finished_at >= ?", Failed, job.TriggerTask, from).Group("job_id, status"))
	if err != nil {
		return nil, err
	}
	missed, err := all[FailureTally](s.from("belfry_executions", "executions_status").
		Select(tally+"SUM(due_count) AS due_count, MAX(last_scheduled_at) AS last_at").
		Where("status = ? AND last_scheduled_at >= ?", Missed, from).Group("job_id, job_group, status"))
	tallies := slices.Concat(failed, tasks, missed)
	slices.SortFunc(tallies, func(a, b FailureTally) int {
		return cmp.Or(cmp.Compare(b.LastAt, a.LastAt), cmp.Compare(b.LastID, a.LastID))
	})
	return tallies, err
}
