package builtin

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"
)

const (
	readSize = 4 << 10
	// What a command leaves running can keep its pipe open for ever. So at the end the pipe is read
	// only until it has had nothing to give for longestSilence in all, or has given more than it
	// could have held.
	longestSilence = time.Second
	pipeCapacity   = 1 << 20
	silenceCheck   = 50 * time.Millisecond
)

// commandPipes are a command's standard streams. Output and error share a pipe, since nothing else
// keeps their order. The pipes of os/exec would not do: it closes them at a set time after the
// exit, and so loses output while the log is making its writers wait.
type commandPipes struct {
	stdin, stdout *os.File // The command's ends. There is no stdin if there is no input.
	input, output *os.File // The node's ends.

	ended   chan struct{} // Closed once no more output will be passed on.
	logging atomic.Bool   // The reader is passing output on, as opposed to waiting for more.
	read    atomic.Int64

	mu  sync.Mutex
	log io.Writer // It is nil once the attempt wants no more.
}

func openPipes(input string, log io.Writer) (p *commandPipes, err error) {
	p = &commandPipes{ended: make(chan struct{}), log: log}
	if p.output, p.stdout, err = os.Pipe(); err != nil {
		return nil, err
	}
	if input != "" {
		if p.stdin, p.input, err = os.Pipe(); err != nil {
			closeAll(p.output, p.stdout)
			return nil, err
		}
		go func() {
			_, _ = p.input.WriteString(input) // A command need not read its input.
			_ = p.input.Close()
		}()
	}
	go p.readOutput()
	return p, nil
}

func (p *commandPipes) readOutput() {
	defer close(p.ended)
	defer p.output.Close()
	buffer := make([]byte, readSize)
	for {
		count, err := p.output.Read(buffer)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			discardElsewhere(p.output)
		}
		if err != nil {
			return
		}
		p.passOn(buffer[:count])
	}
}

func (p *commandPipes) passOn(output []byte) {
	p.read.Add(int64(len(output)))
	p.logging.Store(true)
	defer p.logging.Store(false)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.log != nil {
		_, _ = p.log.Write(output) // The log accounts for what it cannot keep.
	}
}

func (p *commandPipes) connect(cmd *exec.Cmd) {
	cmd.Stdout, cmd.Stderr = p.stdout, p.stdout
	if p.stdin != nil {
		cmd.Stdin = p.stdin
	}
}

func (p *commandPipes) closeCommandEnds() { closeAll(p.stdin, p.stdout) }

// drain passes on what is still in the pipe, however slowly the log takes it, and reports whether
// some process still holds the pipe open. What that prints later is discarded: closing the pipe would kill it.
func (p *commandPipes) drain() (heldOpen bool) {
	defer closeAll(p.input)
	if p.awaitEnd() {
		return false
	}
	p.mu.Lock()
	p.log = nil
	p.mu.Unlock()
	// A pipe on Windows takes no deadline, so there the reader itself goes on discarding.
	if p.output.SetReadDeadline(time.Now()) == nil {
		<-p.ended
	}
	return true
}

func (p *commandPipes) awaitEnd() (ended bool) {
	check := time.NewTicker(silenceCheck)
	defer check.Stop()
	most := p.read.Load() + pipeCapacity
	for silence := time.Duration(0); silence < longestSilence && p.read.Load() <= most; {
		select {
		case <-p.ended:
			return true
		case <-check.C:
		}
		if !p.logging.Load() {
			silence += silenceCheck
		}
	}
	return false
}

// closeAll takes files that are nil or closed already, for which Close only returns an error.
func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
