package stores

import (
	"context"
	"errors"
	"time"

	"github.com/belfry/belfry/migrations"
)

const watchInterval = 2 * time.Second

// Watch returns an error once this node must stop: a later version has upgraded the database in a way
// that this one must not run beside, or the secret key has changed. Otherwise it returns nil when ctx ends.
func (s *Stores) Watch(ctx context.Context) error {
	db, err := s.engineDB.DB()
	if err != nil {
		return err
	}
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(watchInterval):
		}
		// An outage is no reason to stop, and the scheduler reports it.
		if err := migrations.CheckCompatible(ctx, db); errors.Is(err, migrations.ErrTooOld) {
			return err
		}
		check, err := keyCheck(s.engineDB.WithContext(ctx))
		if err == nil && s.refuseOtherKey(check) != nil {
			return ErrKeyChanged
		}
	}
}
