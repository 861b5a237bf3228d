package stores

import (
	"context"
	"database/sql"
	"errors"

	"github.com/glebarez/sqlite"
	"github.com/redis/go-redis/v9"

	"github.com/belfry/belfry/internal/base/seal"
)

// OpenOver is Open for a member of a cluster whose connections the caller makes, as the simulation does.
// The database speaks SQLite's dialect and has its tables already. There is no secret key.
func OpenOver(ctx context.Context, pool *sql.DB, redisOptions *redis.Options) (*Stores, error) {
	sealer, err := seal.New("")
	if err != nil {
		return nil, err
	}
	db, err := openGORM(&sqlite.Dialector{Conn: pool})
	if err != nil {
		return nil, err
	}
	client := newDirectClient(redisOptions)
	s := &Stores{DB: db, engineDB: db, Redis: client, engineRedis: client, Sealer: sealer, configured: sealer}
	s.onClose(client.Close)
	if err := s.joinInstallation(ctx, "belfry", 0); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}
