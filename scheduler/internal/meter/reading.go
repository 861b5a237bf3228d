package meter

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

const (
	// restFactor is how many times as long as it took a reading is reused, which bounds what scrapes
	// cost the database however many jobs and scrapers there are.
	restFactor     = 50
	longestRest    = time.Minute
	longestReading = time.Minute
)

// Reading is metrics that come from SQL. It is taken apart from the scrape that asks for it, so one
// that outlasts a scrape still serves the next.
type Reading struct {
	Read func(context.Context) ([]prometheus.Metric, error)

	mu         sync.Mutex
	metrics    []prometheus.Metric
	err        error
	freshUntil time.Time
	underWay   chan struct{} // Closed when the reading ends; nil between readings.
}

// Latest waits for a fresh reading until ctx ends, and then makes do with the one before.
func (r *Reading) Latest(ctx context.Context) ([]prometheus.Metric, error) {
	if ended := r.begin(context.WithoutCancel(ctx)); ended != nil {
		select {
		case <-ended:
		case <-ctx.Done():
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.metrics, r.err
}

func (r *Reading) begin(ctx context.Context) <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.underWay == nil && !time.Now().Before(r.freshUntil) {
		r.underWay = make(chan struct{})
		go r.take(ctx)
	}
	return r.underWay
}

func (r *Reading) take(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, longestReading)
	defer cancel()
	began := time.Now()
	metrics, err := r.Read(ctx)

	r.mu.Lock()
	defer r.mu.Unlock()
	r.metrics, r.err = metrics, err
	if err == nil {
		r.freshUntil = time.Now().Add(min(restFactor*time.Since(began), longestRest))
	}
	close(r.underWay)
	r.underWay = nil
}
