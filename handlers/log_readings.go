package handlers

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/views"
)

// readingKey is everything that an event of a log's stream depends on.
type readingKey struct {
	execution     scheduler.ID
	attempt       int
	after, chosen int64
	level, search string
	zone          string
	sight         string
}

// reading is the lines that follow one, as an event.
type reading struct {
	event   string // Empty if there were none.
	last    int64  // Every line up to this one has been looked at.
	full    bool   // More may have been stored already.
	beganAt time.Time
}

type sharedReading struct {
	mu sync.Mutex
	reading
}

// readingLife is how far one viewer can be behind the others and still share their readings.
const readingLife = time.Second

// readShared lets the viewers of one log share each query and its rendering. Lines never change, so any
// reading that found some will do; one that found none must have begun after since.
func (s *Server) readShared(ctx context.Context, log views.Log, zone *time.Location, since time.Time) (reading, error) {
	key := readingKey{log.ExecutionID, log.Attempt.Number, log.After, log.Chosen, log.Level, log.Search, zone.String(), sightOf(authority.Of(ctx))}
	found, known := s.readings.LoadOrStore(key, &sharedReading{})
	if !known {
		time.AfterFunc(readingLife, func() { s.readings.Delete(key) })
	}
	shared := found.(*sharedReading)
	shared.mu.Lock()
	defer shared.mu.Unlock()
	if shared.event != "" || shared.beganAt.After(since) {
		return shared.reading, nil
	}
	fresh := reading{last: log.After, beganAt: time.Now()}
	end, err := s.endToSearch(ctx, log)
	if err != nil {
		return fresh, err
	}
	if err := s.readOn(ctx, &log); err != nil {
		return fresh, err
	}
	if len(log.Lines) > 0 {
		event, err := eventOf(ctx, views.LogLines(log))
		if err != nil {
			return fresh, err
		}
		fresh.last, fresh.full = log.Lines[len(log.Lines)-1].Number, log.Later
		fresh.event = fmt.Sprintf("id: %d\n%s", fresh.last, event)
	}
	if !fresh.full {
		fresh.last = max(fresh.last, end)
	}
	shared.reading = fresh
	return fresh, nil
}

// endToSearch is the number of the last stored line, or 0 if the log is not being searched. A search
// goes on from there, or else each new line would have it read all since its last match.
func (s *Server) endToSearch(ctx context.Context, log views.Log) (int64, error) {
	if log.Search == "" {
		return 0, nil
	}
	last, err := s.Scheduler.Logs(ctx, scheduler.LogQuery{ExecutionID: log.ExecutionID, Attempt: log.Attempt.Number, FromEnd: true, Limit: 1})
	if len(last) == 0 {
		return 0, err
	}
	return last[0].Number, err
}

// sightOf is alike for viewers who are shown the same logs, and as much of each line.
func sightOf(may authority.Authority) string { return may.Reach.Key() + may.EditJobs.Key() }
