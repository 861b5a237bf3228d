package running

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/protocol"
	"github.com/belfry/belfry/scheduler/internal/loop"
	"github.com/belfry/belfry/scheduler/internal/queue"
	"github.com/belfry/belfry/scheduler/internal/roster"
	"github.com/belfry/belfry/scheduler/internal/runlog"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
)

// lastLinesWait is how long an ending waits for the lines that came with it.
const lastLinesWait = 5 * time.Second

var errAttemptLost = problem.New(problem.Conflict, "this worker does not have that attempt: its lease has run out, or it never had it")

// lookup is a worker's attempt as SQL has it.
type lookup struct {
	key     store.AttemptKey
	attempt *store.WorkerAttempt // It is nil if there is no such row.
	work    *store.Work          // It is nil if the attempt has ended.
}

func (d *Desk) readLookups(ctx context.Context, lookups []*lookup) error {
	return d.Cluster.CallSQL(ctx, func(ctx context.Context) error { return lookUp(d.Cluster.Store.Session(ctx), lookups) })
}

func lookUp(session *store.Session, lookups []*lookup) error {
	keys := make([]store.AttemptKey, len(lookups))
	for i, l := range lookups {
		keys[i] = l.key
	}
	attempts, err := session.WorkerAttempts(keys)
	if err != nil {
		return err
	}
	var queueKeys []store.QueueKey
	for _, attempt := range attempts {
		queueKeys = append(queueKeys, attempt.QueueKey)
	}
	rows, err := session.QueueRowsAt(queueKeys)
	if err != nil {
		return err
	}
	works, err := session.WithExecutions(rows)
	held := make(map[store.Hold]*store.Work, len(works))
	for _, work := range works {
		held[work.Hold()] = work
	}
	for _, l := range lookups {
		l.attempt, l.work = attempts[l.key], nil
		if l.attempt != nil && held[l.attempt.Hold] != nil {
			l.work = new(*held[l.attempt.Hold]) // A finish that was sent twice must not share it.
		}
	}
	return err
}

// Finish stores how a worker's attempt ended. Sending it again changes nothing, and is answered alike.
func (d *Desk) Finish(ctx context.Context, worker roster.Worker, finish protocol.Finish) error {
	l := &lookup{key: keyOf(finish.Token, worker.ID)}
	if done, err := d.hasEnded(ctx, l, worker.ID); done || err != nil {
		return err
	}
	cleaner, err := d.cleanerOf(l.attempt)
	if err != nil {
		return err
	}
	if err := d.storeLastOutput(ctx, output{l.attempt, finish.AttemptReport}); err != nil {
		return err
	}
	rules, err := d.Catalog.Rules(l.work.Policy)
	if err != nil {
		return problem.New(problem.Unavailable, "a newer version of Belfry stored this job: try another node")
	}
	now, work := d.clock.Millis(), l.work
	queue.ConcludeForWorker(work, rules, endingOf(finish, l, cleaner, now), now)
	work.Execution.Result = cleaner.Clean(resultText(finish.Result), runlog.ResultLimit)
	if finish.ExitCode != nil {
		work.EndedAttempt.ExitCode = new(int(*finish.ExitCode))
	}
	stored, err := d.end(ctx, l, func() {
		d.Meter.Ran(work.Execution.Handler, now-l.attempt.GivenAt)
		d.finished.Push(l.key)
		if wake, waits := d.polls.full.Load(worker.ID); waits {
			wake.(loop.Signal).Raise()
		}
	})
	if stored || err != nil {
		return err
	}
	// Another ending came first: the same finish on another node, or the loss.
	done, err := d.hasEnded(ctx, l, worker.ID)
	if err == nil && !done {
		return loop.ErrStopped
	}
	return err
}

// hasEnded looks an attempt up, and reports whether its worker has finished it already. One that is lost is an error.
func (d *Desk) hasEnded(ctx context.Context, l *lookup, workerID string) (bool, error) {
	if err := d.lookups.Do(l); err != nil {
		return false, err
	}
	if l.attempt != nil {
		if l.attempt.Owner != workerID || l.attempt.Lost {
			return false, errAttemptLost
		}
		return l.work == nil, nil
	}
	// A finish deletes the row, and a loss keeps it for as long as the worker is remembered.
	executions, err := d.PagesStore.Session(ctx).Executions(l.key.ExecutionID)
	if err != nil {
		return false, err
	}
	for _, x := range executions {
		if l.key.Attempt > 0 && (l.key.Attempt < x.Attempt || l.key.Attempt == x.Attempt && x.Status != store.Running) {
			return true, nil
		}
	}
	return false, errAttemptLost
}

