package testserver

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"runtime"
	"sync"
)

// Process is a child that, on Linux, cannot outlive this process.
type Process struct {
	*os.Process
	exited chan struct{}
	err    error
}

// Spawn starts a command.
func Spawn(cmd *exec.Cmd) (*Process, error) {
	dieWithParent(cmd)
	p := &Process{exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		// The "parent" whose death kills the child is the thread that started it.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		p.Process = cmd.Process
		started <- err
		if err == nil {
			p.err = cmd.Wait()
			close(p.exited)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

// Exited is closed when the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Wait waits for the process to end, and gives what exec.Cmd.Wait gave.
func (p *Process) Wait() error {
	<-p.exited
	return p.err
}

// End sends a signal and waits for the process to end. It is harmless on one that has ended.
func (p *Process) End(signal os.Signal) {
	_ = p.Signal(signal)
	<-p.exited
}

// given are the addresses handed out, whose servers may not be listening just now.
var given sync.Map

// FreeAddress finds an unused loopback port. It lies below the range that outgoing connections
// draw from, so it stays free while its server restarts.
func FreeAddress() (string, error) {
	defer holdForks()()
	for range 100 {
		address := fmt.Sprintf("127.0.0.1:%d", 11000+rand.IntN(21000))
		if _, taken := given.LoadOrStore(address, true); taken {
			continue
		}
		if listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", address); err == nil {
			return address, listener.Close()
		}
	}
	return "", errors.New("no free port on the loopback interface")
}
