package scheduler

import (
	"reflect"
	"slices"
	"time"

	"github.com/belfry/belfry/scheduler/internal/directory"
	"github.com/belfry/belfry/scheduler/internal/forecast"
	"github.com/belfry/belfry/scheduler/internal/store"
)

const (
	// largeTimeline is the number of jobs above which a timeline is too slow to work out for every click.
	largeTimeline = 500
	// timelineLife is how long a large timeline may lag behind its jobs' durations.
	timelineLife = time.Minute
)

// timelineBasis is all that a timeline follows at once.
type timelineBasis struct {
	jobs    *directory.View // A change to any job makes a new view.
	ids     []ID
	period  forecast.Span
	freezes store.Freezes
}

func (b timelineBasis) equal(other timelineBasis) bool {
	return b.jobs == other.jobs && b.period == other.period && slices.Equal(b.ids, other.ids) && reflect.DeepEqual(b.freezes, other.freezes)
}

// laidOut is a timeline before its rows are chosen. It never changes.
type laidOut struct {
	basis    timelineBasis
	planned  *planned
	forecast forecast.Forecast
}

// layOut keeps the latest large timeline for a while, so that its pages and its slices open quickly.
func (s *Scheduler) layOut(session *store.Session, basis timelineBasis, slice int64) (*laidOut, error) {
	if kept := s.keptTimeline.Load(); kept != nil && kept.basis.equal(basis) {
		return kept, nil
	}
	planned, err := s.plan(session, basis)
	if err != nil {
		return nil, err
	}
	fresh := &laidOut{basis: basis, planned: planned, forecast: forecast.Make(planned.jobs, basis.period, slice)}
	if len(basis.ids) > largeTimeline {
		s.keptTimeline.Store(fresh)
		s.clock.AfterFunc(timelineLife, func() { s.keptTimeline.Store(nil) })
	}
	return fresh, nil
}
