package ledger

import (
	"time"

	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/schedule"
)

// AfterDelay is a fixed delay's due time after an execution's finish, or store.Never if that is past its end.
func AfterDelay(s *schedule.Schedule, finish int64) int64 {
	due := finish + s.Spec().Every.Milliseconds()
	if s.EndsBefore(time.UnixMilli(due)) {
		return store.Never
	}
	if start := s.Spec().StartAt; !start.IsZero() {
		return max(due, start.UnixMilli())
	}
	return due
}

// End is the last instant at which a schedule may be due, or store.Never.
func End(s *schedule.Schedule) int64 {
	if end := s.Spec().EndAt; !end.IsZero() {
		return end.UnixMilli()
	}
	return store.Never
}
