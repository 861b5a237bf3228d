package tail

import (
	"context"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/app/remote"
)

// lateLinesWait is how long a node is given to store the rest of a log, after its execution has ended.
const lateLinesWait = 10 * time.Second

// log is how far the log of an execution or a part has been printed.
type log struct {
	Source
	cursor       string
	whole        bool
	attemptNoted int
	// A wait is remarked on when it is seen a second time, since most are over at once.
	waitSeen, waitNoted string
	incompleteSince     time.Time
}

func (t *Tail) logOf(source Source) *log {
	if t.logs[source.ExecutionID] == nil {
		t.logs[source.ExecutionID] = &log{Source: source}
	}
	return t.logs[source.ExecutionID]
}

func (t *Tail) printLines(ctx context.Context, l *log, attempts []remote.Attempt) error {
	for {
		query := url.Values{"limit": {remote.LargestPage}}
		if l.cursor != "" {
			query.Set("cursor", l.cursor)
		}
		var page remote.Page[Line]
		if err := t.client.Get(ctx, "/executions/"+l.ExecutionID+"/logs", query, &page); err != nil {
			return err
		}
		for _, line := range page.Items {
			t.noteAttemptsBefore(line.Attempt, l, attempts)
			if err := t.printer.line(l.Source, line); err != nil {
				return err
			}
		}
		l.cursor = page.Tail
		if page.Next == "" {
			t.noteAttemptsBefore(math.MaxInt, l, attempts)
			return nil
		}
	}
}

// noteAttemptsBefore says why a log starts over.
func (t *Tail) noteAttemptsBefore(number int, l *log, attempts []remote.Attempt) {
	for _, attempt := range attempts {
		if attempt.Number <= l.attemptNoted || attempt.Number >= number {
			continue
		}
		cause, _, _ := strings.Cut(attempt.Error, "\n")
		switch attempt.Status {
		case remote.Retry:
			t.printer.note(l.Source, fmt.Sprintf("attempt %d failed: %s", attempt.Number, cause))
		case remote.Lost:
			t.printer.note(l.Source, fmt.Sprintf("attempt %d was lost: %s", attempt.Number, strings.TrimPrefix(cause, "lost: ")))
		default:
			continue
		}
		l.attemptNoted = attempt.Number
	}
}

func (t *Tail) noteWait(l *log, execution remote.Execution) {
	wait := execution.WaitingFor
	if wait == nil {
		l.waitSeen, l.waitNoted = "", ""
		return
	}
	if wait.Cause == l.waitSeen && wait.Cause != l.waitNoted {
		t.printer.note(l.Source, "waiting for "+wait.Text)
		l.waitNoted = wait.Cause
	}
	l.waitSeen = wait.Cause
}

// awaitsLateLines does not wait for those of a lost attempt, whose node is most likely dead.
func (t *Tail) awaitsLateLines(l *log, attempts []remote.Attempt) bool {
	if !slices.ContainsFunc(attempts, func(a remote.Attempt) bool { return a.LogIncomplete && a.Status != remote.Lost }) {
		return false
	}
	if l.incompleteSince.IsZero() {
		l.incompleteSince = time.Now()
		t.printer.note(l.Source, "some of the log has not been stored yet")
	}
	return time.Since(l.incompleteSince) < lateLinesWait
}
