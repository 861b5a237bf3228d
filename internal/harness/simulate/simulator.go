package main

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/glebarez/sqlite"

	"github.com/belfry/belfry/internal/harness/simulate/report"
	"github.com/belfry/belfry/migrations"
)

// simulator runs episodes, each in a process of its own.
type simulator struct {
	dir, program  string
	emptyDatabase []byte
}

// newSimulator builds Belfry without the named guard, or whole if the name is empty. It keeps its files under dir.
func newSimulator(ctx context.Context, dir, without string) (*simulator, error) {
	patches, err := patchesWithout(without)
	if err != nil {
		return nil, err
	}
	if dir, err = os.MkdirTemp(dir, "build"); err != nil {
		return nil, err
	}
	program, err := build(ctx, dir, patches)
	if err != nil {
		return nil, err
	}
	empty, err := emptyDatabase(ctx, dir)
	return &simulator{dir: dir, program: program, emptyDatabase: empty}, err
}

func emptyDatabase(ctx context.Context, dir string) ([]byte, error) {
	path := filepath.Join(dir, "empty.db")
	defer os.Remove(path)
	db, err := sql.Open(sqlite.DriverName, path+"?_pragma=synchronous(OFF)")
	if err != nil {
		return nil, err
	}
	err = migrations.SQLite(ctx, db, false)
	if err == nil { // The token is the one thing in it that is random.
		_, err = db.ExecContext(ctx, "UPDATE belfry_installation SET token = 'simulated'")
	}
	if err := errors.Join(err, db.Close()); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// hangsAfter is hundreds of times what an episode takes. Only one that spins, while virtual time stands still, lasts so long.
const hangsAfter = 5 * time.Minute

// run runs one episode, and tells how much processor time it took. With flags, its trace goes to the standard output.
// An episode that panics or hangs has that as its violation.
func (s *simulator) run(ctx context.Context, seed uint64, traceFlags ...string) (result report.Episode, cost time.Duration, err error) {
	dir, err := os.MkdirTemp(s.dir, "episode")
	if err != nil {
		return result, 0, err
	}
	defer os.RemoveAll(dir)
	database := filepath.Join(dir, "belfry.db")
	if err := os.WriteFile(database, s.emptyDatabase, 0o600); err != nil {
		return result, 0, err
	}
	limited, cancel := context.WithTimeout(ctx, hangsAfter)
	defer cancel()
	cmd := exec.CommandContext(limited, s.program, append(traceFlags, "-seed", strconv.FormatUint(seed, 10), "-database", database)...)
	cmd.Env = []string{"GOMAXPROCS=1", "GOGC=off", "TZ=UTC"}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGQUIT) } // This prints where it is.
	var output, complaints bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &complaints
	if len(traceFlags) > 0 {
		cmd.Stderr = os.Stdout
	}
	err = cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); exited && ctx.Err() == nil {
		return report.Episode{Seed: seed, Violations: []string{fmt.Sprintf("the episode ended with %v\n%.3000s%.3000s", err, &output, &complaints)}}, 0, nil
	}
	if err != nil {
		return result, 0, err
	}
	return result, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), json.Unmarshal(output.Bytes(), &result)
}

// campaign is the sum of the episodes of consecutive seeds.
type campaign struct {
	total    report.Episode
	episodes int
	cost     time.Duration
	failed   []report.Episode
}

// runUntil runs seeds from the first on, one on each processor. It counts them in order, so that the
// campaign is the same on every machine, and stops when that is enough.
func (s *simulator) runUntil(ctx context.Context, first uint64, enough func(*campaign) bool) (*campaign, error) {
	type ending struct {
		result report.Episode
		cost   time.Duration
		err    error
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	c := &campaign{total: report.Episode{Faults: map[string]int{}, Outcomes: map[string]int{}}}
	var started []chan ending
	for seed := first; !enough(c); seed++ {
		ended := make(chan ending, 1)
		started = append(started, ended)
		running.Go(func() {
			result, cost, err := s.run(ctx, seed)
			ended <- ending{result, cost, err}
		})
		if len(started) < runtime.GOMAXPROCS(0) {
			continue
		}
		oldest := <-started[0]
		started = started[1:]
		if oldest.err != nil {
			return nil, oldest.err
		}
		c.total.Add(oldest.result)
		c.episodes++
		c.cost += oldest.cost
		if len(oldest.result.Violations) > 0 {
			c.failed = append(c.failed, oldest.result)
		}
	}
	return c, nil
}
