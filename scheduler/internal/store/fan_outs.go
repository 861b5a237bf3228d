package store

import (
	"gorm.io/gorm/clause"
)

// FanOut is a row of fan_outs: how far an execution's parts have come. It changes only under the lock
// on the execution's row in the queue, so exactly one transaction sees the last part end.
type FanOut struct {
	ExecutionID ID `gorm:"primaryKey;autoIncrement:false"`
	Total       int
	Ended       int
	Parallel    int // 0 is no limit.
	Resumes     int
	// NextIndex is the first part that has not been let into the queue. The waiting ones from there on are only in parts.
	NextIndex int
}

// Split is the parts that an execution is about to be given.
type Split struct {
	Parts    []Part // Only their items and pins. It is not read if the execution has parts already.
	Parallel int
	// MostQueued bounds the parts in the queue as Parallel does, for the sake of other jobs. 0 is no bound.
	MostQueued int
	Nodes      []Node // Those that can run the parts.
}

// FanOuts returns those of the executions that have been given parts.
func (s *Session) FanOuts(executionIDs ...ID) ([]FanOut, error) {
	return gather(executionIDs, func(batch []int64) ([]FanOut, error) { return all[FanOut](s.db.Where("execution_id IN ?", batch)) })
}

// SaveFanOuts stores new and changed ones, and shows how far they are as their executions' progress.
func (s *Session) SaveFanOuts(fanOuts []FanOut) error {
	progress := make([]Execution, len(fanOuts))
	for i, f := range fanOuts {
		progress[i] = Execution{ID: f.ExecutionID, ProgressDone: int64(f.Ended), ProgressTotal: int64(f.Total)}
	}
	if err := insert(s, fanOuts, small, clause.OnConflict{UpdateAll: true}); err != nil {
		return err
	}
	return s.SaveProgress(progress)
}

// SavePolicy stores the policy of a locked row.
func (s *Session) SavePolicy(row *QueueRow) error {
	return s.exec("UPDATE belfry_queue SET policy = ? WHERE job_id = ? AND slot = ?", string(row.Policy), int64(row.JobID), int64(row.Slot))
}
