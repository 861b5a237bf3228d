package store

import (
	"database/sql"
	"slices"
	"strings"
	"time"
)

// WorkerAttempt is a row of worker_attempts. It holds what a node would keep in memory of an attempt of
// its own, so that any node can answer the worker. It is deleted when the attempt ends, unless that was lost.
type WorkerAttempt struct {
	Hold
	Attempt   int
	GivenAt   int64
	TimeoutAt int64  // It is 0 for no timeout.
	Secrets   string // A sealed list of what must stay out of its log, its error and its result.
	Confirmed bool   // A heartbeat has named it.
	Lost      bool   // Its lease has run out, and the worker can no longer write to it.
	ToldAt    int64  // When the worker was first told to stop it, or 0.
	Log       LogExtent
}

// LogExtent is how far the log of a worker's attempt has come.
type LogExtent struct {
	LastLine int64
	Bytes    int64
	TailFrom int64 // The first line that did not fit in the head, or 0. Once lines are cut, the marker has its number.
	LinesCut int64
}

// Key names the attempt.
func (a *WorkerAttempt) Key() AttemptKey {
	return AttemptKey{ExecutionID: a.ExecutionID, Attempt: a.Attempt}
}

const workerAttemptColumns = "execution_id, attempt, job_id, slot, worker_id, epoch, given_at, timeout_at, secrets, confirmed, lost, told_at, " +
	"last_line, log_bytes, tail_from, lines_cut"

func scanWorkerAttempt(rows *sql.Rows, a *WorkerAttempt) error {
	return rows.Scan((*int64)(&a.ExecutionID), &a.Attempt, (*int64)(&a.JobID), (*int64)(&a.Slot), &a.Owner, &a.Epoch, &a.GivenAt, &a.TimeoutAt,
		&a.Secrets, &a.Confirmed, &a.Lost, &a.ToldAt, &a.Log.LastLine, &a.Log.Bytes, &a.Log.TailFrom, &a.Log.LinesCut)
}

// eachAttemptBatch calls a function with the condition for each batch of the attempts.
func eachAttemptBatch(attempts []AttemptKey, call func(condition string, args []any) error) error {
	byNumber := map[int][]ID{}
	for _, attempt := range attempts {
		byNumber[attempt.Attempt] = append(byNumber[attempt.Attempt], attempt.ExecutionID)
	}
	for number, ids := range byNumber {
		for part := range slices.Chunk(keys(ids), BatchSize) {
			if err := call("attempt = ? AND execution_id IN "+list(part), []any{int64(number)}); err != nil {
				return err
			}
		}
	}
	return nil
}

// WorkerAttempts returns those of the attempts that have a row.
func (s *Session) WorkerAttempts(attempts []AttemptKey) (map[AttemptKey]*WorkerAttempt, error) {
	return s.workerAttempts(attempts, noLock)
}

// LockWorkerAttempts is WorkerAttempts for one who writes to them.
func (s *Session) LockWorkerAttempts(attempts []AttemptKey) (map[AttemptKey]*WorkerAttempt, error) {
	return s.workerAttempts(attempts, waitForLock)
}

func (s *Session) workerAttempts(attempts []AttemptKey, lock string) (map[AttemptKey]*WorkerAttempt, error) {
	found := make(map[AttemptKey]*WorkerAttempt, len(attempts))
	return found, eachAttemptBatch(attempts, func(condition string, args []any) error {
		rows, err := selectPlain(s, scanWorkerAttempt,
			"SELECT "+workerAttemptColumns+" FROM "+s.through("belfry_worker_attempts", "PRIMARY")+" WHERE "+condition+s.locking(lock), args...)
		for i := range rows {
			found[rows[i].Key()] = &rows[i]
		}
		return err
	})
}

