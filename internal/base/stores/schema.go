package stores

import (
	"context"
	"errors"
	"time"

	"github.com/belfry/belfry/migrations"
)

const schemaCheckInterval = 2 * time.Second

// WatchSchema returns an error once a later version has upgraded the database in a way that this
// one must not run beside. Otherwise it returns nil when ctx ends.
func (s *Stores) WatchSchema(ctx context.Context) error {
	db, err := s.engineDB.DB()
	if err != nil {
		return err
	}
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(schemaCheckInterval):
		}
		// An outage is no reason to stop, and the scheduler reports it.
		if err := migrations.CheckCompatible(ctx, db); errors.Is(err, migrations.ErrTooOld) {
			return err
		}
	}
}
