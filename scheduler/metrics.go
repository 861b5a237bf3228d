package scheduler

import (
	"context"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/belfry/belfry/internal/base/authority"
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
	claimingMetric    = prometheus.NewDesc("belfry_claiming", "Whether this node is ready to run jobs: not starting, drained, leaving, read-only or blocked.", nil, nil)
	blockedMetric     = prometheus.NewDesc("belfry_blocked", "Whether something keeps this node from settling due times.", []string{"cause"}, nil)
	leaderMetric      = prometheus.NewDesc("belfry_leader", "Whether this node leads.", nil, nil)
	storeMetric       = prometheus.NewDesc("belfry_store_up", "Whether the store answered this node's last heartbeat.", []string{"store"}, nil)
	runningMetric     = prometheus.NewDesc("belfry_running", "Handlers running on this node.", nil, nil)
	waitingMetric     = prometheus.NewDesc("belfry_waiting", "Executions of jobs that are queued or between retries. The leader reports those that no node has.", nil, nil)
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
	g.ofJobs.Read = g.readClusterMetrics
	return append([]prometheus.Collector{g}, slices.Concat(s.node.Meter.Collectors, s.node.Runner.Logs.Collectors())...)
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
		leader, _ = g.node.Cluster.Coord.Leader(ctx) // Without Redis nobody leads.
	}
	leads := leader == g.node.Cluster.ID
	out <- gauge(infoMetric, 1, g.config.Node, g.config.Version)
	out <- flag(claimingMetric, health.Ready && !g.ReadOnly() && !g.node.Cluster.Drained())
	out <- flag(leaderMetric, leads)
	out <- flag(storeMetric, health.SQL, "sql")
	out <- flag(storeMetric, health.Redis, "redis")
	out <- flag(blockedMetric, !health.SQL, "database_unreachable")
	out <- flag(blockedMetric, health.Stall != nil, "database_not_writing")
	out <- flag(blockedMetric, !health.Redis, "redis_unreachable")
	out <- flag(blockedMetric, health.ClockGap != 0, "clocks_disagree")
	out <- gauge(runningMetric, g.node.Runner.Running())
	out <- gauge(waitingMetric, g.waiting(ctx, leads && health.SQL))
	out <- gauge(concurrencyMetric, g.config.Concurrency)
	if !health.SQL || health.Stall != nil {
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

// waiting is such that its sum over the nodes is the cluster's.
func (g *gauges) waiting(ctx context.Context, withQueue bool) int64 {
	own := int64(g.node.Runner.Waiting())
	if !withQueue {
		return own
	}
	queued, err := g.store.Session(ctx).CountUntaken()
	if err != nil {
		g.config.Log.Warn("counting the queue failed", "error", err)
	}
	return own + queued
}

func (g *gauges) readClusterMetrics(ctx context.Context) ([]prometheus.Metric, error) {
	session := g.store.Session(ctx)
	metrics, err := g.readJobMetrics(session, authority.AllGroups())
	if err != nil {
		return nil, err
	}
	ofHolds, err := g.readHoldMetrics(session)
	if err != nil {
		return nil, err
	}
	ofTasks, err := g.readTaskMetrics(session)
	return slices.Concat(metrics, ofHolds, ofTasks), err
}

// JobMetrics reads the metrics of the jobs that the caller may list. The rest are about all groups together.
func (s *Scheduler) JobMetrics(ctx context.Context) (prometheus.Collector, error) {
	metrics, err := s.readJobMetrics(s.store.Session(ctx), authority.Of(ctx).ListJobs)
	return prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		for _, metric := range metrics {
			out <- metric
		}
	}), err
}

func (s *Scheduler) readJobMetrics(session *store.Session, groups authority.Groups) ([]prometheus.Metric, error) {
	view, err := s.jobsIn(session, groups)
	if err != nil {
		return nil, err
	}
	total, enabled := view.Jobs, view.Enabled
	troubles, err := session.JobsInTrouble(groups)
	if err != nil {
		return nil, err
	}
	jobs, err := session.JobsToWatch(groups, JobSeriesLimit)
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
