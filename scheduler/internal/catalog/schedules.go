package catalog

import (
	"sync"
	"time"

	"github.com/belfry/belfry/scheduler/internal/store"

	"github.com/belfry/belfry/scheduler/schedule"
)

// schedulesKept bounds the parsed schedules that are kept for sharing.
const schedulesKept = 4096

// Schedules parses stored schedules, and lets the jobs that have the same one share it.
type Schedules struct {
	mu     sync.Mutex
	parsed map[string]*schedule.Schedule
}

// Parse reads a stored schedule, whose rate or delay counts from anchorAt. Its error matches
// store.ErrNewerFormat.
func (s *Schedules) Parse(text string, anchorAt int64) (*schedule.Schedule, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	parsed := s.parsed[text]
	if parsed == nil {
		var err error
		parsed, err = store.ReadSchedule(text)
		if err != nil {
			return nil, err
		}
		if s.parsed == nil || len(s.parsed) >= schedulesKept {
			s.parsed = map[string]*schedule.Schedule{}
		}
		s.parsed[text] = parsed
	}
	return parsed.StartedAt(time.UnixMilli(anchorAt)), nil
}
