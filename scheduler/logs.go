package scheduler

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/page"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/terminal"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/internal/cluster"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// LogLine is one line of an attempt's log. Each attempt numbers its lines from 1; numbers are
// missing only where a marker line says that the log was cut, or where LogIncomplete is true.
type LogLine struct {
	Attempt int
	Number  int64
	At      time.Time
	Level   slog.Level
	Text    string // It may have colour codes, which the package terminal reads.
}

// LogQuery picks lines of one attempt.
type LogQuery struct {
	ExecutionID   ID
	Attempt       int
	After, Before int64       // Line numbers, themselves left out; 0 is no bound.
	MinLevel      *slog.Level // Nil is every level.
	Contains      string      // In what a line shows, in any letter case.
	FromEnd       bool        // Take the last matching lines, not the first.
	Limit         int
}

// LogIncomplete reports whether an attempt has ended without all of its lines stored. They follow
// if its node can still store them.
func (s *Scheduler) LogIncomplete(ctx context.Context, id ID, attempt int) (bool, error) {
	if session := s.store.Session(ctx); !session.Authority().Reach.All() {
		if _, err := executionOrPart(session, id); err != nil {
			return false, err
		}
	}
	return s.store.Session(ctx).LogIncomplete(store.AttemptKey{ExecutionID: id, Attempt: attempt})
}

// Logs returns matching lines in their order. A reader has missed none if it sees the attempt ended,
// then that LogIncomplete is false, and then reads to the last line.
func (s *Scheduler) Logs(ctx context.Context, q LogQuery) ([]LogLine, error) {
	limit, err := pageSize(q.Limit)
	if err != nil {
		return nil, err
	}
	var wrong problem.Fields
	typed.Text(&wrong, "search", q.Contains, 2*NameLimit)
	if len(wrong) > 0 {
		return nil, wrong.Err()
	}
	session := s.store.Session(ctx)
	execution, err := executionOrPart(session, q.ExecutionID)
	if problem.Is(err, problem.NotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	filter, err := s.logFilter(ctx, execution)
	if err != nil {
		return nil, err
	}
	rows, err := filteredLines(session, filter, q.Contains, store.LogQuery{
		ExecutionID: q.ExecutionID, Attempt: q.Attempt, After: q.After, Before: q.Before,
		MinLevel: q.MinLevel, FromEnd: q.FromEnd, Limit: limit,
	})
	if q.FromEnd {
		slices.Reverse(rows)
	}
	return logLines(rows), err
}

// logFilter gives what the lines of an execution pass through on their way to the caller, or nil.
func (s *Scheduler) logFilter(ctx context.Context, row *store.Execution) (filter func(string) string, err error) {
	reader := s.readerFor(ctx)
	if reader.editors != nil {
		err = reader.learnGroups([]store.Execution{*row})
	}
	return reader.filterOf(row), err
}

// searchBatch is how many lines a search reads at a time. It compares them itself, since the two
// databases differ on letter case, and neither knows colour codes.
const searchBatch = 2000

// filteredLines reads lines through a filter, which may be nil. A line matches a search only by what
// the filter leaves of it, or else searching would tell what was hidden.
func filteredLines(session *store.Session, filter func(string) string, words string, q store.LogQuery) (found []store.LogLine, err error) {
	search, wanted := terminal.NewSearch(words), q.Limit
	if words != "" {
		q.Limit = searchBatch
	}
	for {
		rows, err := session.Logs(q)
		for _, row := range rows {
			if filter != nil {
				row.Text = terminal.Filter(row.Text, filter)
			}
			if search.Matches(row.Text) {
				found = append(found, row)
			}
			if len(found) == wanted {
				return found, nil
			}
		}
		switch {
		case err != nil || len(rows) < q.Limit:
			return found, err
		case q.FromEnd:
			q.Before = rows[len(rows)-1].Number
		default:
			q.After = rows[len(rows)-1].Number
		}
	}
}

func logLines(rows []store.LogLine) []LogLine {
	lines := make([]LogLine, len(rows))
	for i, row := range rows {
		lines[i] = LogLine{Attempt: row.Attempt, Number: row.Number, At: instant(row.LoggedAt), Level: row.Level, Text: row.Text}
	}
	return lines
}

// logPosition has the number of the last line read of each attempt. One number would not do, since
// an attempt's late lines can arrive after those of the next.
type logPosition map[int]int64

// LogPage is a page of an execution's log.
type LogPage struct {
	page.Of[LogLine]
	Tail string // The cursor of the lines that follow, even if there are none yet.
}

// WholeLog returns a page of an execution's log, attempt after attempt.
func (s *Scheduler) WholeLog(ctx context.Context, id ID, limit int, cursor string) (LogPage, error) {
	var list LogPage
	limit, err := pageSize(limit)
	if err != nil {
		return list, err
	}
	after, err := decodeCursor[logPosition](cursor)
	if err != nil {
		return list, err
	}
	session := s.store.Session(ctx)
	execution, err := executionOrPart(session, id)
	if err != nil {
		return list, err
	}
	read := logPosition{}
	if after != nil {
		maps.Copy(read, *after)
	}
	filter, err := s.logFilter(ctx, execution)
	if err != nil {
		return list, err
	}
	var rows []store.LogLine
	for attempt := 1; attempt <= execution.Attempt && len(rows) <= limit; attempt++ {
		more, err := filteredLines(session, filter, "", store.LogQuery{ExecutionID: id, Attempt: attempt, After: read[attempt], Limit: limit + 1 - len(rows)})
		if err != nil {
			return list, err
		}
		rows = append(rows, more...)
	}
	list.Items = logLines(rows[:min(len(rows), limit)])
	for _, line := range list.Items {
		read[line.Attempt] = line.Number
	}
	list.Tail = encodeCursor(read)
	if len(rows) > limit {
		list.Next = list.Tail
	}
	return list, nil
}

// WatchLog calls wake, which must not block, when an execution on any node has new lines, progress
// or a new status. A call can be lost, so a reader also looks about once a second.
func (s *Scheduler) WatchLog(id ID, wake func()) (stop func()) {
	name := id.String()
	return s.stores.Notices.Subscribe(cluster.TopicLogs, func(ids string) {
		if ids == "" || strings.Contains(ids, name) {
			wake()
		}
	})
}
