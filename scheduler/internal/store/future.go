package store

import (
	"gorm.io/gorm"

	"github.com/belfry/belfry/scheduler/job"
)

// JobsSettledPast returns the jobs, deleted ones aside, that have settled a due time after a time.
func (s *Session) JobsSettledPast(at int64) ([]ID, error) {
	return pluck[ID](s.db.Model(&Mark{}).Where("last_due_at > ? AND LENGTH(need) > 0", at), "job_id")
}

// ClearFuture leaves a job with no row for a due time after now. Executions become an actor's manual
// runs, which stand for no due time, and SKIPPED and MISSED rows are deleted.
func (s *Session) ClearFuture(jobID ID, now int64, actor string) error {
	future := func() *gorm.DB { return s.db.Model(&Execution{}).Where("job_id = ? AND listed_at > ?", jobID, now) }
	if err := failure(future().Where("status IN ? AND attempt = 0", []Status{Skipped, Missed}).Delete(&Execution{})); err != nil {
		return err
	}
	if err := failure(future().Where("manual_id = 0").Update("actor", actor)); err != nil {
		return err
	}
	err := failure(future().Updates(map[string]any{"listed_at": now, "manual_id": gorm.Expr("id"), "triggered_by": job.TriggerManual}))
	if err != nil {
		return err
	}
	return s.deleteWhere("belfry_tallies", "hour_at > ?", now)
}
