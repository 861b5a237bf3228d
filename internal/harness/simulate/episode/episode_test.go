//go:build simulation

package episode

import (
	"encoding/json"
	"flag"
	"io"
	"os"
	"syscall"
	"testing"
	"testing/cryptotest"
	"testing/synctest"

	"github.com/redis/go-redis/v9/logging"
)

var (
	seed     = flag.Uint64("seed", 1, "the episode's seed")
	file     = flag.String("database", "", "a SQLite file with Belfry's tables")
	trace    = flag.Bool("trace", false, "print what happens")
	messages = flag.Bool("messages", false, "print every message too")
)

// TestEpisode is the program that the simulate command starts for each seed. It is a test because
// only a test can have a synctest bubble. The result goes to the standard output.
func TestEpisode(t *testing.T) {
	logging.Disable()
	options := Options{Seed: *seed, Database: *file, Trace: io.Discard, TraceMessages: *messages}
	if *trace {
		options.Trace = os.Stderr
	}
	cryptotest.SetGlobalRandom(t, *seed)
	synctest.Test(t, func(t *testing.T) {
		if err := json.NewEncoder(os.Stdout).Encode(Run(options)); err != nil {
			t.Fatal(err)
		}
		syscall.Exit(0) // The bubble would wait for the cluster's goroutines, and a test may not call os.Exit.
	})
}
