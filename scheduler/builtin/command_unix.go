//go:build unix

package builtin

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// The command tells the watchdog its own id before it starts, so it is never unwatched.
const launchScript = `echo "watch $$" >&3 && exec "$@" 3>&-`

// processTree is a command and all that it has started: a session whose leader is the command.
type processTree struct {
	cmd    *exec.Cmd
	leader int
}

func startTree(ctx context.Context, argv []string, configure func(*exec.Cmd)) (*processTree, error) {
	lifeline, err := nodeWatchdog.open()
	if err != nil {
		return nil, fmt.Errorf("start the watchdog of commands: %w", err)
	}
	cmd := exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", launchScript, "belfry"}, argv...)...)
	cmd.ExtraFiles = []*os.File{lifeline}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	configure(cmd)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	nodeWatchdog.watch(cmd.Process.Pid)
	return &processTree{cmd: cmd, leader: cmd.Process.Pid}, nil
}

// wait returns when the command itself has exited.
func (t *processTree) wait() error {
	awaitExit(t.leader)
	return t.cmd.Wait()
}

// exitCode comes after wait. For a command that a signal killed it is 128 and the signal's number, as in a shell.
func (t *processTree) exitCode() int {
	if state := t.cmd.ProcessState; state != nil {
		if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
			return 128 + int(status.Signal())
		}
	}
	return t.cmd.ProcessState.ExitCode()
}

// hasSurvivors comes after wait.
func (t *processTree) hasSurvivors() bool { return len(groupsOf(t.leader)) > 0 }

// These signals fail if there is nothing left to stop, which is as good.

func (t *processTree) askToStop() { t.signal(syscall.SIGTERM) }

func (t *processTree) kill() { t.signal(syscall.SIGKILL) }

// signal goes to whole groups, and so also gets a child that was forked after they were listed.
func (t *processTree) signal(signal syscall.Signal) {
	_ = syscall.Kill(-t.leader, signal)
	for _, group := range groupsOf(t.leader) {
		if group != t.leader {
			_ = syscall.Kill(-group, signal)
		}
	}
}

// spare has nothing to do, since release kills nothing.
func (t *processTree) spare() {}

// release stops watching the tree. Whatever is left of it then outlives the node.
func (t *processTree) release() { nodeWatchdog.forget(t.leader) }

// discardElsewhere gives a pipe a reader that outlives the node, and ends when the last writer does.
func discardElsewhere(pipe *os.File) {
	reader := exec.CommandContext(context.Background(), "/bin/sh", "-c", "exec cat")
	reader.Stdin, reader.Env, reader.Dir = pipe, []string{"PATH=" + os.Getenv("PATH") + ":/bin:/usr/bin"}, "/"
	reader.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if reader.Start() != nil {
		return // The pipe is then closed, and its writers find that out.
	}
	go func() {
		awaitExit(reader.Process.Pid)
		_ = reader.Wait()
	}()
}
