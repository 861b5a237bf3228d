package ledger

import (
	"time"

	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/schedule"
)

// chartedHours is how far back from its end a range is spread over hours. No chart reaches the rest.
const chartedHours = 25

// ByHour counts the due times of a range in each hour, by the hour's start. It is nil for a range within one hour.
func ByHour(s *schedule.Schedule, first, last, count int64) map[int64]int64 {
	if count <= 1 || store.HourOf(first) == store.HourOf(last) {
		return nil
	}
	counts := map[int64]int64{}
	hour := time.Hour.Milliseconds()
	for start := store.HourOf(last); start > first && len(counts) < chartedHours; start -= hour {
		counts[start] = countWithin(s, last, start, min(start+hour-1, last))
		count -= counts[start]
	}
	counts[store.HourOf(first)] = count
	return counts
}

// countWithin counts the due times from one time through another, of a range that ends at last.
func countWithin(s *schedule.Schedule, last, from, through int64) int64 {
	if spec := s.Spec(); spec.Kind == schedule.Delay {
		every := spec.Every.Milliseconds()
		return (last-from+every)/every - (last-through-1+every)/every
	}
	return s.Count(time.UnixMilli(from-1), time.UnixMilli(through))
}
