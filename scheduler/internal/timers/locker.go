package timers

import (
	"context"
	"errors"
	"time"

	"github.com/go-co-op/gocron/v2"

	"github.com/belfry/belfry/scheduler/internal/ledger"
	"github.com/belfry/belfry/scheduler/internal/store"
)

var errNotWon = errors.New("no due time was won")

// longestWait bounds Lock, since gocron arms the next timer only after it.
const longestWait = 2 * time.Second

// Lock is part of gocron.Locker. It claims one due time, the latest that has come, for a timer's jobs.
func (t *Timers) Lock(ctx context.Context, key string) (gocron.Lock, error) {
	t.mu.Lock()
	shared := t.byKey[key]
	if shared == nil {
		t.mu.Unlock()
		return nil, errNotWon
	}
	// A clock that stepped back brings the same instants round again.
	due := ledger.Next(shared.schedule, min(shared.fired, t.clock.Now().UnixMilli()))
	t.mu.Unlock()
	if due > t.clock.Now().Add(longestWait).UnixMilli() {
		return nil, errNotWon
	}
	if wait := t.clock.Until(time.UnixMilli(due)); wait > 0 {
		select {
		case <-t.clock.After(wait):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	due = max(due, ledger.Previous(shared.schedule, t.clock.Now().UnixMilli()+1))

	t.mu.Lock()
	shared.fired = due
	targets := make([]Target, 0, len(shared.targets))
	for _, held := range shared.targets {
		target := *held
		target.Due = due - target.lead
		if target.last != 0 && target.Due > target.last {
			t.remove(target.JobID)
		} else if target.Due >= target.first {
			targets = append(targets, target)
		}
	}
	t.mu.Unlock()
	admit := t.claim(ctx, targets)
	if admit == nil {
		t.admit(shared)
		return nil, errNotWon
	}
	t.mu.Lock()
	shared.won = append(shared.won, admit)
	t.mu.Unlock()
	return claimed{}, nil
}

// admit is the gocron task. It hands over what Lock won, and drops a timer that has run out.
func (t *Timers) admit(shared *timer) {
	t.mu.Lock()
	won := shared.won
	shared.won = nil
	if ledger.Next(shared.schedule, shared.fired) == store.Never {
		for id := range shared.targets {
			t.remove(id)
		}
	}
	t.mu.Unlock()
	for _, admit := range won {
		admit()
	}
}

// claimed is the lock that gocron gets. Unlocking it does nothing, because a claim lasts until its
// outcome is stored, which is long after the gocron task has ended.
type claimed struct{}

func (claimed) Unlock(context.Context) error { return nil }