// storeLastOutput lets the ending go ahead without lines that cannot be stored, and notes that the log lacks them.
func (d *Desk) storeLastOutput(ctx context.Context, last output) error {
	if !hasOutput(last.AttemptReport) {
		return nil
	}
	limited, cancel := context.WithCancel(ctx)
	defer cancel()
	defer d.clock.AfterFunc(lastLinesWait, cancel).Stop()
	err := d.storeOutput(limited, []output{last})
	if err == nil || ctx.Err() != nil || !d.Cluster.ReachesSQL() {
		return err
	}
	d.Cluster.Report("storing log lines", err)
	return d.PagesStore.Session(ctx).NoteIncompleteLogs([]store.AttemptKey{last.attempt.Key()})
}

// endingOf decides what a finish means. A cancel or a timeout holds whatever the worker says.
func endingOf(finish protocol.Finish, l *lookup, cleaner runlog.Cleaner, now int64) queue.Ending {
	attempt, status := l.attempt, store.Status(finish.Status)
	ending := queue.Ending{CalledAt: attempt.GivenAt, Permanent: finish.Permanent, Skipped: status == store.Skipped}
	text := finish.Error
	if status == store.Failed {
		text = cmp.Or(text, "the worker gave no reason")
	}
	if status != store.Success && (text != "" || ending.Skipped) {
		ending.ErrText = cleaner.Clean(text, queue.ErrorLimit)
		ending.Err = errors.New(ending.ErrText)
	}
	cause := causeToStop(attempt, &l.work.QueueRow, now)
	if attempt.TimeoutAt != 0 && finish.DurationMS != nil && cause != protocol.Cancelled {
		if *finish.DurationMS >= attempt.TimeoutAt-attempt.GivenAt {
			cause = protocol.TimedOut
		} else if status != store.Cancelled {
			cause = "" // The handler was in time, and only its finish is late.
		}
	}
	switch {
	case cause != "":
		ending.Cause = stopErrors[cause]
	case status == store.Cancelled:
		ending.Cause = job.ErrShutdown
	}
	return ending
}

var stopErrors = map[string]error{protocol.Cancelled: job.ErrCancelled, protocol.TimedOut: job.ErrTimeout}

// resultText is a string's own text, and any other value's JSON.
func resultText(result json.RawMessage) (text string) {
	if len(result) == 0 || json.Unmarshal(result, &text) == nil {
		return text
	}
	// Written afresh, it has its secrets in the forms that are looked for, however the worker escaped them.
	var value any
	var written bytes.Buffer
	decoder, encoder := json.NewDecoder(bytes.NewReader(result)), json.NewEncoder(&written)
	decoder.UseNumber()
	encoder.SetEscapeHTML(false)
	if cmp.Or(decoder.Decode(&value), encoder.Encode(value)) != nil {
		return string(result)
	}
	return string(bytes.TrimSpace(written.Bytes()))
}

// end stores the ending that a lookup's work has been given, and reports whether it was this one that
// counted. The write goes on if ctx ends, and then is called if it is accepted.
func (d *Desk) end(ctx context.Context, l *lookup, then func()) (stored bool, err error) {
	answer := d.endings.DoChan(tokenOf(l.key, ""), func() (any, error) {
		work := d.storeUnder(l.attempt.Hold, *l.work)
		if work == nil {
			return nil, nil
		}
		then()
		d.afterEnding(work)
		d.traceEndings(work)
		return l, nil
	})
	select {
	case result := <-answer:
		return result.Val == any(l), nil
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

// forgetFinished deletes the rows of finished attempts. The leader deletes any that are left behind.
func (d *Desk) forgetFinished(ctx context.Context) {
	const gatherTime = 100 * time.Millisecond
	for keys := d.finished.Take(ctx, 4*store.BatchSize); keys != nil && ctx.Err() == nil; keys = d.finished.Take(ctx, 4*store.BatchSize) {
		d.Cluster.Report("forgetting finished attempts", d.Cluster.CallSQL(ctx, func(ctx context.Context) error {
			return d.Cluster.Store.Session(ctx).DeleteWorkerAttempts(keys)
		}))
		loop.Pause(ctx, d.clock, gatherTime, nil)
	}
}
