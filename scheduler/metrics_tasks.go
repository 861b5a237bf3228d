package scheduler

import (
	"cmp"
	"maps"
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/belfry/belfry/scheduler/internal/meter"
	"github.com/belfry/belfry/scheduler/internal/store"
)

var (
	taskAgeMetric = prometheus.NewDesc("belfry_task_oldest_ready_seconds",
		"How long the handler's oldest task has waited since its time came, or 0 if none waits.", []string{"handler"}, nil)
	taskTroubleMetric = prometheus.NewDesc("belfry_task_incidents", "Open incidents of tasks: one for each group, handler and cause.", []string{"cause"}, nil)
)

// readTaskMetrics reads the metrics of tasks, which are the cluster's on every node. It reads one task of each line.
func (g *gauges) readTaskMetrics(session *store.Session) ([]prometheus.Metric, error) {
	kinds, err := session.TaskKinds()
	if err != nil {
		return nil, err
	}
	fronts, err := session.TaskLineFronts()
	if err != nil {
		return nil, err
	}
	now, waited := g.clock.Millis(), map[string]int64{}
	for _, kind := range kinds {
		waited[kind.Handler] = 0
	}
	for line, front := range fronts {
		waited[line.Need] = max(waited[line.Need], now-front)
	}
	longestFirst := func(a, b string) int { return cmp.Or(cmp.Compare(waited[b], waited[a]), cmp.Compare(a, b)) }
	handlers := slices.SortedFunc(maps.Keys(waited), longestFirst)
	var metrics []prometheus.Metric
	for _, handler := range handlers[:min(len(handlers), JobSeriesLimit)] {
		metrics = append(metrics, gauge(taskAgeMetric, meter.Seconds(waited[handler]), handler))
	}
	incidents, err := session.OpenTaskIncidents()
	troubles := map[store.Cause]int{store.CauseFailed: 0, store.CauseHandlerMissing: 0}
	for _, incident := range incidents {
		troubles[incident.Cause]++
	}
	for cause, count := range troubles {
		metrics = append(metrics, gauge(taskTroubleMetric, count, string(cause)))
	}
	return metrics, err
}
