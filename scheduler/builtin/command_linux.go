package builtin

import (
	"bytes"
	"os"
	"slices"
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

// sessionQuery is a question to the next reading of /proc, and then its answer.
type sessionQuery struct {
	session int
	groups  []int
}

var (
	// sweeping is held while /proc is read. Sessions that are asked about meanwhile share the next reading.
	sweeping sync.Mutex
	// sessionQueries has the queries that wait for that reading as its keys.
	sessionQueries sync.Map
)

// groupsOf lists the process groups in which a session has a live process.
func groupsOf(session int) []int {
	own := &sessionQuery{session: session}
	sessionQueries.Store(own, true)
	sweeping.Lock()
	defer sweeping.Unlock()
	if _, waiting := sessionQueries.Load(own); waiting {
		answerSessionQueries()
	}
	return own.groups
}

func answerSessionQueries() {
	queries := map[int]*sessionQuery{}
	for key := range sessionQueries.Range {
		query := key.(*sessionQuery)
		queries[query.session] = query
		sessionQueries.Delete(key)
	}
	for _, pid := range processIDs() {
		session, err := unix.Getsid(pid)
		query := queries[session]
		if err != nil || query == nil {
			continue
		}
		if group, err := unix.Getpgid(pid); err == nil && group > 1 && !slices.Contains(query.groups, group) && !hasExited(pid) {
			query.groups = append(query.groups, group)
		}
	}
}

// hasExited is true of a zombie too, which stays listed for ever in a container whose first process reaps none.
func hasExited(pid int) bool {
	status, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/status")
	return err != nil || bytes.Contains(status, []byte("\nState:\tZ")) && bytes.Contains(status, []byte("\nThreads:\t1\n"))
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
