package scheduler

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/base/page"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/params"
)

// Version is a job as one change left it. Its params hold no secret.
type Version struct {
	Number     int
	Action     Action
	Actor      string
	At         time.Time
	Note       string // The reason for a disable, or the fields that an edit touched.
	Enabled    bool
	Definition Definition
	Previous   *Definition // Nil for the first.
	Newer      error       // Set if a newer version of Belfry stored it. Definition then has only the parts that are known.
}

// Versions returns a page of a job's versions, newest first. A deleted job keeps its own.
func (s *Scheduler) Versions(ctx context.Context, id ID, limit int, cursor string) (page.Of[Version], error) {
	var list page.Of[Version]
	limit, err := pageSize(limit)
	if err != nil {
		return list, err
	}
	through, err := decodeCursor[int](cursor)
	if err != nil {
		return list, err
	}
	if through == nil {
		through = new(math.MaxInt32)
	}
	rows, err := s.store.Session(ctx).JobVersions(id, *through, limit+1)
	if err != nil {
		return list, err
	}
	if len(rows) == 0 {
		return list, noSuchJob(id)
	}
	for i, row := range rows {
		read, err := s.decode(row.Definition)
		if err != nil {
			return list, err
		}
		if i > 0 {
			list.Items[i-1].Previous = &read.Definition
		}
		if i == limit {
			list.Next = encodeCursor(row.Number)
			break
		}
		list.Items = append(list.Items, Version{
			Number: row.Number, Action: Action(row.Action), Actor: row.Actor, At: instant(row.ChangedAt), Note: row.Note, Enabled: row.Enabled,
			Definition: read.Definition, Newer: read.newer,
		})
	}
	return list, nil
}

// RestoreVersion makes an earlier definition the job's next version. The switch stays as it is, and
// so do secrets, unless the restore would send them somewhere else.
func (s *Scheduler) RestoreVersion(ctx context.Context, id ID, number int) (Job, error) {
	rows, err := s.store.Session(ctx).JobVersions(id, number, 1)
	if err != nil {
		return Job{}, err
	}
	if len(rows) == 0 || rows[0].Number != number {
		return Job{}, problem.New(problem.NotFound, "the job has no version %d", number)
	}
	definition, err := s.definition(rows[0].Definition)
	if err != nil {
		return Job{}, err
	}
	return s.update(ctx, id, 0, definition, Restored)
}

func (c *change) checkRestored(earlier Definition, row *store.Job, handlers handlerSet) (checked, error) {
	present, err := c.definition(row.Definition)
	if err != nil {
		return checked{}, err
	}
	if handler, known := handlers.find(earlier.Handler); known && !slices.Contains(handler.Keys(), present.Handler) {
		present.Params = nil // Secrets do not pass to another handler.
	}
	earlier.Params = params.WithCredentialsOf(earlier.Params, present.Params)
	return c.check(earlier, row, handlers, c.guards, c.time())
}
