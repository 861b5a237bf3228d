// Package scheduler validates, fires, runs and records jobs. Its methods are the one way in for
// pages, the JSON API and the command line, so validation and the audit trail live here once. They
// leave it to routes to say who may call them, keep each caller to their groups, and hide what the
// caller's authority may not see.
package scheduler

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/jonboulle/clockwork"
	"go.opentelemetry.io/otel/trace"

	"github.com/belfry/belfry/internal/base/duration"
	"github.com/belfry/belfry/internal/base/faultlog"
	"github.com/belfry/belfry/internal/base/label"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/scheduler/internal/catalog"
	"github.com/belfry/belfry/scheduler/internal/coord"
	"github.com/belfry/belfry/scheduler/internal/directory"
	"github.com/belfry/belfry/scheduler/internal/engine"
	"github.com/belfry/belfry/scheduler/internal/registry"
	"github.com/belfry/belfry/scheduler/internal/spans"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/templated"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
)

// Config tunes one node. A zero field takes its default.
type Config struct {
	Node          string // A name to show; the host's by default. Identity is new at each start.
	Version       string
	Lease         time.Duration     // How long after a node falls silent its work is taken over.
	MisfireWindow time.Duration     // How long a due time can be claimed before it is missed.
	Grace         time.Duration     // How long running work gets to finish at shutdown.
	Retention     time.Duration     // How long history is kept.
	KeepLatest    int               // How many of each job's executions stay whatever their age.
	Concurrency   int               // How many handlers run at once.
	ManualRuns    int               // How many unfinished manual runs the node carries.
	ReadOnly      bool              // Never claim, and refuse changes.
	Labels        map[string]string // Which pinned jobs the node runs.
	Log           *slog.Logger
	Clock         clockwork.Clock  // The machine's clock. Due times go by Redis's.
	Guards        map[string]Guard // By handler key.
	// KeyNeeds says, by handler key, whether a job with some params needs a secret that is stored apart
	// from the job. Only a node with no secret key asks. See Amendment.Reconsider.
	KeyNeeds map[string]func(params.Values) bool
	// TracerProvider gets a span for each attempt. Without one, tracing is off.
	TracerProvider trace.TracerProvider
}

// The defaults of Config.
const (
	DefaultLease         = 10 * time.Second
	DefaultMisfireWindow = 5 * time.Second
	DefaultGrace         = 25 * time.Second
	DefaultRetention     = 30 * 24 * time.Hour
	DefaultKeepLatest    = 20
	DefaultConcurrency   = 1000
	DefaultManualRuns    = 16
)

func (c Config) withDefaults() Config {
	host, _ := os.Hostname() // A nameless host gets the fallback.
	c.Node = cmp.Or(c.Node, host, "node")
	c.Lease = cmp.Or(c.Lease, DefaultLease)
	c.MisfireWindow = cmp.Or(c.MisfireWindow, DefaultMisfireWindow)
	c.Grace = cmp.Or(c.Grace, DefaultGrace)
	c.Retention = cmp.Or(c.Retention, DefaultRetention)
	c.KeepLatest = cmp.Or(c.KeepLatest, DefaultKeepLatest)
	c.Concurrency = cmp.Or(c.Concurrency, DefaultConcurrency)
	c.ManualRuns = cmp.Or(c.ManualRuns, DefaultManualRuns)
	c.Log = faultlog.Wrap(cmp.Or(c.Log, slog.Default()))
	if c.Clock == nil {
		c.Clock = clockwork.NewRealClock()
	}
	return c
}

// Check reports every setting that is out of range, by its command-line flag.
func (c Config) Check() error {
	c = c.withDefaults()
	var mistakes []error
	atLeast := func(flag string, value, least time.Duration) {
		if value < least {
			mistakes = append(mistakes, fmt.Errorf("--%s: must be at least %s", flag, duration.Format(least)))
		}
	}
	positive := func(flag string, value int) {
		if value < 1 {
			mistakes = append(mistakes, fmt.Errorf("--%s: must be at least 1", flag))
		}
	}
	atLeast("lease", c.Lease, time.Second)
	atLeast("misfire-window", c.MisfireWindow, time.Second)
	atLeast("grace", c.Grace, 0)
	atLeast("retention", c.Retention, time.Second)
	positive("keep-latest", c.KeepLatest)
	positive("concurrency", c.Concurrency)
	positive("manual-runs", c.ManualRuns)
	if !utf8.ValidString(c.Node) || utf8.RuneCountInString(c.Node) > NameLimit {
		mistakes = append(mistakes, fmt.Errorf("--node: must be text of at most %d characters", NameLimit))
	}
	if _, err := label.Set(c.Labels).Tidy(); err != nil {
		mistakes = append(mistakes, fmt.Errorf("--label: %w", err))
	}
	return errors.Join(mistakes...)
}

