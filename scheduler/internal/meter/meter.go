// Package meter counts what one node does, for Prometheus. Every series is made at the start, so
// that a run allocates nothing and a rate is right from the first event.
package meter

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/belfry/belfry/scheduler/internal/registry"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
)

// Meter is one node's counts.
type Meter struct {
	Collectors []prometheus.Collector

	outcomes     map[store.Status]prometheus.Counter
	taskOutcomes map[store.Status]prometheus.Counter
	durations    map[string]prometheus.Observer
	lateness     prometheus.Histogram
	// otherDurations makes the series of workers' handlers, which are not known at the start.
	otherDurations *prometheus.HistogramVec
}

// New returns a meter for a node with these handlers.
func New(handlers []*registry.Handler) *Meter {
	outcomes := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "belfry_outcomes_total", Help: "Due times and manual runs whose outcome this node stored.",
	}, []string{"status"})
	taskOutcomes := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "belfry_task_outcomes_total", Help: "Tasks whose outcome this node stored.",
	}, []string{"status"})
	durations := prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "belfry_attempt_duration_seconds", Help: "How long calls of a handler took on this node.",
		Buckets: []float64{.01, .05, .25, 1, 5, 15, 60, 300, 900, 3600, 4 * 3600},
	}, []string{"handler"})
	m := &Meter{outcomes: map[store.Status]prometheus.Counter{}, durations: map[string]prometheus.Observer{}, otherDurations: durations}
	m.lateness = prometheus.NewHistogram(prometheus.HistogramOpts{
		Name: "belfry_lateness_seconds", Help: "How long after its due time a handler was first called on this node.",
		Buckets: []float64{.005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 15, 60},
	})
	m.Collectors = []prometheus.Collector{outcomes, taskOutcomes, durations, m.lateness}
	for _, status := range []store.Status{store.Success, store.Failed, store.Cancelled, store.Skipped, store.Missed} {
		m.outcomes[status] = outcomes.WithLabelValues(string(status))
	}
	m.taskOutcomes = map[store.Status]prometheus.Counter{}
	for _, status := range []store.Status{store.Success, store.Failed, store.Cancelled, store.Skipped} {
		m.taskOutcomes[status] = taskOutcomes.WithLabelValues(string(status))
	}
	for _, handler := range handlers {
		m.durations[handler.Key] = durations.WithLabelValues(handler.Key)
	}
	return m
}

// Settled counts outcomes that have been committed.
func (m *Meter) Settled(outcomes []store.Outcome) {
	for i := range outcomes {
		counters := m.outcomes
		if outcomes[i].JobID.IsTaskKind() {
			counters = m.taskOutcomes
		}
		counters[outcomes[i].Status].Add(float64(outcomes[i].Count))
	}
}

// Started notes the start of an attempt. Retries, parts, catch-ups, tasks and manual runs are not late, and
// neither is jitter or the wait for a pool.
func (m *Meter) Started(work *store.Work) {
	if x := &work.Execution; x.Attempt == 1 && x.Trigger == job.TriggerSchedule && !x.ID.IsPart() && work.Pool == "" {
		m.lateness.Observe(Seconds(x.StartedAt - work.ExpectedAt))
	}
}

// Ran notes how many milliseconds an attempt took.
func (m *Meter) Ran(handler string, took int64) {
	series := m.durations[handler]
	if series == nil {
		series = m.otherDurations.WithLabelValues(handler)
	}
	series.Observe(Seconds(took))
}

// Seconds gives stored milliseconds in Prometheus's unit.
func Seconds(millis int64) float64 { return float64(max(millis, 0)) / 1000 }
