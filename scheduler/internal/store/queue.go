package store

import (
	"database/sql"
	"slices"

	"github.com/belfry/belfry/internal/base/authority"
)

// QueueRow is a row of queue. Every unfinished execution has one, which says who has taken it and
// holds all that another node would need to carry on. The transaction that stores the outcome deletes it.
type QueueRow struct {
	QueueKey
	ExecutionID ID
	Owner       string // A node's id, or empty while the execution waits.
	Epoch       int    // Grows whenever an owner lets go, so that a node's writes from before then are refused.
	Line
	NotBefore int64 // No node takes the execution before this time.
	// ConfirmedAt is when a person said that it should run in spite of the freezes of that moment, or 0.
	ConfirmedAt int64

	Policy       Policy
	Secrets      string // Sealed with the params that they were given for, whatever the job becomes.
	FromCode     bool   // It runs with a system job's own params, which each node reads from its code.
	Manual       bool
	SetsNextDue  bool // The job's fixed delay counts from this execution's finish.
	Cancelled    bool
	HasSlowCheck bool
	ExpectedAt   int64 // When it would have started, had Belfry caused no delay.
	StartedAt    int64 // When its first attempt began, or 0.
	Waited       int64 // How long its later attempts were ready before a node took them.
	Losses       int
	Retries      int

	Awaited   bool // Other executions may wait for this one to end.
	Replaced  bool // It is cancelled to make way for a later one.
	BacklogID ID   // The backfill that it is part of, or its job's id if it is a catch-up under fire_all.
}

// QueueKey is the queue's primary key. The execution that holds its job's lock has slot 0, so SQL
// itself refuses a second one. One that waits for the lock has its WaitingSlot, and any other its own id.
type QueueKey struct{ JobID, Slot ID }

// Hold is one node's tenure of an unfinished execution. It ends when the node lets go or is taken over.
type Hold struct {
	QueueKey
	ExecutionID ID
	Owner       string
	Epoch       int
}

// Hold names the present tenure.
func (r *QueueRow) Hold() Hold {
	return Hold{QueueKey: r.QueueKey, ExecutionID: r.ExecutionID, Owner: r.Owner, Epoch: r.Epoch}
}

const queueColumns = "job_id, slot, execution_id, owner, epoch, lane, frozen_by, pool, need, not_before, confirmed_at, policy, secrets, from_code, is_manual, " +
	"sets_next_due, cancelled, has_slow_check, expected_at, started_at, waited, losses, retries, " +
	"awaited, replaced, backlog_id"

func scanQueueRow(rows *sql.Rows, r *QueueRow) error {
	return rows.Scan(&r.JobID, &r.Slot, &r.ExecutionID, &r.Owner, &r.Epoch, &r.Lane, &r.FrozenBy, &r.Pool, &r.Need, &r.NotBefore, &r.ConfirmedAt,
		&r.Policy, &r.Secrets,
		&r.FromCode, &r.Manual, &r.SetsNextDue, &r.Cancelled, &r.HasSlowCheck, &r.ExpectedAt, &r.StartedAt, &r.Waited, &r.Losses, &r.Retries,
		&r.Awaited, &r.Replaced, &r.BacklogID)
}

// holdColumns are the hold, and what others may change while a node has the execution.
const holdColumns = "job_id, slot, execution_id, owner, epoch, sets_next_due, cancelled, awaited, replaced"

func scanHold(rows *sql.Rows, r *QueueRow) error {
	return rows.Scan((*int64)(&r.JobID), (*int64)(&r.Slot), (*int64)(&r.ExecutionID), &r.Owner, &r.Epoch, &r.SetsNextDue, &r.Cancelled,
		&r.Awaited, &r.Replaced)
}

// QueueRowsOf reads the jobs' rows without locking them.
func (s *Session) QueueRowsOf(jobIDs ...ID) ([]QueueRow, error) {
	return gather(jobIDs, func(part []int64) ([]QueueRow, error) { return s.queueRowsWhere("job_id IN " + list(part)) })
}

