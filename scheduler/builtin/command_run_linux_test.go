package builtin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/pprof"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler/internal/process"
	"github.com/belfry/belfry/scheduler/job"
)

type writerFunc func([]byte)

func (f writerFunc) Write(output []byte) (int, error) {
	f(output)
	return len(output), nil
}

func script(text string, output writerFunc) launch {
	return launch{argv: []string{"sh", "-c", text}, output: output, grace: time.Millisecond}
}

// watchdogsOf returns the children of a process that run the watchdog's script.
func watchdogsOf(parent int) (watchdogs []int) {
	for _, pid := range processIDs() {
		dir := "/proc/" + strconv.Itoa(pid)
		arguments, _ := os.ReadFile(dir + "/cmdline")
		status, _ := os.ReadFile(dir + "/status")
		if bytes.Contains(arguments, []byte(watchdogScript)) && bytes.Contains(status, fmt.Appendf(nil, "PPid:\t%d\n", parent)) {
			watchdogs = append(watchdogs, pid)
		}
	}
	return watchdogs
}

func TestManyCommandsShareOneWatchdogAndHoldNoThreads(t *testing.T) {
	const commands = 200
	threads := pprof.Lookup("threadcreate")
	threadsBefore := threads.Count()
	ctx, cancel := context.WithCancelCause(t.Context())
	var started atomic.Int32
	var runs sync.WaitGroup
	for range commands {
		runs.Go(func() {
			_, err := script("echo; exec sleep 300", func([]byte) { started.Add(1) }).run(ctx)
			if !errors.Is(err, job.ErrCancelled) {
				t.Error(err)
			}
		})
	}
	testserver.Eventually(t, "all have started", func() bool { return started.Load() == commands })
	if watchdogs, added := len(watchdogsOf(os.Getpid())), threads.Count()-threadsBefore; watchdogs != 1 || added >= commands {
		t.Errorf("%d commands have %d watchdogs and %d threads", commands, watchdogs, added)
	}
	cancel(job.ErrCancelled)
	runs.Wait()
	if len(nodeWatchdog.watched) > 0 {
		t.Errorf("%d commands are still watched", len(nodeWatchdog.watched))
	}
}

func TestASlowLogGetsAllOfACommandsOutput(t *testing.T) {
	t.Parallel()
	received := 0
	_, err := script("head -c 20000 /dev/zero", func(output []byte) {
		if received == 0 {
			time.Sleep(2 * longestSilence)
		}
		received += len(output)
	}).run(t.Context())
	if err != nil || received != 20000 {
		t.Errorf("got %d bytes and %v", received, err)
	}
}

func TestALostLeaseEndsAGraceThatHasBegun(t *testing.T) {
	t.Parallel()
	var link process.Link
	ctx, cancel := context.WithCancelCause(process.WithLink(t.Context(), &link))
	defer cancel(nil)
	command := script(`trap 'echo stopping' TERM; echo ready; while :; do sleep 0.05; done`, func(output []byte) {
		cancel(job.ErrTimeout)
		if bytes.Contains(output, []byte("stopping")) {
			link.EndGrace()
		}
	})
	command.grace = time.Hour
	if _, err := command.run(ctx); !errors.Is(err, job.ErrTimeout) || *link.ExitCode() != 128+int(syscall.SIGKILL) {
		t.Errorf("got %v and the exit code %d", err, *link.ExitCode())
	}
}

func TestAKilledWatchdogIsReplaced(t *testing.T) {
	if os.Getenv("PLAY_THE_NODE") != "" {
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin)
			nodeWatchdog.mu.Lock() // The new watchdog has been told everything once this is free.
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		}()
		t.Fatal(script("echo $$; exec sleep 300", func(output []byte) { _, _ = os.Stdout.Write(output) }).run(t.Context()))
	}
	t.Parallel()
	node := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	node.Env = append(os.Environ(), "PLAY_THE_NODE=1")
	output, err := node.StdoutPipe()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(err)
	input, err := node.StdinPipe()
	must(err)
	must(node.Start())
	var command string
	_, err = fmt.Fscan(output, &command)
	must(err)
	first := watchdogsOf(node.Process.Pid)[0]
	must(syscall.Kill(first, syscall.SIGKILL))
	testserver.Eventually(t, "there is another watchdog", func() bool {
		watchdogs := watchdogsOf(node.Process.Pid)
		return len(watchdogs) == 1 && watchdogs[0] != first
	})
	must(input.Close())
	_ = node.Wait()
	testserver.Eventually(t, "the command has ended", func() bool {
		stat, err := os.ReadFile(filepath.Join("/proc", command, "stat"))
		return err != nil || strings.Contains(string(stat), ") Z ")
	})
}
