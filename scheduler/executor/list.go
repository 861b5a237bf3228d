package executor

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry/scheduler/internal/store"
)

// Executor is one process that has registered, and has not said that it stops.
type Executor struct {
	App, Address string
	Live         bool // Its registration has not lapsed.
	Running      int
	// Handlers are those that it has accepted runs of. It may have more: an executor never lists them.
	Handlers             []string
	RegisteredAt, SeenAt time.Time
}

// Executors lists the live executors and those that were lost in the last quarter of an hour, by app and address.
func (s *Service) Executors(ctx context.Context) ([]Executor, error) {
	session := s.store.Session(ctx)
	rows, err := session.Executors()
	rows = slices.DeleteFunc(rows, func(row store.Executor) bool { return s.now()-row.SeenAt > listedFor.Milliseconds() })
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	loads, err := session.CountOpenExecutorRuns(addressesOf(rows))
	executors := make([]Executor, len(rows))
	for i, row := range rows {
		executors[i] = Executor{
			App: row.App, Address: row.Address, Live: s.isLive(row), Running: loads[row.Address], Handlers: handlersOf(row),
			RegisteredAt: time.UnixMilli(row.RegisteredAt).UTC(), SeenAt: time.UnixMilli(row.SeenAt).UTC(),
		}
	}
	return executors, err
}

func addressesOf(executors []store.Executor) []string {
	addresses := make([]string, len(executors))
	for i, e := range executors {
		addresses[i] = e.Address
	}
	return addresses
}

func handlersOf(e store.Executor) []string {
	return strings.FieldsFunc(e.Handlers, func(r rune) bool { return r == '\n' })
}

// handlersLimit bounds the bytes that an executor's list of handlers takes.
const handlersLimit = 16 << 10

// noteHandler remembers that an executor has a handler. If two nodes write at once, the next run mends the list.
func (s *Service) noteHandler(ctx context.Context, e store.Executor, handler string) {
	known := handlersOf(e)
	if slices.Contains(known, handler) || len(e.Handlers) > handlersLimit {
		return
	}
	e.Handlers = strings.Join(slices.Sorted(slices.Values(append(known, handler))), "\n")
	s.report(ctx, "noting an executor's handler", s.query(ctx, func(session *store.Session) error { return session.SaveExecutorHandlers(e) }))
}
