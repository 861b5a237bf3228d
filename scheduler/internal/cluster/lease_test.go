package cluster_test

import (
	"log/slog"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler/internal/cluster"
	"github.com/belfry/belfry/scheduler/internal/coord"
)

func TestALeaseThatIsNotRenewedEndsAFifthEarly(t *testing.T) {
	clock, lost := clockwork.NewFakeClockAt(time.Now()), make(chan struct{})
	m := cluster.New(testserver.Open(t), coord.NewClock(clock), cluster.Config{
		Lease: 10 * time.Second, Window: 5 * time.Second, Log: slog.New(slog.DiscardHandler), Abilities: map[string]string{},
		Load: func() (int, int) { return 0, 0 }, LeaseLost: func() { close(lost) },
	})
	if err := m.Join(t.Context()); err != nil {
		t.Fatal(err)
	}
	clock.Advance(8*time.Second - time.Millisecond)
	if !m.HoldsLease() {
		t.Fatal("the lease ended early")
	}
	clock.Advance(time.Millisecond)
	<-lost
	if m.HoldsLease() {
		t.Fatal("the lease outlasted the cancelling of handlers")
	}
}