// LockQueueRowsOf locks all of the jobs' rows.
func (s *Session) LockQueueRowsOf(jobIDs ...ID) ([]QueueRow, error) {
	return selectByJob(s, "belfry_queue", queueColumns, jobIDs, waitForLock, scanQueueRow)
}

// QueueRowOf returns an execution's row, or nil if it has finished.
func (s *Session) QueueRowOf(x *Execution) (*QueueRow, error) {
	rows, err := s.queueRows(x.QueueKeys(), queueColumns, noLock, scanQueueRow)
	for i := range rows {
		if rows[i].ExecutionID == x.ID {
			return &rows[i], err
		}
	}
	return nil, err
}

// QueueRowsAt reads rows without locking them.
func (s *Session) QueueRowsAt(keys []QueueKey) ([]QueueRow, error) {
	return s.queueRows(keys, queueColumns, noLock, scanQueueRow)
}

// LockQueueRows is the first step of any write to unfinished executions.
func (s *Session) LockQueueRows(keys []QueueKey) ([]QueueRow, error) {
	return s.queueRows(keys, queueColumns, waitForLock, scanQueueRow)
}

// LockFreeQueueRows leaves out the rows that are locked, since another node is taking those.
func (s *Session) LockFreeQueueRows(keys []QueueKey) ([]QueueRow, error) {
	return s.queueRows(keys, queueColumns, ifFree, scanQueueRow)
}

// LockHolds locks rows, and returns those whose hold has not ended. Of each it reads only what
// others may have changed: SetsNextDue, Cancelled, Awaited and Replaced.
func (s *Session) LockHolds(holds []Hold) (map[Hold]*QueueRow, error) {
	return s.holds(holds, waitForLock)
}

// StillHeld tells which of the holds have not ended. It takes no lock.
func (s *Session) StillHeld(holds []Hold) (map[Hold]bool, error) {
	rows, err := s.holds(holds, noLock)
	held := make(map[Hold]bool, len(rows))
	for hold := range rows {
		held[hold] = true
	}
	return held, err
}

func (s *Session) holds(holds []Hold, lock string) (map[Hold]*QueueRow, error) {
	keys := make([]QueueKey, len(holds))
	for i, hold := range holds {
		keys[i] = hold.QueueKey
	}
	rows, err := s.queueRows(keys, holdColumns, lock, scanHold)
	current := make(map[Hold]*QueueRow, len(rows))
	for i := range rows {
		current[rows[i].Hold()] = &rows[i]
	}
	return current, err
}

// TakenBy returns the holds of one node, each with whether its execution has been cancelled.
func (s *Session) TakenBy(owner string) ([]QueueRow, error) {
	return selectPlain(s, scanHold, "SELECT "+holdColumns+" FROM "+s.through("belfry_queue", "queue_lines")+" WHERE owner = ?", owner)
}

// Owners returns every node that has taken something.
func (s *Session) Owners() ([]string, error) {
	return pluck[string](s.from("belfry_queue", "queue_lines").Distinct("owner").Where("owner > ''"), "owner")
}

// CountManualRuns counts the unfinished manual runs that a node has.
func (s *Session) CountManualRuns(owner string) (int64, error) {
	return count(s.from("belfry_queue", "queue_lines").Where("owner = ? AND is_manual", owner))
}

// CountUnfinished counts executions that are queued, running or retrying. Of tasks it counts only those that run.
func (s *Session) CountUnfinished(groups authority.Groups) (int64, error) {
	countWhere := func(condition string, args ...any) (int64, error) {
		query := s.from("belfry_queue", "queue_lines").Where(condition, args...).Where("+job_id > 0") // The rest are parts.
		return count(inGroups(query, "job_id", groups))
	}
	taken, err := countWhere("owner > ''")
	if err != nil {
		return 0, err
	}
	waiting, err := countWhere(waitsOfJobs, jobLanes)
	return taken + waiting, err
}

// CountUntaken counts the executions that wait in the queue for a node, and not for their job's lock. It leaves out tasks.
func (s *Session) CountUntaken() (int64, error) {
	return count(s.from("belfry_queue", "queue_lines").Where("owner = '' AND lane IN ? AND slot >= 0", []Lane{FirstAttempts, Retries}))
}

