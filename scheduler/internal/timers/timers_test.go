package timers_test

import (
	"context"
	"maps"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/timers"
	"github.com/belfry/belfry/scheduler/schedule"
)

func TestRatesInOneSlotShareATimerAndKeepTheirOwnDueTimes(t *testing.T) {
	start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	clock, fired := clockwork.NewFakeClockAt(start), make(chan map[store.ID]time.Duration, 1)
	held, err := timers.New(clock, func(_ context.Context, targets []timers.Target) func() {
		due := map[store.ID]time.Duration{}
		for _, target := range targets {
			due[target.JobID] = time.UnixMilli(target.Due).Sub(start)
		}
		return func() { fired <- due }
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = held.Stop() })

	const ms = time.Millisecond
	for id, first := range map[store.ID]time.Duration{1: 1001 * ms, 2: 1010 * ms, 3: 6005 * ms} {
		rate, err := schedule.Parse(schedule.Spec{Kind: schedule.Rate, Every: 5 * time.Second, InitialDelay: first})
		if err == nil {
			err = held.Set(timers.Target{JobID: id}, rate.StartedAt(start))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for _, want := range []map[store.ID]time.Duration{{1: 1001 * ms, 2: 1010 * ms}, {1: 6001 * ms, 2: 6010 * ms, 3: 6005 * ms}} {
		if err := clock.BlockUntilContext(ctx, 1); err != nil {
			t.Fatal(err)
		}
		clock.Advance(clock.Until(start.Add(want[2])))
		select {
		case got := <-fired:
			if !maps.Equal(got, want) {
				t.Fatalf("got %v, want %v", got, want)
			}
		case <-ctx.Done():
			t.Fatalf("no timer fired for %v", want)
		}
	}
}
