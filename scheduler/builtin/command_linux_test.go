package builtin_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/belfry/belfry/scheduler/builtin"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/jobtest"
)

func declare(t *testing.T, command builtin.Command) *job.Handler[any] {
	t.Helper()
	handlers, err := builtin.Commands(map[string]builtin.Command{"test": command})
	if err != nil {
		t.Fatal(err)
	}
	return handlers[0].(*job.Handler[any])
}

func shell(dir, script string) builtin.Command {
	return builtin.Command{Argv: []string{"sh", "-c", script}, Dir: dir}
}

func TestCommandGetsOnlyWhatItWasGiven(t *testing.T) {
	t.Setenv("BELFRY_SECRET_KEY", "hunter2")
	t.Setenv("DATABASE_URL", "hunter2")
	t.Setenv("WANTED", "yes")
	t.Setenv("PGPASSWORD", "hunter2!")
	dir := t.TempDir()
	got := jobtest.Run(t, declare(t, builtin.Command{
		Argv: []string{"sh", "-c", `cat; pwd; env; printf %s "$0"`, "$HOME;*"}, Dir: dir, Stdin: "input\n",
		Env: map[string]string{"HOME": "/elsewhere"}, PassEnv: []string{"WANTED", "PGPASSWORD"},
	}), nil, jobtest.Item("华东"), jobtest.Shard(1, 3), jobtest.ExecutionID("77"), jobtest.Attempt(2), jobtest.ScheduledAt(time.Unix(0, 0)))
	log := strings.Join(got.Log, "\n")
	for _, want := range []string{
		"msg=input", "msg=" + dir, "msg=$HOME;*", "HOME=/elsewhere", "WANTED=yes", "PGPASSWORD=[secret]",
		"BELFRY_EXECUTION_ID=77", "BELFRY_ATTEMPT=2", "BELFRY_SCHEDULED_AT=1970-01-01T00:00:00Z",
		"BELFRY_ITEM=华东", "BELFRY_SHARD=1", "BELFRY_SHARDS=3", "BELFRY_IDEMPOTENCY_KEY=77-1",
	} {
		if !strings.Contains(log, want) {
			t.Errorf("the log lacks %s", want)
		}
	}
	if got.Err != nil || strings.Contains(log, "hunter2") {
		t.Errorf("got %+v", got)
	}
}

func TestCommandFailuresSayWhy(t *testing.T) {
	for want, command := range map[string]builtin.Command{
		"exit status 3: disk full":                        shell("", "echo 'disk full' >&2; exit 3"),
		"exit status 1: no table\n\nstarting\n  no table": shell("", "echo starting >&2; echo; echo '  no table'; printf '\\033[0m'; exit 1"),
		"exit status 2: 30\n\n11\n12\n":                   shell("", "seq 30; echo ::progress 1/2; exit 2"),
		"not found":                                       {Argv: []string{"belfry-no-such-program"}},
		"working directory":                               shell(filepath.Join(t.TempDir(), "gone"), "true"),
	} {
		if got := jobtest.Run(t, declare(t, command), nil); !strings.Contains(fmt.Sprint(got.Err), want) || got.Permanent {
			t.Errorf("got %v, want %s", got.Err, want)
		}
	}
}

func TestOutputKeepsItsOrderAndIsNoWarning(t *testing.T) {
	got := jobtest.Run(t, declare(t, shell("", `i=0; while [ $i -lt 300 ]; do echo $i; echo $((i+1)) >&2; i=$((i+2)); done`)), nil)
	var want []string
	for i := range 300 {
		want = append(want, fmt.Sprint("level=INFO msg=", i))
	}
	if !slices.Equal(got.Log, want) {
		t.Errorf("got %q", got.Log)
	}
}

func TestACommandReportsProgressInItsEncoding(t *testing.T) {
	for line, want := range map[string][2]int64{
		"::progress 3/10\n": {3, 10}, "::progress 40%\r\n": {40, 100}, "::progress 42.5%\n": {42, 100}, "::progress 1/9\r::progress 2/9\r": {2, 9},
	} {
		command := shell("", "printf %s '"+line+`'; printf '\315\352\263\311\n'`)
		command.Encoding = "GBK"
		if got := jobtest.Run(t, declare(t, command), nil); [2]int64{got.Done, got.Total} != want || !slices.Equal(got.Log, []string{"level=INFO msg=完成"}) {
			t.Errorf("got %+v", got)
		}
	}
}

func TestACommandsLastResultLineIsItsResult(t *testing.T) {
	t.Setenv("PASSED_ON", "not for others")
	command := shell("", `echo ::result draft; echo say ::result no; printf '::result orders.csv %s' "$PASSED_ON"`)
	command.PassEnv = []string{"PASSED_ON"}
	got := jobtest.Run(t, declare(t, command), nil)
	if got.Err != nil || !strings.HasPrefix(got.Text, "orders.csv ") || strings.Contains(got.Text, "others") || len(got.Log) != 1 {
		t.Errorf("got %+v", got)
	}

	tooLong := jobtest.Run(t, declare(t, shell("", `printf '::result %020000d\n' 1`)), nil)
	if !tooLong.Permanent || tooLong.Text != "" || !strings.Contains(fmt.Sprint(tooLong.Err), "must be under 16000 bytes") {
		t.Errorf("got %v, and a result of %d bytes", tooLong.Err, len(tooLong.Text))
	}
}

