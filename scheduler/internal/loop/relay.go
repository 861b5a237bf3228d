package loop

import (
	"sync"
	"time"

	"github.com/jonboulle/clockwork"
)

const (
	// headStart is how long a batch has the store to itself. Most take less, and the next is the larger for having waited.
	headStart = 50 * time.Millisecond
	// mostAtOnce is how many of one loop's batches may be under way together.
	mostAtOnce = 3
)

// Relay lets a loop begin its next batch while a slow one is still under way. With a distant
// database a batch spends most of its time waiting for answers, and several can wait together.
type Relay struct {
	clock    clockwork.Clock
	underWay chan struct{} // It has one item for each batch.
	running  sync.WaitGroup
}

// NewRelay returns a relay with no batch under way.
func NewRelay(clock clockwork.Clock) *Relay {
	return &Relay{clock: clock, underWay: make(chan struct{}, mostAtOnce)}
}

// Go starts a batch, and returns when the loop should gather the next.
func (r *Relay) Go(batch func()) {
	ended := make(chan struct{})
	r.underWay <- struct{}{}
	r.running.Go(func() {
		batch()
		<-r.underWay
		close(ended)
	})
	timer := r.clock.NewTimer(headStart)
	defer timer.Stop()
	select {
	case <-ended:
	case <-timer.Chan():
		// This waits until there is room for another batch, and leaves the room for the next call.
		r.underWay <- struct{}{}
		<-r.underWay
	}
}

// Wait returns once every batch has ended.
func (r *Relay) Wait() { r.running.Wait() }
