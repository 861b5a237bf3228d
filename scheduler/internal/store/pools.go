package store

import (
	"cmp"
	"database/sql"
	"slices"

	"github.com/belfry/belfry/internal/base/typed"
)

// Pool is a row of pools. Nothing counts its places but the queue: each row there that names the
// pool and has an owner takes one. So a place cannot leak, whatever becomes of a node or of Redis.
type Pool struct {
	ID         ID
	Name       string
	FoldedName string
	Places     int
	Version    int
	CreatedAt  int64 `gorm:"autoCreateTime:false"`
	UpdatedAt  int64 `gorm:"autoUpdateTime:false"`
}

// PoolKey is how the queue names the pool of these rules. It is empty for none.
func (r Rules) PoolKey() string {
	if r.Pool == "" {
		return ""
	}
	return typed.Fold(r.Pool)
}

// Pools returns every pool, by name.
func (s *Session) Pools() ([]Pool, error) { return all[Pool](s.db.Order("folded_name")) }

// Pool returns a pool, or nil.
func (s *Session) Pool(id ID) (*Pool, error) { return first[Pool](s.db.Where("id = ?", id)) }

// PoolNamed returns the pool that has a name in any letter case, or nil.
func (s *Session) PoolNamed(name string) (*Pool, error) {
	return first[Pool](s.db.Where("folded_name = ?", typed.Fold(name)))
}

// LockFreePool returns a pool's limit, unless another transaction is giving out its places.
func (s *Session) LockFreePool(key string) (places int, locked bool, err error) {
	scan := func(rows *sql.Rows, places *int) error { return rows.Scan(places) }
	found, err := selectPlain(s, scan, "SELECT places FROM "+s.through("belfry_pools", "pools_name")+" WHERE folded_name = ?"+s.locking(ifFree), key)
	if len(found) == 0 {
		return 0, false, err
	}
	return found[0], true, err
}

// SavePool writes a pool whole, and gives a new one its id. The caller holds the revision.
func (s *Session) SavePool(pool *Pool) error { return failure(s.db.Save(pool)) }

// DeletePool deletes a pool.
func (s *Session) DeletePool(id ID) error { return failure(s.db.Where("id = ?", id).Delete(&Pool{})) }

// PlacesTaken counts the attempts that run in each pool, by its key. It reads nothing that waits.
func (s *Session) PlacesTaken() (map[string]int, error) { return s.countByPool("owner > ''") }

// WaitingInPools counts the executions of each pool that wait neither for their time nor for their job's lock. It leaves out tasks.
func (s *Session) WaitingInPools(now int64) (map[string]int, error) {
	return s.countByPool(waitsForPlace, jobLanes, now)
}

const waitsForPlace = waitsOfJobs + " AND slot >= 0 AND not_before <= ?"

func (s *Session) countByPool(condition string, args ...any) (map[string]int, error) {
	type poolCount struct {
		Pool  string
		Total int
	}
	rows, err := all[poolCount](s.from("belfry_queue", "queue_lines").Select("pool, COUNT(*) AS total").
		Where(condition, args...).Where("pool <> ''").Group("pool"))
	counts := make(map[string]int, len(rows))
	for _, row := range rows {
		counts[row.Pool] = row.Total
	}
	return counts, err
}

// FreePlaces tells how many more attempts each pool may start, by its key. It takes no lock.
func (s *Session) FreePlaces() (map[string]int, error) {
	pools, err := s.Pools()
	if err != nil {
		return nil, err
	}
	taken, err := s.PlacesTaken()
	free := make(map[string]int, len(pools))
	for _, pool := range pools {
		free[pool.FoldedName] = max(pool.Places-taken[pool.FoldedName], 0)
	}
	return free, err
}

// RunningInPool returns the oldest of the executions that have a pool's places.
func (s *Session) RunningInPool(key string, limit int) ([]ID, error) {
	return s.oldestInPool(key, limit, "owner > ''")
}

// NextInPool returns the oldest of the executions that WaitingInPools counts.
func (s *Session) NextInPool(key string, limit int, now int64) ([]ID, error) {
	return s.oldestInPool(key, limit, waitsForPlace, jobLanes, now)
}

func (s *Session) oldestInPool(key string, limit int, condition string, args ...any) ([]ID, error) {
	keys, err := all[QueueKey](s.from("belfry_queue", "queue_lines").Select("job_id, slot").
		Where(condition, args...).Where("pool = ?", key).Order("not_before, job_id, slot").Limit(limit))
	if err != nil {
		return nil, err
	}
	rows, err := s.QueueRowsAt(keys)
	slices.SortStableFunc(rows, func(a, b QueueRow) int { return cmp.Compare(a.NotBefore, b.NotBefore) })
	return IDsOf(rows, func(row QueueRow) ID { return row.ExecutionID }), err
}

// CountInPool counts a pool's unfinished executions, but for tasks.
func (s *Session) CountInPool(key string) (int64, error) {
	return count(s.from("belfry_queue", "PRIMARY").Where(outsideTasks).Where("pool = ?", key))
}

// MoveToPool gives a pool, or none, to every unfinished execution of a job. The caller holds its mark.
func (s *Session) MoveToPool(jobID ID, key string) error {
	return s.exec("UPDATE "+s.through("belfry_queue", "PRIMARY")+" SET pool = ? WHERE job_id = ? AND pool <> ?", key, int64(jobID), key)
}

// RenamePoolInQueue gives a pool's unfinished executions its new key, but for tasks.
func (s *Session) RenamePoolInQueue(old, key string) error {
	return s.exec("UPDATE "+s.through("belfry_queue", "PRIMARY")+" SET pool = ? WHERE "+outsideTasks+" AND pool = ?", key, old)
}

// JobsInPools returns the names and policies of the jobs that have a pool.
func (s *Session) JobsInPools() ([]Job, error) {
	return all[Job](s.db.Select("id, name, job_group, policy, declaration, enabled").
		Where("deleted_in = 0 AND INSTR(policy, ?) > 0", `"pool":`).Order("folded_group, folded_name"))
}
