package alert_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/seal"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/alert"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
	"github.com/belfry/belfry/views"
)

const portal = "https://ops.example/jobs"

type workParams struct {
	Error string `json:"error"`
}

var work = job.NewHandler("work", "", func(_ context.Context, p workParams) error {
	if p.Error != "" {
		return errors.New(p.Error + "\nand a second line")
	}
	return nil
})

// node is a scheduler with alerts.
type node struct {
	*testing.T
	*alert.Service
	jobs   *scheduler.Scheduler
	stores *stores.Stores
	stop   func()
}

func openStores(t *testing.T) *stores.Stores {
	t.Parallel()
	config := testserver.Stores(t)
	config.SecretKey = seal.NewKey()
	return testserver.Connect(t, config)
}

// idle returns a node that has not joined.
func idle(t *testing.T, st *stores.Stores, definitions ...job.Definition) *node {
	t.Helper()
	n := &node{T: t, stores: st}
	log := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelError}))
	var err error
	n.jobs, err = scheduler.New(st, scheduler.Config{Grace: 1, ManualRuns: 1000, Log: log}, append(definitions, work)...)
	n.ok(err)
	n.Service = alert.New(alert.Config{Stores: st, Scheduler: n.jobs, Network: privateNetwork(t), PublicURL: portal, Catalogue: views.CatalogueOf, Log: log})
	n.Hurry(time.Minute)
	t.Cleanup(n.Close)
	return n
}

func (n *node) start() *node {
	n.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- n.jobs.Run(ctx) }()
	select {
	case <-n.jobs.Ready():
	case err := <-ended:
		n.Fatalf("the node did not start: %v", err)
	}
	n.stop = sync.OnceFunc(func() {
		cancel()
		n.ok(<-ended)
		n.Close()
	})
	n.Cleanup(n.stop)
	return n
}

func (n *node) ok(err error) {
	n.Helper()
	if err != nil {
		n.Fatal(err)
	}
}

func (n *node) job(name, handler string, edits ...func(*scheduler.Definition)) scheduler.ID {
	n.Helper()
	d := scheduler.NewDefinition()
	d.Name, d.Handler, d.Schedule = name, handler, schedule.Spec{Kind: schedule.Manual}
	for _, edit := range edits {
		edit(&d)
	}
	created, err := n.jobs.CreateJob(n.Context(), d)
	n.ok(err)
	return created.ID
}

// run waits for the outcome of a job of the handler work, which fails unless failure is empty.
func (n *node) run(id scheduler.ID, failure string) scheduler.ID {
	n.Helper()
	e, err := n.jobs.RunNow(n.Context(), id, params.Values{"error": failure})
	n.ok(err)
	testserver.Eventually(n, "the execution finishes", func() bool {
		e, err = n.jobs.Execution(n.Context(), e.ID)
		n.ok(err)
		return e.Status.Finished()
	})
	return e.ID
}

func to(kind alert.Kind, url string) alert.Definition {
	return alert.Definition{Settings: alert.Settings{Name: string(kind), Kind: kind, AllJobs: true}, URL: url}
}

func (n *node) add(d alert.Definition) scheduler.ID {
	n.Helper()
	channel, err := n.CreateChannel(n.Context(), d)
	n.ok(err)
	return channel.ID
}

func (n *node) await(id scheduler.ID, what string, holds func(alert.Channel) bool) (channel alert.Channel) {
	n.Helper()
	testserver.Eventually(n, what, func() bool {
		var err error
		channel, err = n.Channel(n.Context(), id)
		n.ok(err)
		return holds(channel)
	})
	return channel
}

// test gives why a test message did not arrive.
func (n *node) test(id scheduler.ID) string {
	n.Helper()
	channel, err := n.Test(n.Context(), id)
	n.ok(err)
	return channel.Error
}

func contains(t testing.TB, text string, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if !strings.Contains(text, piece) {
			t.Errorf("want %q in %q", piece, text)
		}
	}
}

func lacks(t testing.TB, text string, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if strings.Contains(text, piece) {
			t.Errorf("want no %q in %q", piece, text)
		}
	}
}

// inbox gathers what a receiver has accepted.
type inbox[T any] struct {
	mu    sync.Mutex
	items []T
}

func (i *inbox[T]) put(item T) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.items = append(i.items, item)
}

func (i *inbox[T]) all() []T {
	i.mu.Lock()
	defer i.mu.Unlock()
	return slices.Clone(i.items)
}

func (i *inbox[T]) await(t testing.TB, count int) []T {
	t.Helper()
	testserver.Eventually(t, "the receiver has enough messages", func() bool { return len(i.all()) >= count })
	return i.all()
}

func listen(t testing.TB, serve func(w http.ResponseWriter, r *http.Request, body []byte)) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		serve(w, r, body)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

type payload struct {
	Type string
	Data struct {
		Title  string
		Total  int
		Counts map[string]int
		Alerts []told
	}
}

type told struct {
	ID, Event, Detail, Link string
	JobName                 string `json:"job_name"`
}

// hook is a webhook's receiver. Unless gate lets a request through, it has answered it.
type hook struct {
	inbox[payload]
	url string
}

func newHook(t testing.TB, gate func(http.ResponseWriter, *http.Request) bool) *hook {
	h := &hook{}
	h.url = listen(t, func(w http.ResponseWriter, r *http.Request, body []byte) {
		var p payload
		if err := json.Unmarshal(body, &p); err != nil {
			t.Error(err)
		}
		if gate == nil || gate(w, r) {
			h.put(p)
		}
	})
	return h
}

// hears waits for as many alerts as it is given, as "event job", and checks that they are those.
func (h *hook) hears(t testing.TB, want ...string) (alerts []told) {
	t.Helper()
	testserver.Eventually(t, "the hook hears "+strings.Join(want, ", "), func() bool {
		alerts = nil
		for _, p := range h.all() {
			alerts = append(alerts, p.Data.Alerts...)
		}
		return len(alerts) >= len(want)
	})
	if !slices.EqualFunc(alerts, want, func(a told, want string) bool { return a.Event+" "+a.JobName == want }) {
		t.Fatalf("got %+v, want %q", alerts, want)
	}
	return alerts
}
