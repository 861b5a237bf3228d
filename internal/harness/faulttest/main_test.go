//go:build integration

package faulttest

import (
	"context"
	"flag"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/redis/go-redis/v9/logging"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/builtin"
	"github.com/belfry/belfry/scheduler/job"
)

// The variables with which the test binary is started as a node.
const (
	asNode      = "FAULT_NODE"
	systemCron  = "FAULT_SYSTEM_CRON"
	clockOffset = "FAULT_CLOCK_OFFSET"
)

// sharedSQL serves every scenario that does not stop its database.
var sharedSQL testserver.MySQL

// A commit that has reached the operating system survives the server's crash, if not the machine's.
var quickSQL = []string{"--innodb-flush-log-at-trx-commit=2", "--innodb-file-per-table=OFF", "--skip-log-bin"}

func TestMain(m *testing.M) {
	switch {
	case os.Getenv(clockOffset) != "":
		exitOn(runWithWrongClock())
	case os.Getenv(asWorker) != "":
		belfry.Main(remoteCall)
	case os.Getenv(asNode) != "":
		belfry.Main(nodeDefinitions()...)
	default:
		// Scenarios mostly wait, so more of them fit than there are cores.
		exitOn(flag.Set("test.parallel", "4"))
		logging.Disable()
		var err error
		sharedSQL, err = testserver.LaunchMySQL(quickSQL...)
		exitOn(err)
		code := m.Run()
		exitOn(sharedSQL.Close())
		os.Exit(code)
	}
}

func exitOn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// exits ends its process, once the executions that were taken over with it have had time to start.
var exits = job.NewHandler("exits", "", func(context.Context, struct{}) error {
	time.Sleep(500 * time.Millisecond)
	os.Exit(3)
	return nil
})

// nodeDefinitions are all that these nodes have beyond the stock binary's.
func nodeDefinitions() []job.Definition {
	definitions := []job.Definition{exits}
	if expression := os.Getenv(systemCron); expression != "" {
		tick := job.NewHandler("tick", "", func(ctx context.Context, _ struct{}) error {
			return callWitness(ctx, os.Getenv("BELFRY_ALLOW_URL")+"/ticker")
		})
		definitions = append(definitions, tick, tick.SystemJob("ticker", job.Cron(expression, "UTC"), struct{}{}, job.SkipMissed()))
	}
	return definitions
}

type wrongClock struct {
	clockwork.Clock
	offset time.Duration
}

func (c wrongClock) Now() time.Time                  { return c.Clock.Now().Add(c.offset) }
func (c wrongClock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }

// runWithWrongClock is a node with no portal, since the command line has no way to set a clock.
func runWithWrongClock() error {
	offset, err := time.ParseDuration(os.Getenv(clockOffset))
	exitOn(err)
	opened, err := stores.Open(context.Background(), stores.Config{MySQL: os.Getenv("BELFRY_MYSQL"), Redis: os.Getenv("BELFRY_REDIS")})
	exitOn(err)
	request, err := builtin.HTTPRequest([]string{os.Getenv("BELFRY_ALLOW_URL")})
	exitOn(err)
	s, err := scheduler.New(opened, scheduler.Config{Node: os.Getenv("BELFRY_NODE"), Clock: wrongClock{clockwork.NewRealClock(), offset}}, request)
	exitOn(err)
	return s.Run(context.Background())
}
