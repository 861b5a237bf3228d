package cli

import (
	"errors"

	"github.com/alecthomas/kong"

	"github.com/belfry/belfry/internal/app/remote"
)

// The exit statuses besides 0 for success and 1 for the command's own failure.
const (
	exitUsage       = 2
	exitDiffers     = 2 // "apply --check" found a difference.
	exitFailed      = 3
	exitDidNotRun   = 4
	exitCancelled   = 5
	exitInterrupted = 130
)

// exitError is a failure whose exit status is not 1.
type exitError struct {
	status int
	error
}

func exitStatusOf(err error) int {
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit.status
	}
	return 1
}

// statusOfUsageError keeps a mistake in apply's arguments from passing for a difference.
func statusOfUsageError(err error) int {
	if usage, ok := errors.AsType[*kong.ParseError](err); ok && usage.Context != nil {
		if command := usage.Context.Selected(); command != nil && command.Name == "apply" {
			return 1
		}
	}
	return exitUsage
}

// exitFor is the failure of a command that followed something to an outcome other than success.
func exitFor(status, words string) error {
	code := exitFailed
	switch status {
	case remote.Skipped, remote.Missed:
		code = exitDidNotRun
	case remote.Cancelled:
		code = exitCancelled
	}
	return exitError{code, errors.New(words)}
}
