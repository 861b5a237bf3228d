package builtin

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os/exec"
	"runtime"
	"time"

	"github.com/belfry/belfry/scheduler/job"
)

// starting limits how many commands are being started at once. A start keeps one of Go's processors
// to itself, so a burst of them would otherwise leave none for the node's own work.
var starting = make(chan struct{}, max(runtime.GOMAXPROCS(0)/2, 1))

// launch is how to run a command once.
type launch struct {
	argv           []string
	dir            string
	env            []string
	stdin          string
	stdout, stderr io.Writer
	// grace is how long the command has between being asked to stop and being killed. It is also how
	// long what it left in the background may go on writing after it has exited.
	grace time.Duration
}

// run runs the command, passes on all that it printed, and leaves none of its processes running.
func (l launch) run(ctx context.Context) error {
	tree, output, err := l.start(ctx)
	if err != nil {
		return err
	}
	var exitErr error
	exited := make(chan struct{})
	go func() {
		exitErr = tree.wait()
		close(exited)
	}()

	var stopped error
	select {
	case <-exited:
		grace, cancel := context.WithTimeout(ctx, l.grace)
		defer cancel()
		awaitAll(grace, output.ended)
	case <-ctx.Done():
		stopped = context.Cause(ctx)
		if !errors.Is(stopped, job.ErrLeaseLost) { // There is no grace when another node is about to run it.
			tree.askToStop()
			grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), l.grace)
			defer cancel()
			awaitAll(grace, exited, output.ended)
		}
	}
	tree.kill()
	<-exited
	tree.release()
	output.drain()
	return cmp.Or(stopped, exitErr)
}

func (l launch) start(ctx context.Context) (*processTree, *commandPipes, error) {
	select {
	case starting <- struct{}{}:
		defer func() { <-starting }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return nil, nil, context.Cause(ctx)
	}
	pipes, err := openPipes(l.stdin, l.stdout, l.stderr)
	if err != nil {
		return nil, nil, err
	}
	tree, err := startTree(context.WithoutCancel(ctx), l.argv, func(cmd *exec.Cmd) {
		cmd.Dir, cmd.Env = l.dir, l.env
		pipes.connect(cmd)
	})
	pipes.closeCommandEnds()
	if err != nil {
		pipes.drain()
	}
	return tree, pipes, err
}

func awaitAll(ctx context.Context, events ...<-chan struct{}) {
	for _, event := range events {
		select {
		case <-event:
		case <-ctx.Done():
		}
	}
}
