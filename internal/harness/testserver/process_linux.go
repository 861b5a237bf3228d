package testserver

import (
	"os"
	"os/exec"
	"syscall"
)

func dieWithParent(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
}

// holdForks keeps a child from starting meanwhile. Until its exec it has a copy of every socket,
// and so keeps a port that was just closed.
func holdForks() (release func()) {
	// Go's first use of a process starts a trial child outside the lock, so get that over with.
	if self, err := os.FindProcess(os.Getpid()); err == nil {
		_ = self.Release()
	}
	syscall.ForkLock.RLock()
	return syscall.ForkLock.RUnlock
}
