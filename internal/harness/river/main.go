// River measures the job queue River on PostgreSQL, as the peer of Belfry's tasks, and prints the
// outcome as JSON. The benchmark runs it. It is a module of its own so that Belfry does not depend on River.
//
// It empties river_job, so give it a throwaway database.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"log"
	"os"
	"time"
)

var (
	url       = flag.String("url", "", "a PostgreSQL URL")
	measure   = flag.String("measure", "", "drain, produce or burst")
	jobs      = flag.Int("jobs", 1000, "how many jobs to drain, or to have due at one instant")
	ahead     = flag.Duration("ahead", 10*time.Second, "how far ahead that instant is")
	producers = flag.Int("producers", 8, "how many producers insert at once")
	length    = flag.Duration("length", 20*time.Second, "how long they insert for")
	pause     = flag.Duration("pause", 0, "the mean pause of a producer between jobs")
	tuned     = flag.Bool("tuned", true, "fetch as often as River's own benchmark does, and not at its default intervals")
	isWorker  = flag.Bool("worker", false, "be one of the worker processes that this program starts")
)

func main() {
	flag.Parse()
	ctx := context.Background()
	if *isWorker {
		work(ctx)
		return
	}
	run, known := measures[*measure]
	if !known || *url == "" || *jobs < 1 || *producers < 1 {
		log.Fatal("give -url, counts of at least 1, and a -measure of drain, produce or burst")
	}
	check(json.NewEncoder(os.Stdout).Encode(run(connect(ctx))))
}

// intervals gives River's pause after a fetch and its time between polls. Zero is its default.
func intervals() (cooldown, poll time.Duration) {
	if *tuned {
		return 2 * time.Millisecond, 20 * time.Millisecond
	}
	return 0, 0
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
