package main

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
)

const (
	slots          = 2000
	reportInterval = 100 * time.Millisecond
)

// noop is a job that does nothing, except that its start is noted if it has a number.
type noop struct{ Number int64 }

func (noop) Kind() string { return "noop" }

// tally is what workers have done.
type tally struct {
	Done     int // How many jobs have their completion committed.
	LastDone time.Time
	Starts   map[int64]int64 // In Unix nanoseconds, by the job's number.
}

// starts gathers the start times of numbered jobs.
type starts struct {
	mu    sync.Mutex
	times map[int64]int64
}

func (s *starts) note(_ context.Context, job *river.Job[noop]) error {
	if now := time.Now(); job.Args.Number != 0 {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.times[job.Args.Number] = now.UnixNano()
	}
	return nil
}

func (s *starts) take() map[int64]int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := s.times
	s.times = map[int64]int64{}
	return taken
}

// work is a worker process. It starts River on the first byte of its input, and stops when the input
// ends. It writes an empty tally when it is ready, another when it has started, and then its progress.
func work(ctx context.Context) {
	started := &starts{times: map[int64]int64{}}
	config := &river.Config{
		Logger:  slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
		Queues:  map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: slots}},
		Workers: river.NewWorkers(),
	}
	config.FetchCooldown, config.FetchPollInterval = intervals()
	river.AddWorker(config.Workers, river.WorkFunc(started.note))
	client := must(river.NewClient(riverpgxv5.New(must(pgxpool.New(ctx, *url))), config))
	completions, unsubscribe := client.SubscribeConfig(&river.SubscribeConfig{ChanSize: 200_000, Kinds: []river.EventKind{river.EventKindJobCompleted}})
	defer unsubscribe()

	reports := json.NewEncoder(os.Stdout)
	check(reports.Encode(tally{}))
	must(os.Stdin.Read(make([]byte, 1)))
	check(client.Start(ctx))
	check(reports.Encode(tally{}))

	inputEnded := make(chan struct{})
	go func() {
		must(io.Copy(io.Discard, os.Stdin))
		close(inputEnded)
	}()
	var progress tally
	for tick := time.Tick(reportInterval); ; {
		select {
		case <-completions:
			progress.Done, progress.LastDone = progress.Done+1, time.Now()
		case <-tick:
			progress.Starts = started.take()
			check(reports.Encode(progress))
			progress = tally{}
		case <-inputEnded:
			check(client.Stop(ctx))
			return
		}
	}
}
