package alert

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

var (
	failingMetric = prometheus.NewDesc("belfry_alert_channel_failing", "Whether the channel's latest message did not reach everyone.", []string{"channel"}, nil)
	waitingMetric = prometheus.NewDesc("belfry_alerts_waiting", "Alerts that the channel has yet to deliver.", []string{"channel"}, nil)
)

// Describe implements prometheus.Collector.
func (s *Service) Describe(out chan<- *prometheus.Desc) {
	out <- failingMetric
	out <- waitingMetric
}

// Collect implements prometheus.Collector. It gives nothing while SQL is down.
func (s *Service) Collect(out chan<- prometheus.Metric) {
	if !s.config.Scheduler.Health().SQL {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	channels, err := s.Channels(ctx)
	if err != nil {
		s.config.Log.Warn("reading the metrics of alert channels failed", "error", err)
	}
	for _, channel := range channels {
		failing := 0.0
		if channel.Error != "" {
			failing = 1
		}
		out <- prometheus.MustNewConstMetric(failingMetric, prometheus.GaugeValue, failing, channel.Name)
		out <- prometheus.MustNewConstMetric(waitingMetric, prometheus.GaugeValue, float64(channel.Waiting), channel.Name)
	}
}
