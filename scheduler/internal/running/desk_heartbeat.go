package running

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/protocol"
	"github.com/belfry/belfry/scheduler/internal/roster"
	"github.com/belfry/belfry/scheduler/internal/runlog"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// tokenOf names a worker's attempt. It is no secret: only that worker's API token can use it.
func tokenOf(key store.AttemptKey, workerID string) string {
	return fmt.Sprintf("%d.%d.%.12s", int64(key.ExecutionID), key.Attempt, workerID)
}

// keyOf is zero for a token that was never this worker's.
func keyOf(token, workerID string) store.AttemptKey {
	execution, rest, _ := strings.Cut(token, ".")
	attempt, _, _ := strings.Cut(rest, ".")
	// A text that is no number fails the comparison below.
	id, _ := strconv.ParseInt(execution, 10, 64)
	number, _ := strconv.Atoi(attempt)
	key := store.AttemptKey{ExecutionID: store.ID(id), Attempt: number}
	if token != tokenOf(key, workerID) {
		return store.AttemptKey{}
	}
	return key
}

// renewal is one heartbeat's leases.
type renewal struct {
	workerID string
	keys     []store.AttemptKey
	// The answer: the attempts that the worker still has, and why some of those are to stop.
	held   map[store.AttemptKey]*store.WorkerAttempt
	causes map[store.AttemptKey]string
}

// Heartbeat renews the leases of a worker's attempts, stores what they have said, and tells which are to stop.
func (d *Desk) Heartbeat(ctx context.Context, worker roster.Worker, reports []protocol.AttemptReport) (protocol.Orders, error) {
	orders := protocol.Orders{Cancel: []string{}, Causes: map[string]string{}}
	if len(reports) == 0 {
		return orders, nil
	}
	r := &renewal{workerID: worker.ID}
	for _, report := range reports {
		r.keys = append(r.keys, keyOf(report.Token, worker.ID))
	}
	// The leases come first, so that trouble with the log table costs no attempt.
	if err := d.renewals.Do(r); err != nil {
		d.noteDeaf()
		return orders, err
	}
	var said []output
	for i, report := range reports {
		attempt, cause := r.held[r.keys[i]], r.causes[r.keys[i]]
		if attempt == nil {
			cause = protocol.Lost
		} else if hasOutput(report) {
			said = append(said, output{attempt, report})
		}
		if cause != "" && orders.Causes[report.Token] == "" {
			orders.Cancel, orders.Causes[report.Token] = append(orders.Cancel, report.Token), cause
		}
	}
	return orders, d.storeOutput(ctx, said)
}

func (d *Desk) storeRenewals(ctx context.Context, renewals []*renewal) error {
	var keys []store.AttemptKey
	for _, r := range renewals {
		keys = append(keys, r.keys...)
	}
	return d.Cluster.Transact(ctx, func(session *store.Session) error {
		attempts, rows, err := lockHeld(session, keys)
		if err != nil {
			return err
		}
		now := d.clock.Millis()
		var renewed, told, deaf []store.AttemptKey
		for _, r := range renewals {
			r.held, r.causes = map[store.AttemptKey]*store.WorkerAttempt{}, map[store.AttemptKey]string{}
			for _, key := range r.keys {
				attempt := attempts[key]
				if attempt == nil || attempt.Owner != r.workerID {
					continue
				}
				renewed = append(renewed, key)
				r.held[key], r.causes[key] = attempt, causeToStop(attempt, rows[attempt.Hold], now)
				switch {
				case r.causes[key] == "":
				case attempt.ToldAt == 0:
					told = append(told, key)
				case now-attempt.ToldAt > d.Lease.Milliseconds():
					deaf = append(deaf, key)
				}
			}
		}
		if err := session.RenewWorkerAttempts(renewed, d.Lease); err != nil {
			return err
		}
		if err := session.NoteToldToStop(told, now); err != nil {
			return err
		}
		return session.MarkUnresponsive(deaf)
	})
}

// lockHeld locks the attempts' own rows, and returns those that their workers still have, with their rows in the queue.
func lockHeld(session *store.Session, keys []store.AttemptKey) (map[store.AttemptKey]*store.WorkerAttempt, map[store.Hold]*store.QueueRow, error) {
	attempts, err := session.LockWorkerAttempts(keys)
	if err != nil {
		return nil, nil, err
	}
	var holds []store.Hold
	for _, attempt := range attempts {
		holds = append(holds, attempt.Hold)
	}
	rows, err := session.CurrentHolds(holds)
	for key, attempt := range attempts {
		if attempt.Lost || rows[attempt.Hold] == nil {
			delete(attempts, key)
		}
	}
	return attempts, rows, err
}

