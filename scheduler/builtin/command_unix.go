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

// These signals fail if there is nothing left to stop, which is as good.

func (t *processTree) askToStop() { _ = syscall.Kill(-t.leader, syscall.SIGTERM) }

func (t *processTree) kill() {
	_ = syscall.Kill(-t.leader, syscall.SIGKILL)
	killSession(t.leader)
}

// release stops watching the tree. Whatever is left of it then outlives the node.
func (t *processTree) release() { nodeWatchdog.forget(t.leader) }
