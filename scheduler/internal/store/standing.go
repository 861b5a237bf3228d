package store

import (
	"cmp"
	"slices"

	"github.com/belfry/belfry/internal/base/authority"
)

// JobsInTrouble counts the enabled jobs that have an open incident, by its cause.
func (s *Session) JobsInTrouble(groups authority.Groups) (map[Cause]int64, error) {
	rows, err := all[struct {
		Cause Cause
		Total int64
	}](inGroups(s.db.Table("belfry_incidents"), "job_id", groups).Select("cause, COUNT(*) AS total").Joins("JOIN belfry_jobs ON belfry_jobs.id = job_id").
		Where("closed_at = 0 AND enabled").Group("cause"))
	totals := map[Cause]int64{CauseFailed: 0, CauseMissed: 0, CauseHandlerMissing: 0, CauseSlow: 0, CauseBlocked: 0, CauseDeadline: 0}
	for _, row := range rows {
		totals[row.Cause] = row.Total
	}
	return totals, err
}

// JobsToWatch returns the ids and names of at most limit jobs: enabled ones in trouble first, then
// the other enabled ones, then the rest.
func (s *Session) JobsToWatch(groups authority.Groups, limit int) ([]Job, error) {
	ids, err := pluck[ID](inGroups(s.db.Table("belfry_incidents"), "job_id", groups).Distinct("job_id").Joins("JOIN belfry_jobs ON belfry_jobs.id = job_id").
		Where("closed_at = 0 AND enabled").Order("job_id").Limit(limit), "job_id")
	if err != nil {
		return nil, err
	}
	chosen := make(map[ID]bool, limit)
	for _, id := range ids {
		chosen[id] = true
	}
	for _, enabled := range []bool{true, false} {
		if len(ids) == limit {
			break
		}
		query := s.from("belfry_jobs", "jobs_name").Where("deleted_in = 0 AND enabled = ?", enabled)
		if !groups.All() {
			query = query.Where("folded_group IN ?", groups.Folded())
		}
		more, err := pluck[ID](query.Order("folded_name, folded_group").Limit(limit), "id")
		if err != nil {
			return nil, err
		}
		ids = append(ids, slices.DeleteFunc(more, func(id ID) bool { return chosen[id] })...)
		ids = ids[:min(len(ids), limit)]
	}
	return gather(ids, func(part []int64) ([]Job, error) {
		return all[Job](s.db.Select("id", "name", "job_group").Where("id IN ?", part))
	})
}

// LastSuccesses returns when each job's latest success finished, where history has one. A backfill's does not count.
func (s *Session) LastSuccesses(jobIDs []ID) (map[ID]int64, error) {
	// No success is newer than an open incident, so a long run of failures need not be read.
	incidents, err := s.OpenIncidents(jobIDs...)
	if err != nil {
		return nil, err
	}
	troubleSince := map[ID]int64{}
	for _, incident := range incidents {
		troubleSince[incident.JobID] = min(cmp.Or(troubleSince[incident.JobID], Never), incident.OpenedAt)
	}
	// The plus keeps SQLite off the index on status, which holds every job's successes.
	one := "SELECT job_id, finished_at FROM " + s.through("belfry_executions", "executions_due") +
		" WHERE job_id = ? AND listed_at <= ? AND manual_id >= 0 AND +status = ? ORDER BY listed_at DESC LIMIT 1"
	rows, err := s.union(jobIDs, one, func(id int64) []any { return []any{id, cmp.Or(troubleSince[ID(id)], Never), string(Success)} })
	finishes := make(map[ID]int64, len(rows))
	for _, row := range rows {
		finishes[row.JobID] = row.FinishedAt
	}
	return finishes, err
}
