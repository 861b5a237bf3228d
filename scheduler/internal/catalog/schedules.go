package catalog

import (
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/belfry/belfry/scheduler/schedule"
)

// schedulesKept bounds the parsed schedules that are kept for sharing.
const schedulesKept = 4096

// Schedules parses stored schedules, and lets the jobs that have the same one share it.
type Schedules struct {
	mu     sync.Mutex
	parsed map[string]*schedule.Schedule
}

// Parse reads a stored schedule, whose rate or delay counts from anchorAt.
func (s *Schedules) Parse(text string, anchorAt int64) (*schedule.Schedule, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	parsed := s.parsed[text]
	if parsed == nil {
		var spec schedule.Spec
		err := json.Unmarshal([]byte(text), &spec)
		if err == nil {
			parsed, err = schedule.Parse(spec)
		}
		if err != nil {
			return nil, fmt.Errorf("reading the stored schedule %s: %s", text, err.Error())
		}
		if s.parsed == nil || len(s.parsed) >= schedulesKept {
			s.parsed = map[string]*schedule.Schedule{}
		}
		s.parsed[text] = parsed
	}
	return parsed.StartedAt(time.UnixMilli(anchorAt)), nil
}
