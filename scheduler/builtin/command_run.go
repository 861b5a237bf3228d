package builtin

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os/exec"
	"runtime"
	"time"

	"github.com/belfry/belfry/scheduler/internal/process"
	"github.com/belfry/belfry/scheduler/job"
)

// starting limits how many commands are being started at once. A start keeps one of Go's processors
// to itself, so a burst of them would otherwise leave none for the node's own work.
var starting = make(chan struct{}, max(runtime.GOMAXPROCS(0)/2, 1))

// linger is how long what a command left in the background may go on writing to its log.
const linger = 2 * time.Second

// survivorCheck is how often a command that was asked to stop is looked at, once its output has ended.
const survivorCheck = 200 * time.Millisecond

// launch is how to run a command once.
type launch struct {
	argv   []string
	dir    string
	env    []string
	stdin  string
	output io.Writer
	grace  time.Duration // Between being asked to stop and being killed.
}

// run runs the command, and passes on all that it printed. As under cron, what it started lives on
// after a clean exit, and run reports whether anything does. Any other ending kills all of it.
func (l launch) run(ctx context.Context) (leftRunning bool, err error) {
	link := process.LinkOf(ctx)
	held, endGrace := context.WithCancel(context.WithoutCancel(ctx))
	defer endGrace()
	link.SetGrace(l.grace, endGrace)
	tree, output, err := l.start(ctx)
	if err != nil {
		return false, err
	}
	defer tree.release()
	var exitErr error
	exited := make(chan struct{})
	go func() {
		exitErr = tree.wait()
		link.SetExitCode(tree.exitCode())
		close(exited)
	}()

	awaitAll(ctx, exited)
	lingering, cancel := context.WithTimeout(ctx, linger)
	defer cancel()
	awaitAll(lingering, output.ended)
	if ctx.Err() == nil && exitErr == nil {
		leftRunning = output.drain() || tree.hasSurvivors()
		if ctx.Err() == nil {
			tree.spare()
			return leftRunning, nil
		}
	}

	stopped := context.Cause(ctx)
	if stopped != nil && !errors.Is(stopped, job.ErrLeaseLost) { // There is no grace when another node is about to run it.
		tree.askToStop()
		grace, cancel := context.WithTimeout(held, l.grace)
		defer cancel()
		awaitAll(grace, exited, output.ended)
		awaitSurvivors(grace, tree)
	}
	tree.kill()
	<-exited
	output.drain()
	return false, cmp.Or(stopped, exitErr)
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
	pipes, err := openPipes(l.stdin, l.output)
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

// awaitSurvivors gives the grace to a program whose output goes to a file. The shell that started it
// dies of SIGTERM at once, and the pipe closes with that.
func awaitSurvivors(ctx context.Context, tree *processTree) {
	for ctx.Err() == nil && tree.hasSurvivors() {
		select {
		case <-ctx.Done():
		case <-time.After(survivorCheck):
		}
	}
}

func awaitAll(ctx context.Context, events ...<-chan struct{}) {
	for _, event := range events {
		select {
		case <-event:
		case <-ctx.Done():
		}
	}
}