func TestWhatACleanExitLeavesLivesOn(t *testing.T) {
	const worker = `sh -c 'echo $$ >pid; until [ -e go ]; do sleep 0.05; done; head -c 200000 /dev/zero && : >wrote; exec sleep 300'`
	for name, line := range map[string]string{
		"nohup":           "nohup " + worker + " >/dev/null 2>&1 &",
		"its own group":   "timeout 300 " + worker + " >/dev/null 2>&1 &",
		"with the output": worker + " &",
		"a daemon":        "setsid " + worker + " &",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			got := jobtest.Run(t, declare(t, shell(dir, line+"\nuntil [ -s pid ]; do sleep 0.01; done")), nil)
			text, _ := os.ReadFile(filepath.Join(dir, "pid"))
			pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
			if err != nil || !running(strconv.Itoa(pid)) {
				t.Fatalf("the worker %q is gone: %+v", text, got)
			}
			defer func() { _ = syscall.Kill(pid, syscall.SIGKILL) }()
			if got.Err != nil || !strings.Contains(strings.Join(got.Log, ""), "left processes running") {
				t.Errorf("got %+v", got)
			}
			if err := os.WriteFile(filepath.Join(dir, "go"), nil, 0o600); err != nil {
				t.Fatal(err)
			}
			eventually(t, "the worker has printed more than a pipe holds", func() bool {
				_, err := os.Stat(filepath.Join(dir, "wrote"))
				return err == nil
			})
		})
	}
}

// family notes the ids of the command, a grandchild that ignores SIGTERM, and one in the process
// group that timeout makes.
const family = `
echo $$ >>pids
sh -c 'trap "" TERM; sleep 300 & echo $! >>pids; wait' &
timeout 300 sh -c 'echo $$ >>pids; exec sleep 300' &
`

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out waiting until " + what)
		}
	}
}

func running(pid string) bool {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

// endFamily waits for the family to be running, calls end, and waits for all of it to be gone.
func endFamily(t *testing.T, dir string, end func()) {
	t.Helper()
	var pids []string
	eventually(t, "the family has started", func() bool {
		text, _ := os.ReadFile(filepath.Join(dir, "pids"))
		pids = strings.Fields(string(text))
		return len(pids) == 3 && running(pids[0]) && running(pids[1]) && running(pids[2])
	})
	end()
	eventually(t, "the family has ended", func() bool { return !slices.ContainsFunc(pids, running) })
}

func TestEndOfTheAttemptEndsTheFamily(t *testing.T) {
	for _, c := range []struct {
		cause  error
		polite bool
	}{{job.ErrCancelled, true}, {job.ErrTimeout, true}, {job.ErrLeaseLost, false}, {nil, false}} {
		t.Run(fmt.Sprint(c.cause), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			handler := declare(t, shell(dir, "trap 'echo tidied; exit 0' TERM"+family+"until [ -e finish ]; do sleep 0.05; done; exit 1"))
			ctx, cancel := context.WithCancelCause(t.Context())
			defer cancel(nil)
			result := make(chan jobtest.Result, 1)
			go func() { result <- jobtest.Run(t, handler, nil, jobtest.Context(ctx)) }()
			endFamily(t, dir, func() {
				if c.cause != nil {
					cancel(c.cause)
				} else if err := os.WriteFile(filepath.Join(dir, "finish"), nil, 0o600); err != nil {
					t.Error(err)
				}
			})
			if got := <-result; got.Err == nil || c.cause != nil && !errors.Is(got.Err, c.cause) || slices.Contains(got.Log, "level=INFO msg=tidied") != c.polite {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestAProgramBehindAShellAndARedirectionGetsItsGrace(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	command := shell(dir, `sh -c 'trap "sleep 0.3; : >saved; exit" TERM; : >ready; while :; do sleep 0.05; done' >>log 2>&1; echo done`)
	command.KillGrace = time.Hour
	handler := declare(t, command)
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	result := make(chan jobtest.Result, 1)
	go func() { result <- jobtest.Run(t, handler, nil, jobtest.Context(ctx)) }()
	eventually(t, "the program is ready", func() bool {
		_, err := os.Stat(filepath.Join(dir, "ready"))
		return err == nil
	})
	cancel(job.ErrCancelled)
	got := <-result
	if _, err := os.Stat(filepath.Join(dir, "saved")); err != nil || !errors.Is(got.Err, job.ErrCancelled) {
		t.Errorf("got %v and %+v", err, got)
	}
}

func TestKilledNodeLeavesNoCommand(t *testing.T) {
	if dir := os.Getenv("FAMILY_DIR"); dir != "" { // This process plays the node.
		t.Fatal(jobtest.Run(t, declare(t, shell(dir, family+"wait")), nil))
	}
	t.Parallel()
	dir := t.TempDir()
	node := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	node.Env = append(os.Environ(), "FAMILY_DIR="+dir)
	if err := node.Start(); err != nil {
		t.Fatal(err)
	}
	endFamily(t, dir, func() {
		if err := node.Process.Kill(); err != nil {
			t.Error(err)
		}
		_ = node.Wait()
	})
}