// Scheduler is one node's scheduler. Without Run it can still read and change jobs.
type Scheduler struct {
	config    Config
	stores    *stores.Stores
	registry  *registry.Registry
	node      *engine.Node
	tracer    *spans.Tracer
	store     *store.Store
	clock     *coord.Clock
	ids       *store.IDs
	schedules *catalog.Schedules
	declared  map[string]*catalog.Declared
	handlers  []Handler
	directory directory.Directory

	calendarWarnings atomic.Pointer[calendarWarnings]
	groupCharts      groupCharts
	keptTimeline     atomic.Pointer[laidOut]
	taskSource       taskSource
}

// Check reports every mistake in the definitions, and needs no stores.
func Check(definitions ...job.Definition) error {
	_, err := registry.New(slices.Concat(definitions, new(Scheduler).pruning())...)
	return err
}

// New returns a scheduler that has not joined the cluster.
func New(st *stores.Stores, cfg Config, definitions ...job.Definition) (*Scheduler, error) {
	s := &Scheduler{config: cfg.withDefaults(), stores: st}
	var err error
	s.registry, err = registry.New(slices.Concat(definitions, s.pruning())...)
	if err = errors.Join(err, cfg.Check()); err != nil {
		return nil, err
	}
	s.handlers = describe(s.registry)
	described, err := json.Marshal(s.handlers)
	if err != nil {
		return nil, err
	}
	declared, err := declarations(s.registry)
	if err != nil {
		return nil, err
	}
	c := s.config
	labels, _ := label.Set(c.Labels).Tidy() // Check has passed them.
	s.tracer = spans.NewTracer(c.TracerProvider, st.Key("traces"), c.Version)
	s.node = engine.New(st, engine.Config{
		Name: c.Node, Version: fmt.Sprintf("%.128s", c.Version), Lease: c.Lease, Window: c.MisfireWindow, Grace: c.Grace,
		Concurrency: c.Concurrency, ManualRuns: c.ManualRuns, ReadOnly: c.ReadOnly, Labels: labels, Log: c.Log, Clock: c.Clock,
		Registry: s.registry, KeyNeeds: c.KeyNeeds, Handlers: string(described), Declared: declared, Declare: s.declare, Tracer: s.tracer,
	})
	s.store, s.clock, s.ids, s.schedules, s.declared = store.New(st), s.node.Cluster.Clock, &s.node.Queue.IDs, &s.node.Catalog.Schedules, declared
	s.store.Stored = s.node.Meter.Settled
	s.Lead("enabling paused jobs", s.endPauses)
	s.Lead("sealing credentials", (&sealing{Scheduler: s}).sealLeftovers)
	s.Lead("looking for missing handlers", (&handlerWatch{Scheduler: s}).look)
	s.Lead("looking after tasks", (&taskWatch{Scheduler: s}).look)
	return s, nil
}

// Run joins the cluster and runs jobs. When ctx ends it lets running work finish for the grace
// time, hands the rest over, and returns. It can be called once.
func (s *Scheduler) Run(ctx context.Context) error { return s.node.Run(ctx) }

// Lead adds a chore that the leader does twice a second. Call it before Run. Two leaders can overlap.
func (s *Scheduler) Lead(name string, chore func(context.Context) error) {
	s.node.AddChore(name, chore)
}

// Ready is closed once Run holds every timer.
func (s *Scheduler) Ready() <-chan struct{} { return s.node.Ready() }

// Now is the cluster's time.
func (s *Scheduler) Now() time.Time { return s.clock.Now() }

// ReadOnly reports whether this node refuses changes.
func (s *Scheduler) ReadOnly() bool { return s.config.ReadOnly }

func (s *Scheduler) writable() error {
	if s.config.ReadOnly {
		return problem.ReadOnly()
	}
	return nil
}

// values reads stored params, together with their sealed secrets if there are any. Those that may
// hold placeholders come as templates, however they were stored.
func (s *Scheduler) values(handler, public, sealed string) (params.Values, error) {
	values, err := s.node.Catalog.Values(public, sealed)
	return templated.Read(handler, public, values), err
}
