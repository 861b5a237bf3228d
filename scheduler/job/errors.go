package job

import (
	"errors"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
)

// The reasons why a handler's context ends, as context.Cause gives them.
var (
	// ErrTimeout means that the attempt outlasted the job's timeout. It can be retried.
	ErrTimeout = errors.New("the attempt timed out")
	// ErrCancelled means that someone cancelled the execution, or deleted its job.
	ErrCancelled = errors.New("the execution was cancelled")
	// ErrShutdown means that the node is stopping, and hands the execution over to another.
	ErrShutdown = errors.New("the node is shutting down")
	// ErrLeaseLost means that the node is cut off from the cluster. Another node may be about to
	// run the same execution, so stop at once.
	ErrLeaseLost = errors.New("the node lost its lease")
)

// ErrPermanent matches, with [errors.Is], every error that [Permanent] has marked.
var ErrPermanent = errors.New("permanent failure")

// Permanent marks an error that trying again cannot mend: the execution fails without using its
// remaining retries. The mark survives wrapping with %w. Permanent(nil) is nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanent{err}
}

type permanent struct{ error }

func (p permanent) Unwrap() error { return p.error }

func (permanent) Is(target error) bool { return target == ErrPermanent }

// InvalidParam is an error for a Validate method or a [Check] to return, which the form shows under
// the param with that JSON name. Word the message to follow the name: "must be after the start".
// Use [errors.Join] to blame several.
func InvalidParam(name, message string) error {
	return problem.Fields{{Name: name, Message: phrase.Verbatim(message)}}.Err()
}
