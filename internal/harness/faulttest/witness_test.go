//go:build integration

package faulttest

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/belfry/belfry/scheduler/job"
)

// call is one attempt as the witness saw it.
type call struct {
	job, id        string
	attempt        int
	due            time.Time
	arrived, ended time.Time
	hungUp         bool // The caller left before it was answered.
}

// witness is the server that jobs call, at /NAME. With ?for=DURATION it answers after that long,
// and with ?held=1 when the test lets it.
type witness struct {
	*httptest.Server
	mu       sync.Mutex
	seen     []*call
	released chan struct{}
	release  func()
}

func newWitness() *witness {
	w := &witness{released: make(chan struct{})}
	w.release = sync.OnceFunc(func() { close(w.released) })
	w.Server = httptest.NewServer(w)
	return w
}

func (w *witness) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	c := &call{job: strings.TrimPrefix(r.URL.Path, "/"), id: r.Header.Get("Idempotency-Key"), arrived: time.Now()}
	c.attempt, _ = strconv.Atoi(r.Header.Get("Belfry-Attempt"))
	c.due, _ = time.Parse(time.RFC3339, r.Header.Get("Belfry-Scheduled-At"))
	w.mu.Lock()
	w.seen = append(w.seen, c)
	w.mu.Unlock()

	length, _ := time.ParseDuration(r.URL.Query().Get("for"))
	if r.URL.Query().Has("held") {
		length = time.Hour
	}
	select {
	case <-time.After(length):
	case <-w.released:
	case <-r.Context().Done():
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	c.ended, c.hungUp = time.Now(), r.Context().Err() != nil
}

// calls returns a job's calls in order of arrival.
func (w *witness) calls(name string) []call {
	w.mu.Lock()
	defer w.mu.Unlock()
	var calls []call
	for _, c := range w.seen {
		if c.job == name {
			calls = append(calls, *c)
		}
	}
	return calls
}

func (w *witness) arrivedBetween(name string, from, to time.Time) []call {
	return slices.DeleteFunc(w.calls(name), func(c call) bool { return c.arrived.Before(from) || c.arrived.After(to) })
}

// callWitness does for a system job what http.request does for a dynamic one.
func callWitness(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, nil)
	if err != nil {
		return err
	}
	run := job.From(ctx)
	request.Close = true
	request.Header.Set("Idempotency-Key", run.ExecutionID)
	request.Header.Set("Belfry-Attempt", strconv.Itoa(run.Attempt))
	request.Header.Set("Belfry-Scheduled-At", run.ScheduledAt.Format(time.RFC3339Nano))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}
