package store

import (
	"math"
	"slices"
)

// The lanes of executions that wait for their job's lock. No node takes from them.
const (
	// ByOverlap holds the due times and manual runs that wait under the job's overlap policy, which may skip them.
	ByOverlap Lane = 20 + iota
	// Guaranteed holds those that wait however long it takes.
	Guaranteed
	// LastInTurn holds a backfill's, which let all the others go first.
	LastInTurn
)

// WaitingSlot is the slot of an execution while it waits for its job's lock. These slots are
// negative and in the order of the ids, so the primary key keeps a job's waiting rows together, oldest first.
func WaitingSlot(id ID) ID { return id + math.MinInt64 }

// WaitsForLock reports whether the execution waits for an earlier one of its job to end.
func (k QueueKey) WaitsForLock() bool { return k.Slot < 0 }

// CatchesUpAll reports whether the execution is one of the missed due times that fire_all runs.
func (r *QueueRow) CatchesUpAll() bool { return r.BacklogID == r.JobID }

// InBackfill reports whether the execution is one of a backfill.
func (r *QueueRow) InBackfill() bool { return r.BacklogID != 0 && !r.CatchesUpAll() }

func (s *Session) queueRowsWhere(condition string, args ...any) ([]QueueRow, error) {
	return selectPlain(s, scanQueueRow, "SELECT "+queueColumns+" FROM "+s.through("belfry_queue", "PRIMARY")+" WHERE "+condition, args...)
}

func firstRow(rows []QueueRow, err error) (*QueueRow, error) {
	if len(rows) == 0 {
		return nil, err
	}
	return &rows[0], err
}

// ActiveRowsOf reads the jobs' rows that do not wait for a lock, without locking them.
func (s *Session) ActiveRowsOf(jobIDs ...ID) ([]QueueRow, error) {
	return gather(jobIDs, func(part []int64) ([]QueueRow, error) {
		return s.queueRowsWhere("job_id IN " + list(part) + " AND slot >= 0")
	})
}

// Holder returns the row that a job's waiting executions wait for, or nil. If the job allowed overlap
// until lately, that is the oldest of those that began then.
func (s *Session) Holder(jobID ID) (*QueueRow, error) {
	return firstRow(s.queueRowsWhere("job_id = ? AND slot >= 0 ORDER BY slot LIMIT 1", int64(jobID)))
}

// LockHolder is Holder for a caller who needs that execution to stay unfinished.
func (s *Session) LockHolder(jobID ID) (*QueueRow, error) {
	for {
		seen, err := s.Holder(jobID)
		if seen == nil {
			return nil, err
		}
		// If it has ended meanwhile, the lock may have passed to another.
		if locked, err := firstRow(s.LockQueueRows([]QueueKey{seen.QueueKey})); locked != nil || err != nil {
			return locked, err
		}
	}
}

// NextInTurn returns the row that is to get a job's lock next, or nil. It takes no lock.
func (s *Session) NextInTurn(jobID ID) (*QueueRow, error) {
	const waiting = "job_id = ? AND slot < 0"
	oldest, err := firstRow(s.queueRowsWhere(waiting+" ORDER BY slot LIMIT 1", int64(jobID)))
	if oldest == nil || oldest.Lane != LastInTurn {
		return oldest, err
	}
	other, err := firstRow(s.queueRowsWhere(waiting+" AND lane <> ? ORDER BY slot LIMIT 1", int64(jobID), int64(LastInTurn)))
	if other != nil || err != nil {
		return other, err
	}
	return oldest, nil
}

// SetAwaited tells a locked row that others wait for it.
func (s *Session) SetAwaited(key QueueKey) error {
	return s.exec("UPDATE belfry_queue SET awaited = TRUE WHERE job_id = ? AND slot = ?", int64(key.JobID), int64(key.Slot))
}

// EndWait moves a locked row that waits for its job's lock to a slot from which nodes take it.
func (s *Session) EndWait(row *QueueRow, slot ID, now int64) error {
	return s.exec("UPDATE belfry_queue SET slot = ?, lane = ?, expected_at = ?, awaited = TRUE WHERE job_id = ? AND slot = ?",
		int64(slot), int64(FirstAttempts), max(row.ExpectedAt, now), int64(row.JobID), int64(row.Slot))
}

// WaitingByOverlap returns some of the rows that wait under a job's overlap policy, newest first,
// passing over the newest few. It takes no lock.
func (s *Session) WaitingByOverlap(jobID ID, offset, limit int) ([]QueueRow, error) {
	return s.queueRowsWhere("job_id = ? AND slot < 0 AND lane = ? ORDER BY slot DESC LIMIT ? OFFSET ?", int64(jobID), int64(ByOverlap), limit, offset)
}

// CountWaitingForLock counts each job's executions that wait for its lock.
func (s *Session) CountWaitingForLock(jobIDs []ID) (map[ID]int, error) {
	return s.countByJob(jobIDs, "slot < 0")
}

// LockEveryRowOf locks all of a job's rows, even while its lock is being passed on. A transaction
// that ends one execution can move or add the row of another where a single scan has already been.
func (s *Session) LockEveryRowOf(jobID ID) ([]QueueRow, error) {
	same := func(a, b QueueRow) bool { return a.QueueKey == b.QueueKey && a.ExecutionID == b.ExecutionID }
	seen, err := s.QueueRowsOf(jobID)
	if err != nil {
		return nil, err
	}
	// The holder goes first, as it does in the transaction that ends it.
	if slices.ContainsFunc(seen, func(row QueueRow) bool { return row.WaitsForLock() }) {
		if _, err := s.LockHolder(jobID); err != nil {
			return nil, err
		}
	}
	for {
		locked, err := s.LockQueueRows(KeysOf(seen))
		if err != nil {
			return nil, err
		}
		if seen, err = s.QueueRowsOf(jobID); err != nil || slices.EqualFunc(seen, locked, same) {
			return locked, err
		}
	}
}

// SetReplaced notes why a locked row is about to be cancelled.
func (s *Session) SetReplaced(key QueueKey) error {
	return s.exec("UPDATE belfry_queue SET replaced = TRUE WHERE job_id = ? AND slot = ?", int64(key.JobID), int64(key.Slot))
}

// SetBlocker notes what some executions were skipped behind.
func (s *Session) SetBlocker(ids []ID, blocker ID) error {
	for part := range slices.Chunk(keys(ids), BatchSize) {
		update := "UPDATE " + s.through("belfry_executions", "PRIMARY") + " SET blocker_id = ? WHERE id IN " + list(part)
		if err := s.exec(update, int64(blocker)); err != nil {
			return err
		}
	}
	return nil
}
