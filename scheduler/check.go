package scheduler

import (
	"context"

	"github.com/belfry/belfry/scheduler/internal/store"
)

// CheckJob reports what is wrong with a definition of a dynamic job, or with id 0 of a new one,
// and stores nothing.
func (s *Scheduler) CheckJob(ctx context.Context, id ID, definition Definition) error {
	handlers, err := s.handlersFor(ctx, definition.Handler)
	if err != nil {
		return err
	}
	session := s.store.Session(ctx)
	rows, err := session.Jobs(id)
	if err != nil {
		return err
	}
	var old *store.Job
	if len(rows) > 0 {
		old = &rows[0]
	}
	_, err = s.check(definition, old, handlers, s.guardsIn(ctx, session), s.Now())
	return err
}
