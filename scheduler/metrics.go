package scheduler

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/belfry/belfry/scheduler/internal/meter"
	"github.com/belfry/belfry/scheduler/internal/store"
)

const (
	// JobSeriesLimit is how many jobs get a series of their own.
	JobSeriesLimit = 2000
	// scrapeTimeout leaves room within Prometheus's default of 10 s.
	scrapeTimeout = 3 * time.Second
)

var (
	infoMetric        = prometheus.NewDesc("belfry_node_info", "This node's name and version.", []string{"node", "version"}, nil)
	claimingMetric    = prometheus.NewDesc("belfry_claiming", "Whether this node is ready to run jobs: not starting, drained, leaving, read-only or cut off.", nil, nil)
	leaderMetric      = prometheus.NewDesc("belfry_leader", "Whether this node leads.", nil, nil)
	storeMetric       = prometheus.NewDesc("belfry_store_up", "Whether the store answered this node's last heartbeat.", []string{"store"}, nil)
	runningMetric     = prometheus.NewDesc("belfry_running", "Handlers running on this node.", nil, nil)
	waitingMetric     = prometheus.NewDesc("belfry_waiting", "Executions on this node that are queued or between retries.", nil, nil)
	concurrencyMetric = prometheus.NewDesc("belfry_concurrency_limit", "How many handlers this node runs at once.", nil, nil)

	jobsMetric    = prometheus.NewDesc("belfry_jobs", "Jobs in the cluster.", []string{"state"}, nil)
	troubleMetric = prometheus.NewDesc("belfry_jobs_in_trouble", "Enabled jobs with an open incident.", []string{"cause"}, nil)
	omittedMetric = prometheus.NewDesc("belfry_jobs_without_series", "Jobs past the limit on series of their own.", nil, nil)
	successMetric = prometheus.NewDesc("belfry_job_last_success_timestamp_seconds",
		"When the job last succeeded, or 0 if history holds no success.", []string{"job_group", "job_name"}, nil)
)

// Collectors gives the scheduler's metrics, for a registry of the caller's.
func (s *Scheduler) Collectors() []prometheus.Collector {
	g := &gauges{Scheduler: s}
	g.ofJobs.Read = g.readJobMetrics
	return append([]prometheus.Collector{g}, s.node.Meter.Collectors...)
}

type gauges struct {
	*Scheduler
	ofJobs meter.Reading
}

// Describe names nothing, since which series there are depends on the stores.
func (*gauges) Describe(chan<- *prometheus.Desc) {}

func (g *gauges) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	health, leader := g.Health(), ""
	if health.Redis {
		leader, _ = g.node.Coord.Leader(ctx) // Without Redis nobody leads.
	}
	running, waiting := g.node.Load()
	out <- gauge(infoMetric, 1, g.config.Node, g.node.Version)
	out <- flag(claimingMetric, health.Ready && !g.ReadOnly() && !g.node.Drained())
	out <- flag(leaderMetric, leader == g.node.ID)
	out <- flag(storeMetric, health.SQL, "sql")
	out <- flag(storeMetric, health.Redis, "redis")
	out <- gauge(runningMetric, running)
	out <- gauge(waitingMetric, waiting)
	out <- gauge(concurrencyMetric, g.config.Concurrency)
	if !health.SQL {
		return
	}
	metrics, err := g.ofJobs.Latest(ctx)
	if err != nil {
		g.config.Log.Warn("reading the metrics of jobs failed", "error", err)
	}
	for _, metric := range metrics {
		out <- metric
	}
}

func (g *gauges) readJobMetrics(ctx context.Context) ([]prometheus.Metric, error) {
	session := g.store.Session(ctx)
	view, err := g.directory.View(session)
	if err != nil {
		return nil, err
	}
	total, enabled := view.Jobs, view.Enabled
	troubles, err := session.JobsInTrouble()
	if err != nil {
		return nil, err
	}
	jobs, err := session.JobsToWatch(JobSeriesLimit)
	if err != nil {
		return nil, err
	}
	successes, err := session.LastSuccesses(store.IDsOf(jobs, func(j store.Job) ID { return j.ID }))
	if err != nil {
		return nil, err
	}
	metrics := []prometheus.Metric{
		gauge(jobsMetric, enabled, "enabled"), gauge(jobsMetric, total-enabled, "disabled"), gauge(omittedMetric, max(total-JobSeriesLimit, 0)),
	}
	for cause, count := range troubles {
		metrics = append(metrics, gauge(troubleMetric, count, string(cause)))
	}
	for _, row := range jobs {
		metrics = append(metrics, gauge(successMetric, meter.Seconds(successes[row.ID]), row.Group, row.Name))
	}
	return metrics, nil
}

func gauge[N int | int64 | float64](desc *prometheus.Desc, value N, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
}

func flag(desc *prometheus.Desc, on bool, labels ...string) prometheus.Metric {
	if on {
		return gauge(desc, 1, labels...)
	}
	return gauge(desc, 0, labels...)
}
