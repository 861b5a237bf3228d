package coord

import (
	"cmp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jonboulle/clockwork"
)

// LargestClockGap is how far the clocks of Redis and SQL may be apart and still agree.
const LargestClockGap = 30 * time.Second

// Clock is the scheduler's one clock. It tells Redis's time: the last reading of it, carried on by
// the local monotonic clock. A reading that SQL's clock disagrees with is not believed, since a due
// time that was settled a day early could not be taken back. Its timers are the local clock's.
type Clock struct {
	clockwork.Clock
	origin   time.Time
	atOrigin atomic.Int64 // The cluster's time at origin, in Unix nanoseconds.
	gap      atomic.Int64 // How far Redis is ahead of SQL while they disagree, and 0 while they agree.

	mu         sync.Mutex
	redis, sql int64 // Each store's time at origin, or 0 until it has been heard from.
	hasAgreed  bool  // The two have agreed at some time.
}

// NewClock returns a clock that tells the local time until Redis has been heard from.
func NewClock(local clockwork.Clock) *Clock {
	c := &Clock{Clock: local, origin: local.Now()}
	c.atOrigin.Store(c.origin.UnixNano())
	return c
}

// Now is the cluster's time.
func (c *Clock) Now() time.Time { return time.Unix(0, c.atOrigin.Load()).Add(c.Uptime()).UTC() }

// Millis is Now in Unix milliseconds.
func (c *Clock) Millis() int64 { return c.Now().UnixMilli() }

// Since is by the cluster's time.
func (c *Clock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }

// Until is by the cluster's time.
func (c *Clock) Until(t time.Time) time.Duration { return t.Sub(c.Now()) }

// Uptime is how long the clock has existed. Unlike Now it never jumps, so leases and waits go by it.
func (c *Clock) Uptime() time.Duration { return c.Clock.Since(c.origin) }

// Gap is how far Redis's clock is ahead of SQL's if the two disagree, and otherwise 0.
func (c *Clock) Gap() time.Duration { return time.Duration(c.gap.Load()) }

// ObserveSQL takes a reading of SQL's clock that has just arrived.
func (c *Clock) ObserveSQL(millis int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sql = millis*int64(time.Millisecond) - int64(c.Uptime())
	c.followRedisIfAgreed()
}

// observeRedis takes a reading that Redis made at some point since the uptime at which it was asked.
// An earlier reading that fits it is kept. Otherwise it counts as just made, so that nothing fires early.
func (c *Clock) observeRedis(micros int64, askedAt time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	reading := micros * int64(time.Microsecond)
	earliest, latest := reading-int64(c.Uptime()), reading-int64(askedAt)
	c.redis = cmp.Or(c.redis, c.atOrigin.Load())
	if c.redis < earliest || c.redis > latest {
		c.redis = earliest
	}
	c.followRedisIfAgreed()
}

func (c *Clock) followRedisIfAgreed() {
	if c.redis == 0 {
		return
	}
	if gap := time.Duration(c.redis - c.sql); c.sql != 0 && gap.Abs() > LargestClockGap {
		c.gap.Store(int64(gap))
		if !c.hasAgreed {
			// There is no agreed time to carry on from, and this machine's clock may be wrong too. The
			// middle one of the three is at worst as wrong as a store.
			c.atOrigin.Store(min(max(c.origin.UnixNano(), min(c.redis, c.sql)), max(c.redis, c.sql)))
		}
		return
	}
	c.hasAgreed = true
	c.gap.Store(0)
	c.atOrigin.Store(c.redis)
}
