package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/pprof"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/belfry/belfry/internal/app/cli"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler/job"
)

// The variables with which this program is started as belfry.
const (
	asNode      = "BENCH_NODE"
	profileFile = "BENCH_PROFILE"
)

const (
	linesPerSecond = 1000
	chatterTime    = 20 * time.Second
)

// runNode is the stock command line, with the benchmark's handlers.
func runNode() {
	if path := os.Getenv(profileFile); path != "" {
		check(pprof.StartCPUProfile(must(os.Create(path + ".pprof"))))
		defer pprof.StopCPUProfile()
		defer func() { check(pprof.Lookup("allocs").WriteTo(must(os.Create(path+".allocs.pprof")), 0)) }()
	}
	if os.Args[1] == "worker" {
		if cli.Main(os.Args[1:], []job.Definition{lateHandler}) != 0 {
			panic("the worker failed")
		}
		return
	}
	defer saveStarts()
	if code := cli.Main(os.Args[1:], []job.Definition{
		job.NewHandler("noop", "", func(context.Context, struct{}) error { return nil }),
		job.NewHandler("fails", "", func(context.Context, struct{}) error { return errors.New("it always does") }),
		floodHandler, remarkHandler, timedHandler,
		job.NewHandler("chatter", "", func(ctx context.Context, _ struct{}) error {
			time.Sleep(3 * time.Second) // For the viewers to connect.
			start := time.Now()
			for line := range int(chatterTime.Seconds()) * linesPerSecond {
				time.Sleep(time.Until(start.Add(time.Duration(line) * time.Second / linesPerSecond)))
				job.From(ctx).Log.Info(fmt.Sprint("processed a record at @", time.Now().UnixMicro()))
			}
			return nil
		}),
	}); code != 0 {
		panic("belfry failed")
	}
}

type node struct {
	*testserver.Process
	url     string
	readyIn time.Duration
}

func (in *installation) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(in.ctx, must(os.Executable()), args...)
	cmd.Env = append([]string{asNode + "=1", "BELFRY_LOG_LEVEL=warn"}, in.env...)
	cmd.Stderr = os.Stderr
	return cmd
}

// start starts nodes together, and waits until they are ready.
func (in *installation) start(count int) {
	startedAt, first := time.Now(), len(in.nodes)
	for i := range count {
		address, name := must(testserver.FreeAddress()), string(rune('a'+first+i))
		cmd := in.command("serve", "--listen", address, "--node", name)
		cmd.Env = append(cmd.Env, in.nodeEnv...)
		if *profiles != "" {
			cmd.Env = append(cmd.Env, profileFile+"="+filepath.Join(*profiles, name))
		}
		in.nodes = append(in.nodes, &node{Process: must(testserver.Spawn(cmd)), url: "http://" + address})
	}
	for _, n := range in.nodes[first:] {
		for !n.ready(in.ctx) {
			select {
			case <-n.Exited():
				panic(fmt.Sprint("a node exited: ", n.Wait()))
			case <-time.After(10 * time.Millisecond):
			}
		}
		n.readyIn = time.Since(startedAt)
	}
}

func (n *node) ready(ctx context.Context) bool {
	response, err := http.DefaultClient.Do(must(http.NewRequestWithContext(ctx, http.MethodGet, n.url+"/readyz", nil)))
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

func (in *installation) stop() {
	for _, n := range in.nodes {
		check(n.Signal(syscall.SIGTERM))
	}
	for _, n := range in.nodes {
		check(n.Wait())
	}
	in.nodes, in.stoppedAt = nil, time.Now()
}

// cpuTime is what a process has used so far.
func cpuTime(pid int) time.Duration {
	const tick = 10 * time.Millisecond
	_, after, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)))), ") ")
	fields := strings.Fields(after)
	return time.Duration(must(strconv.Atoi(fields[11]))+must(strconv.Atoi(fields[12]))) * tick
}

// peakMegabytes is the most that a process has had resident.
func peakMegabytes(pid int) int {
	_, after, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)))), "VmHWM:")
	return must(strconv.Atoi(strings.Fields(after)[0])) * 1024 / 1e6
}

// cpu is time used by each tier.
type cpu struct{ nodes, sql, redis time.Duration }

func (in *installation) cpu() cpu {
	used := cpu{sql: cpuTime(in.sql.Process.Pid), redis: cpuTime(in.redis.Process.Pid)}
	for _, n := range in.nodes {
		used.nodes += cpuTime(n.Pid)
	}
	return used
}

func (c cpu) perRun(before cpu, runs int) string {
	each := func(now, then time.Duration) int64 { return (now - then).Microseconds() / int64(max(runs, 1)) }
	return fmt.Sprintf("CPU a run: nodes %d µs, MariaDB %d µs, Redis %d µs", each(c.nodes, before.nodes), each(c.sql, before.sql), each(c.redis, before.redis))
}
