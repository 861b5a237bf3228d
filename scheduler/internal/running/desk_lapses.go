package running

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/belfry/belfry/scheduler/internal/queue"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// WorkersRemembered is how long a worker that has gone stays in view, and can come back under its id.
const WorkersRemembered = 15 * time.Minute

// TakeOver is the leader's chore that ends the attempts whose workers have stopped renewing their leases.
func (d *Desk) TakeOver(ctx context.Context) error {
	view := d.Catalog.Workers.View()
	if len(view.Workers) == 0 || !d.hasHeardForALease() || !d.Cluster.ClocksAgree() {
		return nil
	}
	session := d.Cluster.Store.Session(ctx)
	lapsed, err := session.LapsedWorkerAttempts()
	if err != nil {
		return err
	}
	for part := range slices.Chunk(lapsed, store.BatchSize) {
		if err := d.takeOver(ctx, session, part); err != nil {
			return err
		}
	}
	before := d.clock.Now().Add(-WorkersRemembered).UnixMilli()
	for _, worker := range view.Workers {
		if worker.AliveUntil < before {
			return session.ForgetWorkers(before)
		}
	}
	return nil
}

func (d *Desk) takeOver(ctx context.Context, session *store.Session, lapsed []store.WorkerAttempt) error {
	lookups, workerIDs := make([]*lookup, len(lapsed)), make([]string, len(lapsed))
	for i := range lapsed {
		lookups[i], workerIDs[i] = &lookup{key: lapsed[i].Key()}, lapsed[i].Owner
	}
	workers, err := session.WorkerStates(workerIDs...)
	if err != nil {
		return err
	}
	if err := lookUp(session, lookups); err != nil {
		return err
	}
	var finished, settled, lost []store.AttemptKey
	for _, l := range lookups {
		switch {
		case l.attempt == nil:
		case l.work == nil && l.attempt.Lost:
			settled = append(settled, l.key)
		case l.work == nil:
			finished = append(finished, l.key)
		case !d.mayYetBeCleared(l, workers[l.attempt.Owner]):
			lost = append(lost, l.key)
		}
	}
	if err := session.DeleteWorkerAttempts(finished); err != nil {
		return err
	}
	if err := session.KeepAsLost(settled); err != nil || !d.hasHeardForALease() { // The reading may have waited out an outage.
		return err
	}
	if err := session.MarkLost(lost); err != nil {
		return err
	}
	if err := lookUp(session, lookups); err != nil {
		return err
	}
	var endings sync.WaitGroup
	for _, l := range lookups {
		if l.work != nil && l.attempt.Lost {
			endings.Go(func() { d.lose(ctx, l, workers[l.attempt.Owner]) })
		}
	}
	endings.Wait()
	return nil
}

// neverArrived reports whether the answer that carried an attempt was lost: no heartbeat has named the
// attempt, though its worker has called since, or has left with nothing running.
func (d *Desk) neverArrived(attempt *store.WorkerAttempt, worker store.WorkerState) bool {
	return !attempt.Confirmed && (worker.Stopped || worker.HeardAt > attempt.GivenAt+d.Lease.Milliseconds()/3)
}

// mayNotHaveArrived is for a worker that has only sat in a poll since. It may be idle, or frozen with the attempt begun.
func (d *Desk) mayNotHaveArrived(attempt *store.WorkerAttempt, worker store.WorkerState) bool {
	return !attempt.Confirmed && worker.AliveAt(d.clock.Now().Add(d.Lease/2).UnixMilli())
}

// mayYetBeCleared puts off the loss that would fail a job with takeover off, until the worker's poll has ended and shown which it is.
func (d *Desk) mayYetBeCleared(l *lookup, worker store.WorkerState) bool {
	rules, err := d.Catalog.Rules(l.work.Policy)
	// A policy from a newer version is left for a leader that can read it.
	return err != nil || rules.NoTakeover && !d.neverArrived(l.attempt, worker) && d.mayNotHaveArrived(l.attempt, worker)
}

func (d *Desk) lose(ctx context.Context, l *lookup, worker store.WorkerState) {
	rules, err := d.Catalog.Rules(l.work.Policy)
	if err != nil {
		return
	}
	now, attempt := d.clock.Millis(), l.attempt
	// A timeout that fell while the worker was already silent is not what ended the attempt.
	switch cause := causeToStop(attempt, &l.work.QueueRow, now-d.Lease.Milliseconds()); {
	case cause != "":
		queue.Conclude(l.work, rules, queue.Ending{CalledAt: attempt.GivenAt, Cause: stopErrors[cause]}, now)
	case d.neverArrived(attempt, worker) || d.mayNotHaveArrived(attempt, worker) && !rules.NoTakeover:
		queue.LoseUndelivered(l.work, rules, now)
	default:
		queue.Lose(l.work, rules, now)
	}
	_, _ = d.end(ctx, l, func() {}) // The next look finds it again if this does not store it.
}

// dead is Cluster.Dead for ids of nodes and of workers.
func (r *Runner) dead(ctx context.Context, ids []string) ([]string, error) {
	dead, err := r.Cluster.Dead(ctx, slices.DeleteFunc(slices.Clone(ids), store.IsWorker))
	if err != nil || !r.Desk.hasHeardForALease() {
		return dead, err
	}
	workerIDs := slices.DeleteFunc(ids, func(id string) bool { return !store.IsWorker(id) })
	states, err := r.Cluster.Store.Session(ctx).WorkerStates(workerIDs...)
	return append(dead, slices.DeleteFunc(workerIDs, func(id string) bool { return states[id].AliveAt(r.clock.Millis()) })...), err
}
