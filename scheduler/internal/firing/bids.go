package firing

import (
	"context"
	"slices"
	"time"

	"github.com/belfry/belfry/scheduler/internal/coord"
	"github.com/belfry/belfry/scheduler/internal/loop"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/timers"
)

// headStart is how long a job's first-ranked node has before the second bids too. It is all the
// lateness that a dead node causes.
const headStart = 100 * time.Millisecond

// bid is one timer's request to Redis, for at most a batch of jobs.
type bid struct {
	claims  []coord.Claim
	answers chan<- []coord.Verdict
}

// claim is the locker's work: it bids now for the jobs that rank this node first, and soon for
// those that rank it second.
func (f *Firer) claim(ctx context.Context, targets []timers.Target) (admit func()) {
	first, second := make([]timers.Target, 0, len(targets)), make([]timers.Target, 0, len(targets))
	full := f.Runner.Full()
	for _, target := range targets {
		if f.Catalog.LacksWorker(target.JobID, target.Need) {
			continue
		}
		rank := 0
		if !target.Sole {
			rank = f.Cluster.Rank(target.JobID, target.Need, f.Catalog.LabelsOf(target.JobID))
		}
		switch {
		case rank == 0 && !full:
			first = append(first, target)
		case rank <= 1:
			second = append(second, target)
		}
	}
	if len(second) > 0 {
		// A timer that has run out takes its context with it.
		f.clock.AfterFunc(headStart, func() { f.intake.add(f.bid(context.WithoutCancel(ctx), second)) })
	}
	won := f.bid(ctx, first)
	if len(won) == 0 {
		return nil
	}
	return func() { f.intake.add(won) }
}

// bid returns the claims that it wins. If Redis does not answer, the look for overdue times follows up.
func (f *Firer) bid(ctx context.Context, targets []timers.Target) []claim {
	ctx, cancel := context.WithTimeout(ctx, f.Cluster.CallTimeout())
	defer cancel()
	var won []claim
	for len(targets) > 0 && f.claiming() {
		part := targets[:min(len(targets), store.BatchSize)]
		claims := make([]coord.Claim, len(part))
		for i, target := range part {
			claims[i] = coord.Claim{JobID: target.JobID, Due: target.Due}
		}
		answers := make(chan []coord.Verdict, 1)
		f.bids.Push(bid{claims: claims, answers: answers})
		var verdicts []coord.Verdict
		select {
		case verdicts = <-answers:
		case <-ctx.Done():
			return won
		}
		if early := slices.Index(verdicts, coord.Early); early >= 0 {
			// The answer has set the clock right, so this is how early the timer was.
			loop.Pause(ctx, f.clock, max(f.clock.Until(time.UnixMilli(part[early].Due)), time.Millisecond), nil)
			continue
		}
		for i, verdict := range verdicts {
			if verdict == coord.Won {
				won = append(won, claim{Claim: claims[i], fromCode: part[i].FromCode})
			}
		}
		targets = targets[len(part):]
	}
	return won
}

// placeBids sends the bids of timers that fire together in one call.
func (f *Firer) placeBids(ctx context.Context) {
	for bids := f.bids.Take(ctx, store.BatchSize); bids != nil; bids = f.bids.Take(ctx, store.BatchSize) {
		for len(bids) > 0 {
			var claims []coord.Claim
			count := 0
			for ; count < len(bids) && len(claims)+len(bids[count].claims) <= store.BatchSize; count++ {
				claims = append(claims, bids[count].claims...)
			}
			var verdicts []coord.Verdict
			f.Cluster.Report("claiming", f.Cluster.CallRedis(ctx, func(ctx context.Context) (err error) {
				verdicts, err = f.Cluster.Coord.Claim(ctx, claims)
				return err
			}))
			for _, b := range bids[:count] {
				size := copy(b.claims, claims)
				b.answers <- verdicts[:size]
				claims, verdicts = claims[size:], verdicts[size:]
			}
			bids = bids[count:]
		}
	}
}

func (f *Firer) completeClaims(ctx context.Context) {
	for claims := f.completed.Take(ctx, store.BatchSize); claims != nil; claims = f.completed.Take(ctx, store.BatchSize) {
		f.Cluster.Report("completing claims", f.Cluster.CallRedis(ctx, func(ctx context.Context) error {
			return f.Cluster.Coord.Complete(ctx, claims)
		}))
	}
}

// release leaves claims to other nodes, or to be recorded as missed.
func (f *Firer) release(ctx context.Context, claims []claim) {
	released := make([]coord.Claim, len(claims))
	for i, c := range claims {
		released[i] = c.Claim
	}
	f.Cluster.Report("releasing claims", f.Cluster.CallRedis(ctx, func(ctx context.Context) error {
		return f.Cluster.Coord.Release(ctx, released)
	}))
}
