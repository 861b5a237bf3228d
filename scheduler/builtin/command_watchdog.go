//go:build unix

package builtin

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// A node that gets SIGKILL cannot clean up, and Linux's parent-death signal reaches only children.
// So a node has one watchdog, which reads the ids of its commands from a pipe that only the node
// holds open. When the pipe closes, the watchdog kills each command's process group and, where /proc
// lists them, the other groups of its session: timeout(1) and shells with job control make their own.
//
// The shell has no sets, so there is a variable named watched_ID for each command.
const watchdogScript = `
trap '' HUP INT TERM
set -f
while read -r verb leader; do
	case $leader in '' | *[!0-9]*) continue ;; esac
	case $verb in
	watch) eval "watched_$leader=1" ;;
	forget) unset "watched_$leader" ;;
	esac
done
any=
for variable in $(set); do
	case $variable in watched_*)
		any=1 name=${variable%%=*}
		kill -s KILL -- "-${name#watched_}"
	esac
done
[ "$any" ] || exit 0
set +f
for stat in /proc/[0-9]*/stat; do
	read -r fields <"$stat" || continue
	set -- ${fields##*) }
	case $4 in '' | *[!0-9]*) continue ;; esac
	eval "[ \"\$watched_$4\" ]" && kill -s KILL -- "-$3"
done`

// restartPause keeps a watchdog that cannot run from being started flat out.
const restartPause = 100 * time.Millisecond

// nodeWatchdog starts with the first command, and lasts as long as the process.
var nodeWatchdog = watchdog{watched: map[int]bool{}}

type watchdog struct {
	mu sync.Mutex
	// The node keeps both ends, so that the pipe outlasts a watchdog that is killed.
	input, lifeline *os.File
	watched         map[int]bool
}

// open starts the watchdog if there is none yet, and returns the pipe that it reads.
func (w *watchdog) open() (lifeline *os.File, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.lifeline != nil {
		return w.lifeline, nil
	}
	input, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	process, err := startWatchdog(input)
	if err != nil {
		closeAll(input, lifeline)
		return nil, err
	}
	w.input, w.lifeline = input, lifeline
	go w.keepAlive(process)
	return lifeline, nil
}

func startWatchdog(input *os.File) (*exec.Cmd, error) {
	process := exec.CommandContext(context.Background(), "/bin/sh", "-c", watchdogScript)
	process.Stdin, process.Env, process.Dir = input, []string{}, "/"
	process.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Out of reach of a signal to the node's group.
	return process, process.Start()
}

// keepAlive replaces a watchdog that someone has killed, and tells the new one what is running.
func (w *watchdog) keepAlive(process *exec.Cmd) {
	for {
		_ = process.Wait() // This returns at once if the process could not be started.
		time.Sleep(restartPause)
		w.mu.Lock()
		var err error
		process, err = startWatchdog(w.input)
		if err == nil {
			for leader := range w.watched {
				w.tell("watch", leader)
			}
		}
		w.mu.Unlock()
	}
}

func (w *watchdog) watch(leader int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.watched[leader] = true
	w.tell("watch", leader) // The command has said so too, but perhaps to a watchdog that has died since.
}

func (w *watchdog) forget(leader int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.watched, leader)
	w.tell("forget", leader)
}

// tell cannot fail, as the node holds the pipe's other end. So short a write is never mixed with another.
func (w *watchdog) tell(verb string, leader int) { _, _ = fmt.Fprintln(w.lifeline, verb, leader) }
