package store

import "gorm.io/gorm"

// Block is an unfinished execution behind which its job's due times keep being skipped.
type Block struct {
	JobID, ExecutionID ID
	StartedAt          int64
}

// skipsInABlock is more than a run that is only a little slow causes. One skip is enough behind a run older than longBlock.
const skipsInABlock = 3

func (s *Session) blocks(now int64) *gorm.DB {
	// A cross join keeps SQLite to this order, which starts from the fewest rows.
	return s.db.Table("belfry_queue").Select("belfry_queue.job_id, belfry_queue.execution_id, belfry_queue.started_at").
		Joins("CROSS JOIN belfry_marks ON belfry_marks.job_id = belfry_queue.job_id").
		Joins("CROSS JOIN belfry_executions ON belfry_executions.id = gap_id AND blocker_id = belfry_queue.execution_id").
		Where(outsideTasks).Where("slot = 0 AND belfry_queue.started_at > 0 AND (due_count >= ? OR belfry_queue.started_at < ?)", skipsInABlock, now-longBlock.Milliseconds())
}

// Blocks returns every block, oldest first.
func (s *Session) Blocks(now int64) ([]Block, error) {
	return all[Block](s.blocks(now).Order("belfry_queue.started_at, belfry_queue.job_id"))
}

// BlocksOf returns the blocks of some jobs.
func (s *Session) BlocksOf(jobIDs []ID, now int64) ([]Block, error) {
	return gather(jobIDs, func(part []int64) ([]Block, error) {
		return all[Block](s.blocks(now).Where("belfry_queue.job_id IN ?", part))
	})
}
