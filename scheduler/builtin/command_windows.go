package builtin

import (
	"context"
	"os"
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
	err = tree.setLimits(windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)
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

func (t *processTree) setLimits(flags uint32) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = flags
	_, err := windows.SetInformationJobObject(t.object, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return err
}

// wait returns when the command itself has exited.
func (t *processTree) wait() error { return t.cmd.Wait() }

// exitCode comes after wait.
func (t *processTree) exitCode() int { return t.cmd.ProcessState.ExitCode() }

// jobAccounting is JOBOBJECT_BASIC_ACCOUNTING_INFORMATION, which package windows lacks.
type jobAccounting struct {
	_               [4]int64  // Processor times.
	_               [2]uint32 // Page faults, and processes in all.
	activeProcesses uint32
	_               uint32 // Processes that a limit has ended.
}

// hasSurvivors comes after wait.
func (t *processTree) hasSurvivors() bool {
	var accounting jobAccounting
	err := windows.QueryInformationJobObject(t.object, windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(&accounting)), uint32(unsafe.Sizeof(accounting)), nil)
	return err == nil && accounting.activeProcesses > 0
}

// spare lets the processes outlive release. It cannot fail on an object whose limits were set before.
func (t *processTree) spare() { _ = t.setLimits(0) }

// askToStop kills, since Windows has no signal that asks.
func (t *processTree) askToStop() { t.kill() }

func (t *processTree) kill() {
	_ = windows.TerminateJobObject(t.object, 1)
	_ = t.cmd.Process.Kill() // It may have failed to join the object.
}

func (t *processTree) release() { _ = windows.CloseHandle(t.object) }

// discardElsewhere is never called, since a pipe here takes no deadline.
func discardElsewhere(*os.File) {}
