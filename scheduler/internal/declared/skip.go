package declared

// Skip is the error by which a handler says that it had nothing to do.
type Skip struct{ Reason string }

func (s *Skip) Error() string { return "skipped: " + s.Reason }

// OnlySkip returns the Skip that an error wraps, unless the error holds anything else. A failure that
// was joined to a Skip must not go unnoticed.
func OnlySkip(err error) *Skip {
	switch wrapper := err.(type) { //nolint:errorlint // This is the walk that errors.As does, with a stricter rule for joins.
	case *Skip:
		return wrapper
	case interface{ Unwrap() error }:
		return OnlySkip(wrapper.Unwrap())
	case interface{ Unwrap() []error }:
		var skip *Skip
		for _, joined := range wrapper.Unwrap() {
			skip = OnlySkip(joined)
			if skip == nil {
				return nil
			}
		}
		return skip
	}
	return nil
}
