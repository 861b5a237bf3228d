// Bench measures Belfry on a MariaDB and a Redis of its own, with real nodes. It needs Linux.
//
//	go run ./internal/harness/bench [-quartz ''] [-river ''] [MEASURE...]
package main

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/harness/testserver"
)

type measure struct {
	name string
	run  func(*bench)
}

var measures = []measure{
	{"steady", (*bench).steady}, {"burst", (*bench).burst}, {"light", (*bench).light}, {"scattered", (*bench).scattered},
	{"overload", (*bench).overload}, {"nodes", (*bench).growth}, {"embedded", (*bench).embedded}, {"idle", (*bench).idle},
	{"distant", (*bench).distant}, {"pruning", (*bench).pruning},
	{"viewers", (*bench).viewers}, {"import", (*bench).importing}, {"history", (*bench).history},
	{"logflood", (*bench).logFlood}, {"loglock", (*bench).logLock}, {"commands", (*bench).commands},
	{"guessing", (*bench).guessing}, {"waiting", (*bench).waiting}, {"rotate", (*bench).rotating},
	{"parts", (*bench).parts}, {"steps", (*bench).steps}, {"teams", (*bench).teams},
	{"workers", (*bench).workers}, {"workerlateness", (*bench).workerLateness}, {"idleworkers", (*bench).idleWorkers},
	{"taskrate", (*bench).taskRate}, {"taskdrain", (*bench).taskDrain}, {"tasklatency", (*bench).taskLatency},
	{"taskburst", (*bench).taskBurst}, {"taskflood", (*bench).taskFlood},
}

var (
	quartzScript = flag.String("quartz", "internal/harness/quartz/run.sh", "the script that runs the Quartz baseline; empty leaves it out")
	riverModule  = flag.String("river", "internal/harness/river", "the module that runs the River baseline on PostgreSQL; empty leaves it out")
	produceFor   = flag.Duration("length", window, "how long tasks are enqueued for, or a flood of them is watched")
	onlyJobs     = flag.Int("jobs", 0, "try this many jobs or tasks, where a measure would search or choose")
	tries        = flag.Int("tries", 3, "Belfry and its peer each get the best of this many tries, where they are compared")
	profiles     = flag.String("profiles", "", "a folder for the nodes' profiles of CPU and allocations")
)

// bench is one run. Its methods panic on an error: there is no figure to give without them.
type bench struct {
	ctx     context.Context
	sql     testserver.MySQL
	redis   testserver.Redis
	dir     string
	results []string
}

func main() {
	if os.Getenv(asNode) != "" {
		runNode()
		return
	}
	flag.Parse()
	chosen := map[string]bool{}
	for _, name := range flag.Args() {
		chosen[name] = true
	}
	var running []measure
	for _, m := range measures {
		if flag.NArg() == 0 || chosen[m.name] {
			running = append(running, m)
		}
		delete(chosen, m.name)
	}
	if len(chosen) > 0 {
		fmt.Fprintln(os.Stderr, "bench: no such measure:", strings.Join(slices.Sorted(maps.Keys(chosen)), ", "))
		os.Exit(2)
	}

	b := &bench{ctx: context.Background(), dir: must(os.MkdirTemp("", "belfry-bench-"))}
	defer os.RemoveAll(b.dir)
	b.sql = must(testserver.LaunchDurableMySQL("--innodb-buffer-pool-size=1G", "--innodb-flush-log-at-trx-commit=1", "--skip-log-bin"))
	defer b.sql.Close()
	b.redis = must(testserver.LaunchRedis())
	defer b.redis.Close()
	for _, m := range running {
		m.run(b)
	}
	fmt.Printf("\nOn %d cores:\n%s\n", runtime.NumCPU(), strings.Join(b.results, "\n"))
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

var began = time.Now()

func progress(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "[%6s] %s\n", time.Since(began).Round(time.Second), fmt.Sprintf(format, args...))
}

// during repeats a progress line while a long step takes.
func during(what string, step func()) {
	progress("%s", what)
	done := make(chan struct{})
	defer close(done)
	go func() {
		for {
			select {
			case <-time.After(30 * time.Second):
				progress("still %s", what)
			case <-done:
				return
			}
		}
	}()
	step()
}

func (b *bench) result(format string, args ...any) {
	b.results = append(b.results, fmt.Sprintf(format, args...))
	progress("=> "+format, args...)
}

// percentile is by nearest rank. It sorts the values.
func percentile(values []time.Duration, p int) time.Duration {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[(len(values)*p+99)/100-1].Round(100 * time.Microsecond)
}
