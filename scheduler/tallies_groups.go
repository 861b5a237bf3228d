package scheduler

import (
	"maps"
	"slices"
	"sync"

	"github.com/belfry/belfry/scheduler/internal/store"
)

// The stored tallies are those of all groups together, since one for each group would be a write more
// for most runs. The chart of some groups is counted from their history, and kept. An hour is counted
// again only when its stored tallies have moved, which for most hours they never do.

// groupChart is the hours of some jobs, with those of all jobs from just before they were counted.
type groupChart struct {
	jobIDs     []ID
	own, ofAll []Hour
}

// groupCharts keeps the latest chart of each set of groups that has been looked at.
type groupCharts struct {
	mu     sync.Mutex
	charts map[string]groupChart
}

const mostGroupCharts = 1000

func (g *groupCharts) get(key string) groupChart {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.charts[key]
}

func (g *groupCharts) put(key string, chart groupChart) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.charts == nil || len(g.charts) >= mostGroupCharts {
		g.charts = map[string]groupChart{}
	}
	g.charts[key] = chart
}

// stillTrue gives the leading hours of the chart that need not be counted again.
func (c groupChart) stillTrue(jobIDs []ID, ofAll []Hour) (hours []Hour) {
	first := slices.IndexFunc(c.ofAll, func(hour Hour) bool { return hour.Start.Equal(ofAll[0].Start) })
	if first < 0 || !slices.Equal(c.jobIDs, jobIDs) {
		return nil
	}
	for i := first; i < len(c.ofAll) && maps.Equal(c.ofAll[i].Outcomes, ofAll[i-first].Outcomes); i++ {
		hours = append(hours, c.own[i])
	}
	return hours
}

// hoursAmong narrows the hours of all jobs to some. The result is shared, and must not be changed.
func (s *Scheduler) hoursAmong(session *store.Session, among *store.Among, ofAll []Hour) ([]Hour, error) {
	key := among.Groups.Key()
	hours := s.groupCharts.get(key).stillTrue(among.JobIDs, ofAll)
	if stale := ofAll[len(hours):]; len(stale) > 0 {
		tallies, err := s.talliesAmong(session, among, stale[0].Start.UnixMilli())
		if err != nil {
			return nil, err
		}
		hours = append(hours, chartHours(stale[0].Start, len(stale), tallies)...)
	}
	s.groupCharts.put(key, groupChart{jobIDs: among.JobIDs, own: hours, ofAll: ofAll})
	return hours, nil
}

func (s *Scheduler) talliesAmong(session *store.Session, among *store.Among, from int64) ([]store.HourTally, error) {
	tallies, ranges, err := session.TalliesAmong(among, from)
	if err != nil {
		return nil, err
	}
	for i, row := range ranges {
		byHour, err := s.byHour(session, &ranges[i])
		if err != nil {
			return nil, err
		}
		if byHour == nil {
			byHour = map[int64]int64{store.HourOf(row.ListedAt): row.DueCount}
		}
		for hourAt, count := range byHour {
			tallies = append(tallies, store.HourTally{HourAt: hourAt, Status: row.Status, Total: count})
		}
	}
	return tallies, nil
}
