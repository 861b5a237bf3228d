package job

import "github.com/belfry/belfry/scheduler/internal/declared"

// Skip is for a handler to return when it had nothing to do, such as when no file has arrived. The
// execution ends as SKIPPED with the reason. That is neither success nor failure: it is not retried,
// raises no alert, and does not end the job's trouble.
//
// The mark survives wrapping with %w. Joined with a real error, it counts as that error.
func Skip(reason string) error { return &declared.Skip{Reason: reason} }
