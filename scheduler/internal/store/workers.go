package store

import (
	"crypto/rand"
	"database/sql"
	"encoding/hex"
	"slices"
	"strings"

	"gorm.io/gorm/clause"

	"github.com/belfry/belfry/internal/base/label"
)

// workerMark starts every worker's id, and no node's. So a queue row's owner says which of the two has it.
const workerMark = "w"

// NewWorkerID returns an id that no worker has had.
func NewWorkerID() string { return workerMark + rand.Text() }

// WorkerKindID is the id that workers of one kind go by where they stand among nodes.
func WorkerKindID(digest []byte) string { return workerMark + hex.EncodeToString(digest) }

// IsWorker reports whether an id is a worker's, and not a node's.
func IsWorker(id string) bool { return strings.HasPrefix(id, workerMark) }

// Worker is a row of workers: one registration. Only its state ever changes.
type Worker struct {
	WorkerState
	TokenID     int64
	Name        string
	Labels      label.Set `gorm:"serializer:json"`
	Handlers    []string  `gorm:"serializer:json"` // The digests of their announcements.
	Concurrency int
	StartedAt   int64
}

// WorkerState says whether a worker is there. No takeover goes by it, since each attempt has its own lease.
type WorkerState struct {
	ID         string `gorm:"primaryKey"`
	UpSince    int64  // When it registered, or came back after a silence.
	HeardAt    int64  // A call of its has arrived at or after this time.
	AliveUntil int64  // A lease after it last called or was waiting in a poll.
	Drained    bool
	Stopped    bool // It has said goodbye.
}

// AliveAt reports whether the worker counts as running.
func (w WorkerState) AliveAt(now int64) bool { return !w.Stopped && w.AliveUntil > now }

// TakesWorkAt reports whether the worker is alive and not drained.
func (w WorkerState) TakesWorkAt(now int64) bool { return w.AliveAt(now) && !w.Drained }

const workerStateColumns = "id, up_since, heard_at, alive_until, drained, stopped"

func scanWorkerState(rows *sql.Rows, w *WorkerState) error {
	return rows.Scan(&w.ID, &w.UpSince, &w.HeardAt, &w.AliveUntil, &w.Drained, &w.Stopped)
}

// inBatches runs a query for each batch of the ids, in the order that locks go by.
func inBatches[T any](ids []string, query func(part []any) ([]T, error)) (rows []T, err error) {
	for part := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(ids))), BatchSize) {
		args := make([]any, len(part))
		for i, id := range part {
			args[i] = id
		}
		found, err := query(args)
		if err != nil {
			return nil, err
		}
		rows = append(rows, found...)
	}
	return rows, nil
}

// AllWorkerStates returns the state of every worker that is remembered.
func (s *Session) AllWorkerStates() ([]WorkerState, error) {
	return selectPlain(s, scanWorkerState, "SELECT "+workerStateColumns+" FROM belfry_workers")
}

// WorkerStates returns the states of those of the workers that exist.
func (s *Session) WorkerStates(ids ...string) (map[string]WorkerState, error) {
	return s.workerStates(ids, noLock)
}

// LockWorkers keeps others from giving the workers attempts meanwhile.
func (s *Session) LockWorkers(ids ...string) (map[string]WorkerState, error) {
	return s.workerStates(ids, waitForLock)
}

func (s *Session) workerStates(ids []string, lock string) (map[string]WorkerState, error) {
	rows, err := inBatches(ids, func(part []any) ([]WorkerState, error) {
		return selectPlain(s, scanWorkerState,
			"SELECT "+workerStateColumns+" FROM "+s.through("belfry_workers", "PRIMARY")+" WHERE id IN "+placeholders(len(part))+s.locking(lock), part...)
	})
	states := make(map[string]WorkerState, len(rows))
	for _, row := range rows {
		states[row.ID] = row
	}
	return states, err
}

// Workers returns those of the workers that exist.
func (s *Session) Workers(ids ...string) ([]Worker, error) {
	return inBatches(ids, func(part []any) ([]Worker, error) { return all[Worker](s.db.Where("id IN ?", part)) })
}

// CountWorkersOf counts the workers of a token that are remembered.
func (s *Session) CountWorkersOf(tokenID int64) (int64, error) {
	return count(s.db.Model(&Worker{}).Where("token_id = ?", tokenID))
}

// AddWorker stores a registration.
func (s *Session) AddWorker(worker *Worker) error { return failure(s.db.Create(worker)) }

// KeepWorkersAlive notes that workers are there. Given a time, it also notes that they have called since then.
func (s *Session) KeepWorkersAlive(ids []string, heardAt, now, until int64) error {
	_, err := inBatches(ids, func(part []any) ([]struct{}, error) {
		// MySQL assigns from left to right, so up_since has to come before alive_until.
		return nil, s.exec("UPDATE "+s.through("belfry_workers", "PRIMARY")+" SET up_since = CASE WHEN alive_until < ? THEN ? ELSE up_since END, "+
			"heard_at = CASE WHEN heard_at < ? THEN ? ELSE heard_at END, alive_until = ? WHERE NOT stopped AND id IN "+placeholders(len(part)),
			append([]any{now, now, heardAt, heardAt, until}, part...)...)
	})
	return err
}

