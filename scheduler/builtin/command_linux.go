package builtin

import (
	"os"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

// awaitExit waits for a child to exit without tying up a thread, as exec.Cmd.Wait would for every
// running command. On a kernel before 5.10 it returns at once, and leaves the waiting to Wait.
func awaitExit(pid int) {
	descriptor, err := unix.PidfdOpen(pid, unix.PIDFD_NONBLOCK)
	if err != nil {
		return
	}
	process := os.NewFile(uintptr(descriptor), "pidfd")
	defer process.Close()
	poller, err := process.SyscallConn()
	if err != nil {
		return
	}
	_ = poller.Read(func(uintptr) (exited bool) {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(descriptor), Events: unix.POLLIN}}, 0)
		return ready > 0 || err != nil
	})
}

var (
	// sweeping is held while /proc is read. Sessions that end meanwhile share the next reading.
	sweeping sync.Mutex
	// doomedSessions has the sessions that wait for that reading as its keys.
	doomedSessions sync.Map
)

// killSession kills every process group of a session.
func killSession(session int) {
	doomedSessions.Store(session, true)
	sweeping.Lock()
	defer sweeping.Unlock()
	if _, waiting := doomedSessions.Load(session); !waiting {
		return
	}
	doomed := map[int]bool{}
	for key := range doomedSessions.Range {
		doomed[key.(int)] = true
		doomedSessions.Delete(key)
	}
	for _, pid := range processIDs() {
		session, err := unix.Getsid(pid)
		if err != nil || !doomed[session] {
			continue
		}
		// Killing the group also gets a child that was forked after /proc was listed.
		if group, err := unix.Getpgid(pid); err == nil && group > 1 {
			_ = unix.Kill(-group, unix.SIGKILL)
		}
	}
}

// processIDs lists the machine's processes, or none where /proc is not mounted.
func processIDs() []int {
	proc, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer proc.Close()
	names, _ := proc.Readdirnames(0) // What was listed before an error is still of use.
	var pids []int
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}
