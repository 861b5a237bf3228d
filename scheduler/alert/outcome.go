package alert

import (
	"cmp"
	"time"
)

const (
	longestBackoff = time.Minute
	// A receiver may be acting on each copy of a message that it does not confirm. So the waits between
	// those grow eightfold, and after so many copies no more is sent.
	mostDoubts = 6
)

// outcome is how sending a message went.
type outcome struct {
	arrived bool
	inDoubt bool   // The receiver was given all of it, and said neither yes nor no.
	failure string // It has no credential. A message that arrived has one if some recipients were refused.

	deferred      []string // The recipients whom the mail server refused only for the time being.
	finalRefusals string   // A failure that names just those whom it refused for good, if there are any.
}

func (row *channelRow) note(o outcome, now int64) {
	if o.arrived {
		row.Failures, row.DeliveredAt = 0, now
		row.keepFinalRefusals(o.finalRefusals)
	} else {
		row.Failures++
	}
	row.noteFailure(o.failure, now)
}

func (row *channelRow) noteFailure(failure string, now int64) {
	row.LastError = failure
	if failure == "" {
		row.FailingSince = 0
	} else {
		row.FailingSince = cmp.Or(row.FailingSince, now)
	}
}

// planNext sets when the channel sends again, after a message with its alerts up to a number. It
// gives the number up to which alerts are given up, or else 0.
func (row *channelRow) planNext(o outcome, through int64, gap time.Duration, now int64) (givenUp int64) {
	wait := min(gap<<min(max(row.Failures-1, 0), 16), longestBackoff)
	switch {
	case o.arrived:
		row.Doubts, row.Doubted = 0, 0
	case o.inDoubt && row.Doubts+1 >= mostDoubts:
		givenUp, row.Doubts, row.Doubted = row.Doubted, 0, 0
	case o.inDoubt:
		wait = gap << (3 * row.Doubts)
		if row.Queued > through { // Some alerts have not been tried at all.
			wait = min(wait, longestBackoff)
		}
		row.Doubts, row.Doubted = row.Doubts+1, cmp.Or(row.Doubted, through)
	}
	row.NextAttemptAt = now + wait.Milliseconds()
	return givenUp
}

// retryNow ends the wait after a failure.
func (row *channelRow) retryNow() {
	if row.LastError != "" {
		row.Failures, row.NextAttemptAt, row.Doubts, row.Doubted = 0, 0, 0, 0
	}
}