// OldestTaken returns the ids of the executions that have been with a node, or gathering their parts, the longest.
func (s *Session) OldestTaken(groups authority.Groups, limit int) ([]ID, error) {
	// These are two queries, since SQLite would read every waiting task for one with OR.
	oldest := func(condition string, args ...any) ([]ID, error) {
		query := inGroups(s.from("belfry_queue", "queue_lines").Where(condition, args...), "job_id", groups)
		return pluck[ID](query.Order("execution_id").Limit(limit), "execution_id")
	}
	taken, err := oldest("owner > '' AND +job_id > 0")
	if err != nil {
		return nil, err
	}
	gathering, err := oldest("owner = '' AND lane = ?", Gathering)
	ids := slices.Concat(taken, gathering)
	slices.Sort(ids)
	return ids[:min(len(ids), limit)], err
}

// AddQueueRows stores the rows of new executions.
func (s *Session) AddQueueRows(rows []QueueRow) error {
	size := func(r *QueueRow) int { return len(r.Secrets) + len(r.Policy) }
	const optional = "slot, epoch, lane, frozen_by, pool, confirmed_at, secrets, from_code, is_manual, sets_next_due, cancelled, has_slow_check, waited, losses, retries, " +
		"awaited, replaced, backlog_id"
	return insertPlain(s, insertion{"belfry_queue", queueColumns, optional}, rows, size, func(args []any, r *QueueRow) []any {
		return append(args, int64(r.JobID), int64(r.Slot), int64(r.ExecutionID), r.Owner, int64(r.Epoch), int64(r.Lane),
			int64(r.FrozenBy), r.Pool, r.Need, r.NotBefore, r.ConfirmedAt,
			string(r.Policy), r.Secrets, r.FromCode, r.Manual, r.SetsNextDue, r.Cancelled, r.HasSlowCheck, r.ExpectedAt, r.StartedAt,
			r.Waited, int64(r.Losses), int64(r.Retries), r.Awaited, r.Replaced, int64(r.BacklogID))
	})
}

// SaveQueueRows stores changes to rows that the caller has locked.
func (s *Session) SaveQueueRows(rows []QueueRow) error {
	matching := func(part []QueueRow) string { return matchingKeys(KeysOf(part)) }
	for part := range statements(s, rows, BatchSize, small) {
		err := updateMatching(s, "belfry_queue", part, matching, idColumn[QueueRow]{"execution_id", func(r *QueueRow) ID { return r.ExecutionID }},
			column[QueueRow]{"owner", func(r *QueueRow) any { return r.Owner }},
			column[QueueRow]{"epoch", func(r *QueueRow) any { return int64(r.Epoch) }},
			column[QueueRow]{"lane", func(r *QueueRow) any { return int64(r.Lane) }},
			column[QueueRow]{"frozen_by", func(r *QueueRow) any { return int64(r.FrozenBy) }},
			column[QueueRow]{"not_before", func(r *QueueRow) any { return r.NotBefore }},
			column[QueueRow]{"sets_next_due", func(r *QueueRow) any { return r.SetsNextDue }},
			column[QueueRow]{"cancelled", func(r *QueueRow) any { return r.Cancelled }},
			column[QueueRow]{"has_slow_check", func(r *QueueRow) any { return r.HasSlowCheck }},
			column[QueueRow]{"started_at", func(r *QueueRow) any { return r.StartedAt }},
			column[QueueRow]{"waited", func(r *QueueRow) any { return r.Waited }},
			column[QueueRow]{"losses", func(r *QueueRow) any { return int64(r.Losses) }},
			column[QueueRow]{"retries", func(r *QueueRow) any { return int64(r.Retries) }},
		)
		if err != nil {
			return err
		}
	}
	return nil
}

// DeleteQueueRows deletes the rows of executions that have their outcomes.
func (s *Session) DeleteQueueRows(keys []QueueKey) error {
	for part := range slices.Chunk(keys, BatchSize) {
		if err := s.exec(s.deleteFrom("belfry_queue") + " WHERE " + matchingKeys(part)); err != nil {
			return err
		}
	}
	return nil
}