// AddWorkerAttempts stores attempts, each with a lease by SQL's own clock.
func (s *Session) AddWorkerAttempts(attempts []WorkerAttempt, lease time.Duration) error {
	tuple := "(?,?,?,?,?,?,?,?,?," + s.sqlNow() + " + ?),"
	for part := range statements(s, attempts, BatchSize, func(a *WorkerAttempt) int { return len(a.Secrets) }) {
		var args []any
		for _, a := range part {
			args = append(args, int64(a.ExecutionID), int64(a.Attempt), int64(a.JobID), int64(a.Slot), a.Owner, int64(a.Epoch),
				a.GivenAt, a.TimeoutAt, a.Secrets, lease.Milliseconds())
		}
		const columns = "execution_id, attempt, job_id, slot, worker_id, epoch, given_at, timeout_at, secrets, lease_until"
		err := s.exec("REPLACE INTO belfry_worker_attempts ("+columns+") VALUES "+strings.TrimSuffix(strings.Repeat(tuple, len(part)), ","), args...)
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) updateWorkerAttempts(attempts []AttemptKey, sets, only string, values ...any) error {
	return eachAttemptBatch(attempts, func(condition string, args []any) error {
		return s.exec("UPDATE "+s.through("belfry_worker_attempts", "PRIMARY")+" SET "+sets+" WHERE "+condition+only, slices.Concat(values, args)...)
	})
}

// RenewWorkerAttempts renews the leases of locked attempts.
func (s *Session) RenewWorkerAttempts(attempts []AttemptKey, lease time.Duration) error {
	return s.updateWorkerAttempts(attempts, "confirmed = TRUE, lease_until = "+s.sqlNow()+" + ?", "", lease.Milliseconds())
}

// NoteToldToStop stores when workers were first told to stop the attempts.
func (s *Session) NoteToldToStop(attempts []AttemptKey, now int64) error {
	return s.updateWorkerAttempts(attempts, "told_at = ?", "", now)
}

// LapsedWorkerAttempts returns the attempts whose leases have run out, and whose loss is not yet stored.
func (s *Session) LapsedWorkerAttempts() ([]WorkerAttempt, error) {
	return selectPlain(s, scanWorkerAttempt, "SELECT "+workerAttemptColumns+" FROM belfry_worker_attempts WHERE lease_until < "+s.sqlNow())
}

// MarkLost shuts workers out of those of the attempts whose leases have not been renewed meanwhile.
func (s *Session) MarkLost(attempts []AttemptKey) error {
	return s.updateWorkerAttempts(attempts, "lost = TRUE, secrets = ''", " AND lease_until < "+s.sqlNow())
}

// KeepAsLost leaves the rows of attempts whose loss is stored, to tell their workers so.
func (s *Session) KeepAsLost(attempts []AttemptKey) error {
	return s.updateWorkerAttempts(attempts, "lease_until = ?", "", Never)
}

// DeleteWorkerAttempts deletes the rows of attempts that their workers have finished.
func (s *Session) DeleteWorkerAttempts(attempts []AttemptKey) error {
	return eachAttemptBatch(attempts, func(condition string, args []any) error {
		return s.exec(s.deleteFrom("belfry_worker_attempts")+" WHERE "+condition, args...)
	})
}

// CurrentHolds is LockHolds without the locks.
func (s *Session) CurrentHolds(holds []Hold) (map[Hold]*QueueRow, error) {
	return s.holds(holds, noLock)
}

// MarkUnresponsive shows the attempts, if they are still running, as not responding.
func (s *Session) MarkUnresponsive(attempts []AttemptKey) error {
	for _, attempt := range attempts {
		err := s.exec("UPDATE belfry_executions SET unresponsive = TRUE WHERE id = ? AND attempt = ? AND status = ? AND NOT unresponsive",
			int64(attempt.ExecutionID), int64(attempt.Attempt), string(Running))
		if err != nil {
			return err
		}
	}
	return nil
}

// SaveLogExtent stores how far a locked attempt's log has come.
func (s *Session) SaveLogExtent(a *WorkerAttempt) error {
	return s.updateWorkerAttempts([]AttemptKey{a.Key()}, "last_line = ?, log_bytes = ?, tail_from = ?, lines_cut = ?", "",
		a.Log.LastLine, a.Log.Bytes, a.Log.TailFrom, a.Log.LinesCut)
}

// LineSize is how many bytes one stored line has.
type LineSize struct{ Number, Bytes int64 }

// LineSizes returns the sizes of an attempt's next lines, from a number on.
func (s *Session) LineSizes(attempt AttemptKey, from int64, limit int) ([]LineSize, error) {
	length := "LENGTH(CAST(text AS BLOB))"
	if s.onMySQL() {
		length = "LENGTH(text)"
	}
	return selectPlain(s, func(rows *sql.Rows, l *LineSize) error { return rows.Scan(&l.Number, &l.Bytes) },
		"SELECT number, "+length+" FROM belfry_log_lines WHERE execution_id = ? AND attempt = ? AND number >= ? ORDER BY number LIMIT ?",
		int64(attempt.ExecutionID), int64(attempt.Attempt), from, int64(limit))
}
