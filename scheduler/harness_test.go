package scheduler_test

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/seal"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/schedule"
)

// cluster is nodes in this process that share one pair of stores.
type cluster struct {
	*testing.T
	ctx    context.Context
	stores *stores.Stores
}

func newCluster(t *testing.T) *cluster {
	t.Parallel()
	return clusterOn(t, testserver.Stores(t))
}

func clusterOn(t *testing.T, cfg stores.Config) *cluster {
	cfg.SecretKey = seal.NewKey()
	ctx := audit.WithActor(context.Background(), audit.Actor{Name: "ada", Via: audit.API})
	ctx = authority.With(ctx, authority.Reader(authority.AllGroups()))
	return &cluster{T: t, ctx: ctx, stores: testserver.Connect(t, cfg)}
}

type node struct {
	*scheduler.Scheduler
	*cluster
	stop func()
}

// idle returns a scheduler that never joins, as a one-shot command's.
func (c *cluster) idle(cfg scheduler.Config, definitions ...job.Definition) node {
	c.Helper()
	cfg.Log = slog.New(slog.NewTextHandler(c.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	s, err := scheduler.New(c.stores, cfg, definitions...)
	c.ok(err)
	return node{Scheduler: s, cluster: c}
}

func (c *cluster) start(cfg scheduler.Config, definitions ...job.Definition) node {
	c.Helper()
	if cfg.Grace == 0 {
		cfg.Grace = time.Millisecond
	}
	n := c.idle(cfg, definitions...)
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- n.Run(ctx) }()
	select {
	case <-n.Ready():
	case err := <-ended:
		c.Fatalf("the node did not start: %v", err)
	}
	n.stop = sync.OnceFunc(func() {
		cancel()
		c.ok(<-ended)
	})
	c.Cleanup(n.stop)
	return n
}

func (c *cluster) ok(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *cluster) eventually(what string, holds func() bool) {
	c.Helper()
	testserver.Eventually(c, what, holds)
}

// refused checks the kind of a refusal, and that it says what it should.
func (c *cluster) refused(err error, kind problem.Kind, says string) {
	c.Helper()
	if !problem.Is(err, kind) || !strings.Contains(err.Error(), says) {
		c.Fatalf("got %v, want a refusal of kind %d that says %q", err, kind, says)
	}
}

func same[T comparable](c *cluster, what string, got, want T) {
	c.Helper()
	if got != want {
		c.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

var (
	manual      = schedule.Spec{Kind: schedule.Manual}
	everySecond = schedule.Spec{Kind: schedule.Cron, Cron: "* * * * * *"}
	defaults    = scheduler.Config{}
)

func cron(expression, zone string) schedule.Spec {
	return schedule.Spec{Kind: schedule.Cron, Cron: expression, Zone: zone}
}

func define(name, handler string, when schedule.Spec, edits ...func(*scheduler.Definition)) scheduler.Definition {
	d := scheduler.NewDefinition()
	d.Name, d.Handler, d.Schedule = name, handler, when
	if when.Kind != schedule.Once {
		d.Misfire = scheduler.Skip // A test that wants a catch-up asks for one.
	}
	for _, edit := range edits {
		edit(&d)
	}
	return d
}

func retries(n int, wait time.Duration) func(*scheduler.Definition) {
	return func(d *scheduler.Definition) { d.MaxRetries, d.RetryInterval = n, wait }
}

func allowOverlap(d *scheduler.Definition) { d.Overlap = scheduler.Allow }

func (n node) create(d scheduler.Definition) scheduler.Job {
	n.Helper()
	created, err := n.CreateJob(n.ctx, d)
	n.ok(err)
	return created
}

func (n node) enabled(d scheduler.Definition) scheduler.Job {
	n.Helper()
	enabled, err := n.EnableJob(n.ctx, n.create(d).ID)
	n.ok(err)
	return enabled
}

func (n node) disable(id scheduler.ID) {
	n.Helper()
	_, err := n.DisableJob(n.ctx, id, scheduler.Pause{})
	n.ok(err)
}

func (n node) job(id scheduler.ID) scheduler.Job {
	n.Helper()
	found, err := n.Job(n.ctx, id)
	n.ok(err)
	return found
}

func (n node) named(name string) scheduler.Job {
	n.Helper()
	list, err := n.Jobs(n.ctx, scheduler.JobFilter{Search: name})
	n.ok(err)
	same(n.cluster, "jobs named "+name, len(list.Items), 1)
	return list.Items[0]
}

func (n node) runNow(id scheduler.ID) scheduler.Execution {
	n.Helper()
	e, err := n.RunNow(n.ctx, id, nil)
	n.ok(err)
	return e
}

func (n node) await(id scheduler.ID, what string, holds func(scheduler.Execution) bool) (e scheduler.Execution) {
	n.Helper()
	n.eventually(what, func() bool {
		var err error
		e, err = n.Execution(n.ctx, id)
		n.ok(err)
		return holds(e)
	})
	return e
}

func (n node) reaches(id scheduler.ID, status scheduler.Status) scheduler.Execution {
	n.Helper()
	return n.await(id, "the execution is "+string(status), func(e scheduler.Execution) bool { return e.Status == status })
}

// called waits until the handler "blocks" has been called, which is a moment after the execution shows as running.
func (n node) called(e scheduler.Execution) scheduler.Execution {
	n.Helper()
	return n.await(e.ID, "the handler is called", func(e scheduler.Execution) bool { return e.ProgressTotal > 0 })
}

func (n node) outcome(id scheduler.ID) scheduler.Execution {
	n.Helper()
	return n.await(id, "the execution finishes", func(e scheduler.Execution) bool { return e.Status.Finished() })
}

// history is oldest first.
func (n node) history(id scheduler.ID) []scheduler.Execution {
	n.Helper()
	list, err := n.Executions(n.ctx, scheduler.ExecutionFilter{JobID: id, OldestFirst: true, Limit: scheduler.MaxLimit})
	n.ok(err)
	return list.Items
}

func (n node) with(id scheduler.ID, status scheduler.Status) []scheduler.Execution {
	n.Helper()
	return slices.DeleteFunc(n.history(id), func(e scheduler.Execution) bool { return e.Status != status })
}

func (n node) awaitCount(id scheduler.ID, status scheduler.Status, count int) []scheduler.Execution {
	n.Helper()
	n.eventually("enough executions are "+string(status), func() bool { return len(n.with(id, status)) >= count })
	return n.with(id, status)
}

// accounted checks that a job's history has each due time once, from the first on.
func (n node) accounted(j scheduler.Job) {
	n.Helper()
	want := j.NextDueAt
	for _, e := range n.history(j.ID) {
		if e.Trigger == job.TriggerManual {
			continue
		}
		if !e.ScheduledAt.Equal(want) || e.Count != 1+j.Times.Count(e.ScheduledAt, e.LastScheduledAt) {
			n.Fatalf("want a row from %v, got %+v", want, e)
		}
		want, _ = j.Times.Next(e.LastScheduledAt)
	}
}

func attemptStatuses(e scheduler.Execution) string {
	var statuses []string
	for _, a := range e.Attempts {
		statuses = append(statuses, string(a.Status))
	}
	return strings.Join(statuses, " ")
}

type none = struct{}

func handler(key string, run func(context.Context) error) *job.Handler[none] {
	return job.NewHandler(key, "", func(ctx context.Context, _ none) error { return run(ctx) })
}

var (
	noop   = handler("noop", func(context.Context) error { return nil })
	blocks = handler("blocks", func(ctx context.Context) error {
		job.From(ctx).Progress(0, 1)
		<-ctx.Done()
		return context.Cause(ctx)
	})
)

// calls records what a handler was called with.
type calls struct {
	mu   sync.Mutex
	runs []job.Run
}

func (c *calls) handler(key string) *job.Handler[none] {
	return handler(key, func(ctx context.Context) error {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.runs = append(c.runs, *job.From(ctx))
		return nil
	})
}

func (c *calls) all() []job.Run {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.runs)
}