// causeToStop is empty for an attempt that may go on.
func causeToStop(attempt *store.WorkerAttempt, row *store.QueueRow, now int64) string {
	switch {
	case row.Cancelled:
		return protocol.Cancelled
	case attempt.TimeoutAt != 0 && (now >= attempt.TimeoutAt || attempt.ToldAt != 0):
		return protocol.TimedOut
	}
	return ""
}

// output is what an attempt has said.
type output struct {
	attempt *store.WorkerAttempt
	protocol.AttemptReport
}

func hasOutput(report protocol.AttemptReport) bool {
	return len(report.Lines) > 0 || report.Done != nil || report.Total != nil
}

func (d *Desk) cleanerOf(attempt *store.WorkerAttempt) (runlog.Cleaner, error) {
	if attempt.Secrets == "" {
		return runlog.Cleaner{}, nil
	}
	var hidden []string
	opened, err := d.Sealer.Open(attempt.Secrets)
	if err != nil || json.Unmarshal(opened, &hidden) != nil {
		return runlog.Cleaner{}, problem.New(problem.Unavailable, "this node lacks the secret key, and cannot keep the attempt's secrets out of its log: try another")
	}
	return runlog.NewCleaner(hidden), nil
}

func (d *Desk) storeOutput(ctx context.Context, said []output) error {
	if len(said) == 0 {
		return nil
	}
	select {
	case d.logWriters <- struct{}{}:
		defer func() { <-d.logWriters }()
	case <-ctx.Done():
		return ctx.Err()
	}
	lines, progress := map[store.AttemptKey][]store.LogLine{}, map[store.AttemptKey]store.Execution{}
	keys, ids := make([]store.AttemptKey, len(said)), make([]store.ID, len(said))
	for i, o := range said {
		cleaner, err := d.cleanerOf(o.attempt)
		if err != nil {
			return err
		}
		key := o.attempt.Key()
		keys[i], ids[i] = key, key.ExecutionID
		for _, line := range o.Lines {
			lines[key] = append(lines[key], store.LogLine{
				ExecutionID: key.ExecutionID, Attempt: key.Attempt, Number: line.Number, LoggedAt: d.clock.Millis(),
				Level: levelNamed(line.Level), Text: cleaner.Clean(line.Text, runlog.LineLimit),
			})
		}
		if done, total := orZero(o.Done), orZero(o.Total); done != 0 || total != 0 {
			progress[key] = store.Execution{ID: key.ExecutionID, ProgressDone: done, ProgressTotal: total}
		}
	}
	// These go through the connections of pages, where a flood delays no due time and no lease.
	err := d.Cluster.CallSQL(ctx, func(ctx context.Context) error {
		return d.PagesStore.Transact(ctx, func(session *store.Session) error {
			attempts, _, err := lockHeld(session, keys)
			if err != nil {
				return err
			}
			var progressed []store.Execution
			for key, attempt := range attempts {
				if err := runlog.Append(session, attempt, lines[key]); err != nil {
					return err
				}
				if x, moved := progress[key]; moved {
					progressed = append(progressed, x)
				}
			}
			return session.SaveProgress(progressed)
		})
	})
	if err == nil {
		d.Cluster.Notices.Moved(slices.Compact(ids)...)
	}
	return err
}

func orZero(number *int64) int64 {
	if number == nil {
		return 0
	}
	return *number
}

// levelAliases are the names that other languages' loggers use.
var levelAliases = map[string]slog.Level{
	"TRACE": slog.LevelDebug, "FINE": slog.LevelDebug, "WARNING": slog.LevelWarn, "SEVERE": slog.LevelError, "CRITICAL": slog.LevelError, "FATAL": slog.LevelError,
}

// levelNamed gives INFO for a name that it does not know, since a line must not be lost for that.
func levelNamed(name string) slog.Level {
	var level slog.Level
	if level.UnmarshalText([]byte(name)) != nil {
		return levelAliases[strings.ToUpper(name)]
	}
	return min(max(level, slog.LevelDebug), slog.LevelError)
}
