package store

import (
	"fmt"
	"slices"

	"gorm.io/gorm"
)

// Millions of tasks may wait in the queue. Whatever surveys it leaves their rows out by a range of an
// index, or reads no more of them than a bound.

// jobLanes are all the lanes but that of tasks. SQLite seeks for a list, and would read the whole index for "not equal".
var jobLanes = []Lane{FirstAttempts, Retries, Gathering, ByOverlap, Guaranteed, LastInTurn}

// waitsOfJobs picks from the index of lines what no node has, but for tasks. It takes jobLanes.
const waitsOfJobs = "owner = '' AND lane IN ?"

// outsideTasks picks from the primary key the rows of jobs and of parts.
var outsideTasks = fmt.Sprintf("(belfry_queue.job_id < %d OR belfry_queue.job_id > %d)", FirstTaskKind, LastTaskKind)

// CountReadyInLine counts the executions of a line whose time has come, up to a limit.
func (s *Session) CountReadyInLine(line Line, now int64, limit int) (int64, error) {
	ready := s.from("belfry_queue", "queue_lines").Select("1").
		Where("owner = '' AND lane = ? AND frozen_by = ? AND pool = ? AND need = ?", line.Lane, line.FrozenBy, line.Pool, line.Need).
		Where("not_before <= ?", now)
	return count(s.db.Table("(?) AS ready", ready.Limit(limit)))
}

// TasksInPool returns the keys of a pool's running tasks, and of at most limit others, whether or not their time has come.
func (s *Session) TasksInPool(key string, limit int) ([]QueueKey, error) {
	inPool := func() *gorm.DB {
		return s.from("belfry_queue", "queue_lines").Select("job_id, slot").Where("pool = ?", key)
	}
	waiting, err := all[QueueKey](inPool().Where("owner = '' AND lane = ? AND frozen_by = 0", TaskLane).Limit(limit))
	if err != nil {
		return nil, err
	}
	running, err := all[QueueKey](inPool().Where("owner > '' AND lane = ?", TaskLane))
	return append(waiting, running...), err
}

// PoolsOfTasks returns the id of the pool that each of the tasks was enqueued in.
func (s *Session) PoolsOfTasks(ids []ID) (map[ID]ID, error) {
	tasks, err := gather(ids, func(part []int64) ([]Task, error) {
		return all[Task](s.db.Select("execution_id, pool_id").Where("execution_id IN ?", part))
	})
	pools := make(map[ID]ID, len(tasks))
	for _, task := range tasks {
		pools[task.ExecutionID] = task.PoolID
	}
	return pools, err
}

// KindsWithUnfinishedTasks returns those of the kinds that have a task in the queue.
func (s *Session) KindsWithUnfinishedTasks(kindIDs []ID) ([]ID, error) {
	one := "SELECT job_id FROM " + s.through("belfry_queue", "PRIMARY") + " WHERE job_id = ? LIMIT 1"
	rows, err := s.union(kindIDs, one, func(id int64) []any { return []any{id} })
	return IDsOf(rows, func(row Execution) ID { return row.JobID }), err
}

// UnfinishedTasksAfter returns the next unfinished tasks of a kind by id, after one that may be 0.
func (s *Session) UnfinishedTasksAfter(kindID, after ID, limit int) ([]*Work, error) {
	rows, err := selectPlain(s, scanQueueRow, "SELECT "+queueColumns+" FROM "+s.through("belfry_queue", "PRIMARY")+
		" WHERE job_id = ? AND slot > ? ORDER BY slot LIMIT ?", int64(kindID), int64(after), limit)
	if err != nil {
		return nil, err
	}
	return s.WithExecutions(rows)
}

// MoveBetweenPools gives another pool, or none, to those of the rows that still have the old one.
func (s *Session) MoveBetweenPools(keys []QueueKey, old, key string) error {
	for part := range slices.Chunk(keys, BatchSize) {
		err := s.exec("UPDATE "+s.through("belfry_queue", "PRIMARY")+" SET pool = ? WHERE pool = ? AND ("+matchingKeys(part)+")", key, old)
		if err != nil {
			return err
		}
	}
	return nil
}
