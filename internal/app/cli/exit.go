package cli

import "errors"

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
