package builtin

import (
	"context"
	"os/exec"
	"unsafe"

	"golang.org/x/sys/windows"
)

// processTree is a command and all that it has started: a job object. Windows ends the object's
// processes when its last handle closes, as it does when the node dies.
type processTree struct {
	cmd    *exec.Cmd
	object windows.Handle
}

func startTree(ctx context.Context, argv []string, configure func(*exec.Cmd)) (*processTree, error) {
	object, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	tree := &processTree{cmd: exec.CommandContext(ctx, argv[0], argv[1:]...), object: object}
	configure(tree.cmd)
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(object, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		err = tree.cmd.Start()
	}
	if err != nil {
		tree.release()
		return nil, err
	}
	// This fails if the command has exited already, which Wait then reports.
	_ = tree.cmd.Process.WithHandle(func(process uintptr) { _ = windows.AssignProcessToJobObject(object, windows.Handle(process)) })
	return tree, nil
}

// wait returns when the command itself has exited.
func (t *processTree) wait() error { return t.cmd.Wait() }

// askToStop kills, since Windows has no signal that asks.
func (t *processTree) askToStop() { t.kill() }

func (t *processTree) kill() {
	_ = windows.TerminateJobObject(t.object, 1)
	_ = t.cmd.Process.Kill() // It may have failed to join the object.
}

func (t *processTree) release() { _ = windows.CloseHandle(t.object) }
