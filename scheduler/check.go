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
	if id != 0 {
		if err := requireJob(session, id, noSuchJob(id)); err != nil {
			return err
		}
	}
	rows, err := session.Jobs(id)
	if err != nil {
		return err
	}
	var old *store.Job
	if len(rows) > 0 {
		old = &rows[0]
	}
	valid, err := s.check(definition, old, handlers, s.guardsIn(ctx, session), s.Now())
	if err != nil {
		return err
	}
	if err := refuseHiddenUpstream(session, definition.Schedule, old); err != nil {
		return err
	}
	proposed := store.Job{ID: s.ids.Next(s.clock.Millis()), Definition: valid.Definition}
	if old != nil {
		proposed.ID, proposed.RootID = old.ID, old.RootID
	}
	if err := resolveUpstream(&proposed.Definition, storedJobs(session)); err != nil {
		return err
	}
	return checkLinks(session, s.proposalOf(&proposed))
}
