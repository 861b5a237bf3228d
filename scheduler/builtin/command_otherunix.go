//go:build unix && !linux

package builtin

import "syscall"

// awaitExit leaves the waiting to exec.Cmd.Wait.
func awaitExit(int) {}

// groupsOf knows only the leader's own group, since only Linux has a /proc that lists the processes of a session.
func groupsOf(session int) []int {
	if syscall.Kill(-session, 0) != nil {
		return nil
	}
	return []int{session}
}
