//go:build unix && !linux

package builtin

// awaitExit leaves the waiting to exec.Cmd.Wait.
func awaitExit(int) {}

// killSession does nothing, since only Linux has a /proc that lists the processes of a session.
func killSession(int) {}
