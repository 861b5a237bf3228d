package main

import (
	"context"
	"log"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

var measures = map[string]func(*database) outcome{"drain": (*database).drain, "produce": (*database).produce, "burst": (*database).burst}

// outcome has the fields of the benchmark's taskOutcome.
type outcome struct {
	Count     int
	PerSecond float64
	P50, P99  time.Duration
}

// database is an empty queue, with a client that only inserts.
type database struct {
	ctx    context.Context
	pool   *pgxpool.Pool
	client *river.Client[pgx.Tx]
}

func connect(ctx context.Context) *database {
	config := must(pgxpool.ParseConfig(*url))
	config.MaxConns = int32(*producers)
	pool := must(pgxpool.NewWithConfig(ctx, config))
	must(must(rivermigrate.New(riverpgxv5.New(pool), nil)).Migrate(ctx, rivermigrate.DirectionUp, nil))
	must(pool.Exec(ctx, "TRUNCATE river_job"))
	cooldown, _ := intervals() // It also paces the notices that inserts send.
	return &database{ctx, pool, must(river.NewClient(riverpgxv5.New(pool), &river.Config{FetchCooldown: cooldown}))}
}

// drain times the workers from their start until a backlog is done.
func (db *database) drain() outcome {
	for batch := range slices.Chunk(slices.Repeat([]river.InsertManyParams{{Args: noop{}}}, *jobs), 5000) {
		must(db.client.InsertMany(db.ctx, batch))
	}
	workers := startCrew()
	return db.judge(workers.finish(*jobs), workers.began, nil)
}

// produce inserts one job a transaction, and takes each delay from the moment that Commit returned.
func (db *database) produce() outcome {
	var committed sync.Map
	var count atomic.Int64
	var producing sync.WaitGroup
	workers := startCrew()
	from := time.Now()
	for range *producers {
		producing.Go(func() {
			for time.Since(from) < *length {
				number := count.Add(1)
				check(pgx.BeginFunc(db.ctx, db.pool, func(tx pgx.Tx) error {
					_, err := db.client.InsertTx(db.ctx, tx, noop{number}, nil)
					return err
				}))
				committed.Store(number, time.Now())
				if *pause > 0 {
					time.Sleep(rand.N(*pause * 2))
				}
			}
		})
	}
	producing.Wait()
	return db.judge(workers.finish(int(count.Load())), from, func(number int64) time.Time {
		at, _ := committed.Load(number)
		return at.(time.Time)
	})
}

// burst has many jobs due at one instant.
func (db *database) burst() outcome {
	workers := startCrew()
	due := time.Now().Add(*ahead)
	batch := make([]river.InsertManyParams, *jobs)
	for i := range batch {
		batch[i] = river.InsertManyParams{Args: noop{int64(i + 1)}, InsertOpts: &river.InsertOpts{ScheduledAt: due}}
	}
	must(db.client.InsertMany(db.ctx, batch))
	time.Sleep(time.Until(due))
	return db.judge(workers.finish(*jobs), due, func(int64) time.Time { return due })
}

// judge gives the figures, once the table has confirmed the workers' count. readyAt says when a numbered job could have started.
func (db *database) judge(done tally, from time.Time, readyAt func(number int64) time.Time) outcome {
	var completed, all int
	check(db.pool.QueryRow(db.ctx, "SELECT count(*) FILTER (WHERE state = 'completed'), count(*) FROM river_job").Scan(&completed, &all))
	if completed != done.Done || all != done.Done {
		log.Fatalf("the workers counted %d jobs, but the table has %d completed of %d", done.Done, completed, all)
	}
	var delays []time.Duration
	for number, start := range done.Starts {
		delays = append(delays, time.Unix(0, start).Sub(readyAt(number)))
	}
	return outcome{
		Count: done.Done, PerSecond: float64(done.Done) / done.LastDone.Sub(from).Seconds(),
		P50: percentile(delays, 50), P99: percentile(delays, 99),
	}
}

// percentile is by nearest rank. It sorts the values.
func percentile(values []time.Duration, p int) time.Duration {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[(len(values)*p+99)/100-1].Round(100 * time.Microsecond)
}