// SetWorkerDrained stores whether a worker should be given new work.
func (s *Session) SetWorkerDrained(id string, drained bool, now int64) error {
	if drained {
		return s.exec("UPDATE belfry_workers SET drained = ? WHERE id = ?", true, id)
	}
	return s.exec("UPDATE belfry_workers SET drained = ?, up_since = ? WHERE id = ?", false, now, id)
}

// StopWorker stores a worker's goodbye, and ends the leases of the attempts that it still has.
func (s *Session) StopWorker(id string, now int64) error {
	if err := s.exec("UPDATE belfry_workers SET stopped = ?, alive_until = ?, heard_at = ? WHERE id = ?", true, now, now, id); err != nil {
		return err
	}
	return s.exec("UPDATE belfry_worker_attempts SET lease_until = 0 WHERE worker_id = ? AND NOT lost", id)
}

// ForgetWorkers deletes the workers that have been gone since a time, and what is left of their attempts.
func (s *Session) ForgetWorkers(before int64) error {
	const holdsNothing = "NOT EXISTS (SELECT 1 FROM belfry_worker_attempts a WHERE a.worker_id = belfry_workers.id AND a.lease_until < ?)"
	if err := s.exec("DELETE FROM belfry_workers WHERE alive_until < ? AND "+holdsNothing, before, Never); err != nil {
		return err
	}
	return s.exec("DELETE FROM belfry_worker_attempts WHERE lease_until = ? AND worker_id NOT IN (SELECT id FROM belfry_workers)", Never)
}

// WorkerLoad is the attempts that a worker has.
type WorkerLoad struct {
	Attempts int
	Tasks    int // Those that are of tasks.
	Suspects int // Those whose executions have been lost so often that they may be what kills workers.
}

// WorkerLoads counts the attempts of each of the workers.
func (s *Session) WorkerLoads(ids []string, suspectLosses int) (map[string]WorkerLoad, error) {
	const columns = "owner, COUNT(*), COUNT(CASE WHEN lane = ? THEN 1 END), COUNT(CASE WHEN losses >= ? THEN 1 END)"
	loads := make(map[string]WorkerLoad, len(ids))
	scan := func(rows *sql.Rows, id *string) error {
		var load WorkerLoad
		err := rows.Scan(id, &load.Attempts, &load.Tasks, &load.Suspects)
		loads[*id] = load
		return err
	}
	_, err := inBatches(ids, func(part []any) ([]string, error) {
		return selectPlain(s, scan, "SELECT "+columns+" FROM "+s.through("belfry_queue", "queue_lines")+
			" WHERE owner IN "+placeholders(len(part))+" GROUP BY owner", append([]any{int64(TaskLane), int64(suspectLosses)}, part...)...)
	})
	return loads, err
}

// WorkerHandler is a row of worker_handlers: one version of a handler, as workers have announced it.
type WorkerHandler struct {
	Digest       string `gorm:"primaryKey"`
	Announcement string
	ServedSince  int64 // Since when some worker has had it, without a break.
	AnnouncedAt  int64
}

// WorkerHandlerTimes returns every version, without its announcement.
func (s *Session) WorkerHandlerTimes() ([]WorkerHandler, error) {
	scan := func(rows *sql.Rows, h *WorkerHandler) error {
		return rows.Scan(&h.Digest, &h.ServedSince, &h.AnnouncedAt)
	}
	return selectPlain(s, scan, "SELECT digest, served_since, announced_at FROM belfry_worker_handlers")
}

// WorkerHandlers returns versions whole.
func (s *Session) WorkerHandlers(digests []string) ([]WorkerHandler, error) {
	return inBatches(digests, func(part []any) ([]WorkerHandler, error) { return all[WorkerHandler](s.db.Where("digest IN ?", part)) })
}

// SaveWorkerHandlers stores versions, or the new times of those that exist.
func (s *Session) SaveWorkerHandlers(handlers []WorkerHandler) error {
	slices.SortFunc(handlers, func(a, b WorkerHandler) int { return strings.Compare(a.Digest, b.Digest) })
	times := clause.OnConflict{Columns: []clause.Column{{Name: "digest"}}, DoUpdates: clause.AssignmentColumns([]string{"served_since", "announced_at"})}
	return insert(s, handlers, func(h *WorkerHandler) int { return len(h.Announcement) }, times)
}

// ForgetWorkerHandlers deletes those of the versions that nobody has announced since a time.
func (s *Session) ForgetWorkerHandlers(digests []string, before int64) error {
	_, err := inBatches(digests, func(part []any) ([]struct{}, error) {
		return nil, failure(s.db.Where("digest IN ? AND announced_at < ?", part, before).Delete(&WorkerHandler{}))
	})
	return err
}

// LabelledJobsNeeding returns the jobs that have one of the needs and may have labels, with only their handlers and policies.
func (s *Session) LabelledJobsNeeding(needs []string) ([]Job, error) {
	return inBatches(needs, func(part []any) ([]Job, error) {
		needing := s.db.Model(&Mark{}).Select("job_id").Where("need IN ?", part)
		return all[Job](s.db.Select("id", "handler", "policy").Where("id IN (?) AND policy LIKE ?", needing, `%"labels"%`))
	})
}
