package builtin

import (
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"
)

const (
	readSize = 4 << 10
	// A daemon that has detached itself can keep a pipe open for ever. So once a command's processes
	// are gone, its pipes are read only until they have had nothing to give for longestSilence in
	// all, or have given more than they could have held.
	longestSilence = time.Second
	pipeCapacity   = 1 << 20
	silenceCheck   = 50 * time.Millisecond
)

// commandPipes are a command's standard streams. The pipes of os/exec would not do: it closes them
// at a set time after the exit, and so loses output while the log is making its writers wait.
type commandPipes struct {
	stdin, stdout, stderr *os.File // The command's ends. There is no stdin if there is no input.
	nodeEnds              []*os.File

	ended   chan struct{} // Closed once all output has been passed on.
	logging atomic.Int32  // How many readers are passing output on, as opposed to waiting for more.
	read    atomic.Int64
}

func openPipes(input string, stdout, stderr io.Writer) (*commandPipes, error) {
	p := &commandPipes{ended: make(chan struct{})}
	var readers sync.WaitGroup
	var err error
	p.stdout, err = p.openOutput(&readers, stdout)
	if err == nil {
		p.stderr, err = p.openOutput(&readers, stderr)
	}
	if err == nil && input != "" {
		p.stdin, err = p.openInput(input)
	}
	go func() {
		readers.Wait()
		close(p.ended)
	}()
	if err != nil {
		p.closeCommandEnds()
		p.drain()
		return nil, err
	}
	return p, nil
}

func (p *commandPipes) openInput(input string) (*os.File, error) {
	commandEnd, nodeEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p.nodeEnds = append(p.nodeEnds, nodeEnd)
	go func() {
		_, _ = nodeEnd.WriteString(input) // A command need not read its input.
		_ = nodeEnd.Close()
	}()
	return commandEnd, nil
}

func (p *commandPipes) openOutput(readers *sync.WaitGroup, log io.Writer) (*os.File, error) {
	nodeEnd, commandEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p.nodeEnds = append(p.nodeEnds, nodeEnd)
	readers.Go(func() {
		output := make([]byte, readSize)
		for {
			count, err := nodeEnd.Read(output)
			if err != nil {
				return
			}
			p.read.Add(int64(count))
			p.logging.Add(1)
			_, _ = log.Write(output[:count]) // The log accounts for what it cannot keep.
			p.logging.Add(-1)
		}
	})
	return commandEnd, nil
}

func (p *commandPipes) connect(cmd *exec.Cmd) {
	cmd.Stdout, cmd.Stderr = p.stdout, p.stderr
	if p.stdin != nil {
		cmd.Stdin = p.stdin
	}
}

func (p *commandPipes) closeCommandEnds() { closeAll(p.stdin, p.stdout, p.stderr) }

// drain passes on what is still in the pipes, however slowly the log takes it, and closes them.
func (p *commandPipes) drain() {
	defer func() {
		closeAll(p.nodeEnds...)
		<-p.ended
	}()
	check := time.NewTicker(silenceCheck)
	defer check.Stop()
	most := p.read.Load() + 2*pipeCapacity
	for silence := time.Duration(0); silence < longestSilence && p.read.Load() <= most; {
		select {
		case <-p.ended:
			return
		case <-check.C:
		}
		if p.logging.Load() == 0 {
			silence += silenceCheck
		}
	}
}

// closeAll takes files that are nil or closed already, for which Close only returns an error.
func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
