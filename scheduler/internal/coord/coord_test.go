package coord_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler/internal/coord"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// These run on the embedded Redis and on a real one, whose Lua differ.

const jobID = store.ID(463168171775340589) // Too large for a Lua number.

func pair(t *testing.T) (a, b *coord.Client, clock *coord.Clock) {
	opened := testserver.Open(t)
	clock = coord.NewClock(clockwork.NewFakeClockAt(time.Unix(0, 0)))
	a, b = coord.New(opened, clock, "a"), coord.New(opened, clock, "b")
	must(t, a.SetClock(t.Context()))
	return a, b, clock
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestClockFollowsRedisAndNotTheMachine(t *testing.T) {
	before := time.Now().Truncate(time.Microsecond)
	_, _, clock := pair(t)
	if now := clock.Now(); now.Before(before) || now.After(time.Now()) {
		t.Errorf("the clock says %v", now)
	}
}

func TestOneNodeWinsEachDueTime(t *testing.T) {
	a, b, clock := pair(t)
	due := clock.Millis() - 5000
	bids := func(c *coord.Client, due int64, want coord.Verdict) {
		t.Helper()
		verdicts, err := c.Claim(t.Context(), []coord.Claim{{JobID: jobID, Due: due}, {JobID: jobID + 1, Due: due}})
		if must(t, err); verdicts[0] != want {
			t.Fatalf("got %v, want %v", verdicts, want)
		}
	}
	bids(a, due+time.Hour.Milliseconds(), coord.Early)
	bids(a, due, coord.Won)
	bids(a, due, coord.Won) // The reply may have been lost.
	bids(b, due, coord.Lost)
	must(t, b.Release(t.Context(), []coord.Claim{{JobID: jobID}}))
	bids(b, due, coord.Lost)
	must(t, a.Release(t.Context(), []coord.Claim{{JobID: jobID}}))
	bids(b, due, coord.Won)
	must(t, b.Complete(t.Context(), []coord.Claim{{JobID: jobID, Due: due}}))
	bids(b, due, coord.Lost)
	bids(a, due+1000, coord.Won)
	bids(b, due, coord.Lost)
}

func TestUnwrittenClaimHoldsOffTheSweepAndCanBeRescued(t *testing.T) {
	a, b, clock := pair(t)
	claims := []coord.Claim{{JobID: jobID, Due: clock.Millis() - 5000}}
	_, err := a.Claim(t.Context(), claims)
	must(t, err)
	for alive, want := range map[string]int{"a": 0, "b": 1} {
		unclaimed, err := b.Unclaimed(t.Context(), []store.Mark{{JobID: jobID, NextDueAt: claims[0].Due}}, coord.Roll{Nodes: []string{alive}})
		if must(t, err); len(unclaimed) != want {
			t.Errorf("with %s alive, unclaimed: %v", alive, unclaimed)
		}
	}
	rescued, err := b.Rescue(t.Context(), []coord.Claim{{JobID: jobID, Due: claims[0].Due}})
	if must(t, err); fmt.Sprint(rescued) != fmt.Sprint(claims) {
		t.Errorf("rescued %v, want %v", rescued, claims)
	}
}

func TestLeasesAndLeadership(t *testing.T) {
	a, b, _ := pair(t)
	renew := func(c *coord.Client, lease time.Duration) string {
		roll, err := c.Renew(t.Context(), lease)
		must(t, err)
		return fmt.Sprint(roll.Has("a"), roll.Has("b"), roll.Age < time.Hour)
	}
	got := []string{renew(a, time.Hour), renew(b, time.Hour), renew(a, 0)}
	if fmt.Sprint(got) != "[true false true true true true false true true]" {
		t.Errorf("rolls: %q", got)
	}

	leads := func(c *coord.Client) bool {
		return coord.Elector{Client: c, Term: time.Hour}.IsLeader(t.Context()) == nil
	}
	if !leads(a) || leads(b) || !leads(a) {
		t.Error("the first to stand does not keep the seat")
	}
	if must(t, b.Resign(t.Context())); leads(b) {
		t.Error("a follower emptied the seat")
	}
	if must(t, a.Resign(t.Context())); !leads(b) || leads(a) {
		t.Error("the seat did not pass on")
	}
}
