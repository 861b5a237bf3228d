package running

import (
	"testing"
	"time"

	"github.com/belfry/belfry/scheduler/internal/store"
)

func TestAReadingRestsAndMovesOnOnlyForWhatItsNodeMayNotStart(t *testing.T) {
	first, second := store.QueueKey{JobID: 1}, store.QueueKey{JobID: 2}
	page := []store.Place{{NotBefore: 1, QueueKey: first}, {NotBefore: 2, QueueKey: second}}
	lost := takings{}
	refused := takings{refused: map[store.QueueKey]bool{first: true, second: true}}
	tookOne := takings{left: map[store.QueueKey]bool{second: true}}
	const took, now = 10 * time.Millisecond, time.Second
	for name, c := range map[string]struct {
		result          takings
		goesBack, rests bool
	}{
		"another node had the page": {result: lost, goesBack: true},
		"it may not start the page": {result: refused, rests: true},
	} {
		var r reading
		if r.advance(page, true, c.result, took, now); r.after != page[1] {
			t.Errorf("%s: it stays at %v", name, r.after)
		}
		r.advance(page, true, tookOne, took, now)
		if goesBack := r.after == (store.Place{}); goesBack != c.goesBack {
			t.Errorf("%s: after taking some, it goes on from %v", name, r.after)
		}
		r.advance(nil, false, lost, took, now)
		if rests := r.restUntil > now; rests != c.rests {
			t.Errorf("%s: at the line's end, it rests until %v", name, r.restUntil)
		}
	}
}

func TestADrainingLineGoesBackToItsFrontThoughItKeepsMeetingRefusedTasks(t *testing.T) {
	refused, taken := store.QueueKey{Slot: 1}, store.QueueKey{Slot: 2}
	page := []store.Place{{NotBefore: 1, QueueKey: refused}, {NotBefore: 2, QueueKey: taken}, {NotBefore: 3}}
	result := takings{left: map[store.QueueKey]bool{taken: true}, refused: map[store.QueueKey]bool{refused: true}}
	var r reading
	for _, step := range []struct {
		now  time.Duration
		want store.Place
	}{{time.Second, page[1]}, {longestReading + time.Second, store.Place{}}} {
		r.advance(page, true, result, 0, step.now)
		if r.goOnDraining(page, result, step.now); r.after != step.want {
			t.Errorf("after %v it goes on from %v, want %v", step.now, r.after, step.want)
		}
	}
}
