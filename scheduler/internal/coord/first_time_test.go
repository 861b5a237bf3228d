package coord

import (
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
)

func TestAClockThatStartsWhileTheStoresDisagreeTakesTheMiddleTime(t *testing.T) {
	const day = 24 * time.Hour
	right := time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)
	for name, ahead := range map[string]struct{ machine, redis, sql, want time.Duration }{
		"Redis is wrong":                       {redis: day},
		"the database is wrong":                {sql: -day},
		"the machine is ahead, Redis behind":   {machine: day, redis: -time.Minute},
		"the machine is behind, Redis ahead":   {machine: -day, redis: time.Minute},
		"the machine and Redis are both ahead": {machine: day, redis: time.Minute, want: time.Minute},
	} {
		clock := NewClock(clockwork.NewFakeClockAt(right.Add(ahead.machine)))
		clock.ObserveSQL(right.Add(ahead.sql).UnixMilli())
		clock.observeRedis(right.Add(ahead.redis).UnixMicro(), 0)
		if got := clock.Now().Sub(right); got != ahead.want || clock.Gap() == 0 {
			t.Errorf("%s: the clock is %v ahead with a gap of %v, want %v and a gap", name, got, clock.Gap(), ahead.want)
		}
	}
}

func TestAClockCarriesOnFromTheLastAgreedTime(t *testing.T) {
	right := time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)
	clock := NewClock(clockwork.NewFakeClockAt(right.Add(time.Hour)))
	clock.ObserveSQL(right.UnixMilli())
	clock.observeRedis(right.UnixMicro(), 0)
	clock.observeRedis(right.Add(24*time.Hour).UnixMicro(), 0)
	if got := clock.Now(); !got.Equal(right) {
		t.Errorf("got %v, want %v", got, right)
	}
}
