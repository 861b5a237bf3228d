package firing

import (
	"context"
	"time"

	"github.com/belfry/belfry/scheduler/internal/coord"
	"github.com/belfry/belfry/scheduler/internal/ledger"
	"github.com/belfry/belfry/scheduler/internal/loop"
	"github.com/belfry/belfry/scheduler/internal/store"
)

const (
	// overdueAfter is when any node that can run a job goes after a due time that is still unsettled.
	overdueAfter = 400 * time.Millisecond
	// lookInterval is how often nodes look for such due times.
	lookInterval = 250 * time.Millisecond
	// rescueBatches bounds how much one look claims, so that nodes share a large backlog.
	rescueBatches = 8
)

// rescueOverdue is the net under the timers. It finds due times whose timer was lost or late, or
// whose claim never reached SQL, and the catch-ups and delays that an outage has left.
func (f *Firer) rescueOverdue(ctx context.Context) {
	lastLook := f.clock.Uptime()
	for going := true; going; going = loop.Pause(ctx, f.clock, lookInterval, nil) {
		// A node with a backlog would only find that backlog, but must not leave the rest for ever.
		if f.claiming() && (f.intake.idle() || f.clock.Uptime()-lastLook > f.Window/2) {
			lastLook = f.clock.Uptime()
			call, cancel := context.WithTimeout(ctx, f.Cluster.CallTimeout())
			f.Cluster.Report("looking for overdue jobs", f.rescue(call))
			cancel()
		}
	}
}

func (f *Firer) rescue(ctx context.Context) error {
	session, needs := f.Cluster.Store.Session(ctx), f.servedNeeds()
	catchUps, err := f.unattended(func(after *store.Mark) ([]store.Mark, error) { return session.CatchUps(needs, after) })
	if err != nil {
		return err
	}
	before := f.clock.Now().Add(-overdueAfter).UnixMilli()
	overdue, err := f.unattended(func(after *store.Mark) ([]store.Mark, error) { return session.Overdue(before, needs, after) })
	if err != nil {
		return err
	}
	var claims []coord.Claim
	catchingUp := make(map[store.ID]bool, len(catchUps))
	for _, mark := range catchUps {
		catchingUp[mark.JobID] = true
		claims = append(claims, coord.Claim{JobID: mark.JobID, Due: mark.CatchUpAt})
	}
	for _, mark := range overdue {
		if !catchingUp[mark.JobID] {
			claims = append(claims, coord.Claim{JobID: mark.JobID, Due: mark.NextDueAt})
		}
	}
	won, err := f.Cluster.Coord.Rescue(ctx, claims)
	rescued := make([]claim, len(won))
	for i := range won {
		rescued[i].Claim = won[i]
	}
	f.intake.add(rescued)
	return err
}

// unattended pages through marks, and keeps those that this node may run and has no claim for yet.
// Jobs that it may not run do not count against the bound, or they could hide all the others.
func (f *Firer) unattended(page func(after *store.Mark) ([]store.Mark, error)) (kept []store.Mark, err error) {
	var after *store.Mark
	for seen := 0; seen < rescueBatches*store.BatchSize; {
		marks, err := page(after)
		if err != nil {
			return nil, err
		}
		for _, mark := range marks {
			if f.follower.refuses(mark.JobID) || f.Catalog.LacksWorker(mark.JobID, mark.Need) {
				continue
			}
			seen++
			if !f.intake.has(mark.JobID) {
				kept = append(kept, mark)
			}
		}
		if len(marks) < store.BatchSize {
			break
		}
		after = &marks[len(marks)-1]
	}
	return kept, nil
}

const sweeping = "recording missed due times"

// Sweep is the leader's chore that records the due times that no node claimed in time.
func (f *Firer) Sweep(ctx context.Context) error {
	if !f.Cluster.ClocksAgree() {
		return nil
	}
	session := f.Cluster.Store.Session(ctx)
	expired, err := session.ExpiredCatchUps(f.clock.Millis())
	if err != nil {
		return err
	}
	f.sweepJobs(ctx, expired)
	before := f.clock.Now().Add(-f.Window).UnixMilli()
	var after *store.Mark
	for {
		overdue, err := session.Overdue(before, nil, after)
		if err != nil || len(overdue) == 0 {
			return err
		}
		after = &overdue[len(overdue)-1]
		unclaimed, err := f.Cluster.Coord.Unclaimed(ctx, overdue, f.Cluster.Roll())
		if err != nil {
			return err
		}
		f.sweepJobs(ctx, store.IDsOf(unclaimed, func(m store.Mark) store.ID { return m.JobID }))
	}
}

func (f *Firer) sweepJobs(ctx context.Context, jobIDs []store.ID) {
	if len(jobIDs) == 0 {
		return
	}
	_, err := loop.Isolate(jobIDs, func(jobIDs []store.ID) error {
		return f.Cluster.WriteHistory(ctx, sweeping, func(session *store.Session) error {
			marks, err := session.LockFreeMarks(jobIDs...)
			if err != nil {
				return err
			}
			return (&settlement{Firer: f, session: session, mode: ledger.Sweep}).settle(marks)
		})
	})
	f.Cluster.Report(sweeping, err)
}
