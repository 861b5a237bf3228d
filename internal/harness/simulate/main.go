// Simulate runs Belfry's engine through seeded faults in virtual time, and checks its promises. docs/testing.md describes it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/harness/simulate/report"
)

var (
	faults   = flag.Int("faults", 1_000_000, "how many faults to inject")
	seed     = flag.Uint64("seed", 1, "the first episode's seed")
	replay   = flag.Bool("replay", false, "run only that seed, and print what happens")
	messages = flag.Bool("messages", false, "in a replay, print every message too")
	without  = flag.String("without", "", "take the guard with this name out of Belfry")
	guarded  = flag.Bool("guards", false, "take out each guard in turn, and fail unless the simulation notices")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	dir, err := os.MkdirTemp("", "belfry-simulate")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if *guarded {
		return proveGuards(ctx, dir)
	}
	s, err := newSimulator(ctx, dir, *without)
	if err != nil {
		return err
	}
	if *replay {
		return replaySeed(ctx, s)
	}
	const mostFailures, progressEvery = 10, 100
	c, err := s.runUntil(ctx, *seed, func(c *campaign) bool {
		if c.episodes%progressEvery == 0 && c.episodes > 0 {
			fmt.Printf("%d faults in %d episodes, of which %d failed\n", c.total.FaultCount(), c.episodes, len(c.failed))
		}
		return c.total.FaultCount() >= *faults || len(c.failed) >= mostFailures
	})
	if err != nil {
		return err
	}
	fmt.Print(c.summary())
	return failures(c.failed...)
}

func replaySeed(ctx context.Context, s *simulator) error {
	result, _, err := s.run(ctx, *seed, "-trace", fmt.Sprint("-messages=", *messages))
	if err != nil || len(result.Violations) == 0 {
		return err
	}
	return failures(result)
}

func failures(failed ...report.Episode) error {
	var all []error
	for _, e := range failed {
		all = append(all, fmt.Errorf("seed %d failed, and `make replay SEED=%[1]d` shows how:\n\t%s", e.Seed, strings.Join(e.Violations, "\n\t")))
	}
	return errors.Join(all...)
}

func (c *campaign) summary() string {
	var text strings.Builder
	list := func(heading string, counts map[string]int) {
		fmt.Fprintln(&text, heading)
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			fmt.Fprintf(&text, "%10d  %s\n", counts[name], name)
		}
	}
	t := &c.total
	list("Faults:", t.Faults)
	list("Outcomes:", t.Outcomes)
	fmt.Fprintf(&text, "%d messages, %d edits, %d due times, %d workflow runs, %d calls of handlers, %d lost attempts\n",
		t.Messages, t.Edits, t.DueTimes, t.Runs, t.Calls, t.LostAttempts)
	fmt.Fprintf(&text, "%d faults in %d episodes, of which %d failed. They took %v of processor time, at %.0f faults a second.\n",
		t.FaultCount(), c.episodes, len(c.failed), c.cost.Round(time.Second), float64(t.FaultCount())/c.cost.Seconds())
	return text.String()
}
