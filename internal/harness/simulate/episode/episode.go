// Package episode runs a cluster of real nodes and workers through a storm of faults in virtual time,
// and checks what Belfry promises. Only the stores, the network and the clocks are simulated.
//
// It needs the runtime that the simulate command builds, in which a goroutine runs until it blocks. That
// makes a seed give the same episode each time, and is why nothing here takes a lock.
package episode

import (
	"context"
	"fmt"
	"hash"
	"hash/fnv"
	"io"
	"log/slog"
	"math/rand/v2"
	"runtime"
	"strconv"
	"sync"
	"testing/synctest"
	"time"

	"github.com/belfry/belfry/internal/harness/simulate/report"
	"github.com/belfry/belfry/scheduler"
)

const (
	stormLength = 2 * time.Minute
	// patience is how long each stage before and after the storm may take, before the cluster counts as stuck.
	patience = 3 * time.Minute
)

// Options say which episode to run.
type Options struct {
	Seed uint64
	// Database is a SQLite file that has Belfry's tables, and that the episode may change.
	Database string
	// Trace is told of faults, edits, calls and the nodes' logs. With TraceMessages it is told of every message too.
	Trace         io.Writer
	TraceMessages bool
}

// world is all that there is in an episode.
type world struct {
	options Options
	result  report.Episode
	random  *rand.Rand
	log     *slog.Logger
	digest  hash.Hash64
	stage   string

	database       *database
	redis          *redisServer
	nodes, workers []*machine
	connections    []*connection

	// storm ends when the faults do.
	storm   context.Context
	weather weather
	// requests counts the edits, outages and enqueueings that are under way.
	requests      sync.WaitGroup
	clockSteps    []time.Time
	highestOffset time.Duration // The furthest that a store's clock has been ahead.

	jobs        []*simulatedJob
	definitions []scheduler.Definition // By serial number, as tasks are.
	tasks       []*task
	jobRevision int64
	pools       []scheduler.Pool
	poolLimit   int
	drained     []string
	// promised are the manual runs that a node said it had stored.
	promised []int64
	// These have the executions and runs that someone tried to resume, and the runs that someone tried to cancel.
	resumed, cancelledRuns map[int64]bool
	calls                  []*call
}

// Run runs an episode inside a synctest bubble. The goroutines of the cluster never end, so the caller must exit afterwards.
func Run(options Options) report.Episode {
	// A bubble begins in the year 2000, which is before Belfry's first id.
	time.Sleep(time.Until(time.Date(2030, time.January, 1, 12, 0, 0, 0, time.UTC)))
	w := &world{
		options: options, result: report.Episode{Seed: options.Seed, Faults: map[string]int{}, Outcomes: map[string]int{}},
		random: rand.New(rand.NewPCG(options.Seed, 0)), log: newLogger(options.Trace), digest: fnv.New64a(),
		redis: newRedis(), resumed: map[int64]bool{}, cancelledRuns: map[int64]bool{},
	}
	w.database = newDatabase(w, options.Database)
	w.watchOutcomes()
	var calm context.CancelFunc
	w.storm, calm = context.WithCancel(context.Background())
	defer calm()
	go collectGarbage()

	ended := w.within(patience, "creating the jobs", w.start) &&
		w.within(stormLength+patience, "ending the requests", func() { w.runStorm(calm) }) &&
		w.within(patience, "recovering", w.awaitRecovery) &&
		w.within(patience, "finishing all work", w.awaitEnd)
	if ended {
		w.check()
	}
	w.result.Calls, w.result.Digest = len(w.calls), w.digest.Sum64()
	return w.result
}

// within runs a stage, and reports whether it ended in time.
func (w *world) within(limit time.Duration, stage string, run func()) bool {
	w.stage = stage
	w.trace("episode", stage)
	ended := make(chan struct{})
	go func() {
		run()
		close(ended)
	}()
	select {
	case <-ended:
		return true
	case <-time.After(limit):
		w.violate("the cluster is stuck in %s", w.stage)
		return false
	}
}

func (w *world) start() {
	w.startNodes()
	w.startWorkers()
	w.createJobs()
}

func (w *world) runStorm(calm context.CancelFunc) {
	w.weather = w.drawWeather()
	for _, m := range w.nodes {
		w.requests.Go(func() { w.torment(m, nodeOutages) })
	}
	for _, m := range w.workers {
		w.requests.Go(func() { w.torment(m, workerOutages) })
	}
	w.requests.Go(func() { w.torment(nil, storeOutages) })
	w.requests.Go(w.editUntilCalm)
	w.requests.Go(w.enqueueUntilCalm)
	time.Sleep(stormLength)
	w.weather = weather{}
	calm()
	w.requests.Wait()
}

// collectGarbage collects only while every other goroutine waits, since a collection in the background would change their order.
func collectGarbage() {
	for range time.Tick(10 * time.Second) {
		synctest.Wait()
		runtime.GC()
	}
}

// violate records that a promise was broken.
func (w *world) violate(format string, args ...any) {
	const mostKept = 10
	text := fmt.Sprintf(format, args...)
	w.trace("episode", "VIOLATION "+text)
	if len(w.result.Violations) < mostKept {
		w.result.Violations = append(w.result.Violations, text)
	}
}

func (w *world) trace(who, what string) {
	fmt.Fprintln(w.options.Trace, clockTime(time.Now()), who, what)
}

// noteMessage adds a message and its time to the digest, by which two runs of a seed can be compared.
func (w *world) noteMessage(t trip) {
	w.result.Messages++
	w.digest.Write(strconv.AppendInt(make([]byte, 0, 16), time.Now().UnixNano()+int64(len(t.text)), 36))
	if w.options.TraceMessages {
		w.trace(t.process.name, "to "+t.server.name+": "+t.text)
	}
}

func newLogger(trace io.Writer) *slog.Logger {
	return slog.New(slog.NewTextHandler(trace, &slog.HandlerOptions{ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
		if attr.Key == slog.TimeKey {
			return slog.String(attr.Key, clockTime(time.Now()))
		}
		return attr
	}}))
}

// clockTime leaves out the day and the hour, since an episode lasts some minutes.
func clockTime(t time.Time) string { return t.UTC().Format("04:05.000") }

func clockMillis(millis int64) string { return clockTime(time.UnixMilli(millis)) }

func (w *world) chance(probability float64) bool { return w.random.Float64() < probability }

func pick[T any](w *world, choices ...T) T { return choices[w.random.IntN(len(choices))] }

// must is for what can fail only through a mistake in the simulation.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }
