package scheduler

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/belfry/belfry/scheduler/internal/store"
)

var (
	poolLimitMetric   = prometheus.NewDesc("belfry_pool_limit", "How many attempts the pool lets run at once.", []string{"pool"}, nil)
	poolRunningMetric = prometheus.NewDesc("belfry_pool_running", "Attempts that have a place in the pool.", []string{"pool"}, nil)
	poolWaitingMetric = prometheus.NewDesc("belfry_pool_waiting", "Executions of jobs whose time has come, and that have no place in the pool.", []string{"pool"}, nil)
	freezesMetric     = prometheus.NewDesc("belfry_freezes_active", "Freezes that are in force.", nil, nil)
)

// readHoldMetrics reads the metrics of pools and freezes, which are the cluster's on every node.
func (g *gauges) readHoldMetrics(session *store.Session) ([]prometheus.Metric, error) {
	freezes, err := session.Freezes()
	if err != nil {
		return nil, err
	}
	now, active := g.clock.Millis(), 0
	for _, freeze := range freezes {
		if freeze.HoldsAt(now) {
			active++
		}
	}
	metrics := []prometheus.Metric{gauge(freezesMetric, active)}
	pools, err := session.Pools()
	if err != nil || len(pools) == 0 {
		return metrics, err
	}
	running, err := session.PlacesTaken()
	if err != nil {
		return nil, err
	}
	waiting, err := session.WaitingInPools(now)
	for _, pool := range pools {
		metrics = append(metrics, gauge(poolLimitMetric, pool.Places, pool.Name),
			gauge(poolRunningMetric, running[pool.FoldedName], pool.Name), gauge(poolWaitingMetric, waiting[pool.FoldedName], pool.Name))
	}
	return metrics, err
}
