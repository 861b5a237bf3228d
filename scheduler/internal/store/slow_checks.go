package store

import "slices"

// SlowCheck is a row of slow_checks: the time at which an execution that is still unfinished has
// outlasted its job's expected duration.
type SlowCheck struct {
	ExecutionID ID `gorm:"primaryKey;autoIncrement:false"`
	QueueKey
	SlowAt int64
}

// AddSlowChecks stores those that are not stored yet.
func (s *Session) AddSlowChecks(checks []SlowCheck) error {
	return insert(s, checks, small, keepExisting)
}

// SlowChecksDue returns some of the checks whose time has come.
func (s *Session) SlowChecksDue(now int64) ([]SlowCheck, error) {
	return all[SlowCheck](s.db.Where("slow_at <= ?", now).Order("slow_at").Limit(BatchSize))
}

// DeleteSlowChecks deletes the executions' checks.
func (s *Session) DeleteSlowChecks(executionIDs []ID) error {
	for part := range slices.Chunk(keys(executionIDs), BatchSize) {
		if err := s.deleteWhere("belfry_slow_checks", "execution_id IN ?", part); err != nil {
			return err
		}
	}
	return nil
}

// PutOffSlowCheck gives an execution's check a later time.
func (s *Session) PutOffSlowCheck(executionID ID, slowAt int64) error {
	return s.exec("UPDATE belfry_slow_checks SET slow_at = ? WHERE execution_id = ?", slowAt, int64(executionID))
}
