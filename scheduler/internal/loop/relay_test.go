package loop

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jonboulle/clockwork"
)

func TestARelayOverlapsOnlySlowBatches(t *testing.T) {
	for length, want := range map[time.Duration][]int64{
		10 * time.Millisecond:  {0, 10, 20, 30, 40},
		400 * time.Millisecond: {0, 50, 100, 400, 450},
	} {
		synctest.Test(t, func(t *testing.T) {
			relay, began := NewRelay(clockwork.NewRealClock()), time.Now()
			var starts []int64
			for range want {
				starts = append(starts, time.Since(began).Milliseconds())
				relay.Go(func() { time.Sleep(length) })
			}
			relay.Wait()
			if ended := time.Since(began).Milliseconds(); !slices.Equal(starts, want) || ended != want[len(want)-1]+length.Milliseconds() {
				t.Errorf("batches of %v started at %v, and ended at %d", length, starts, ended)
			}
		})
	}
}
