// Package stores opens SQL and Redis: MySQL and a Redis server for a cluster, or else SQLite and
// an in-process Redis. The code above it sees the same two clients either way.
package stores

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"
	"gorm.io/gorm/schema"

	"github.com/belfry/belfry/internal/base/notice"
	"github.com/belfry/belfry/internal/base/seal"
)

// Config says where the stores are. Errors name its fields by their command-line flags.
type Config struct {
	DataDir   string // The embedded stores' folder, "belfry-data" by default.
	MySQL     string
	MySQLCA   string // A PEM file to verify the server with. It switches TLS on.
	Redis     string
	RedisCA   string
	KeyPrefix string // "belfry:" by default.
	SecretKey string

	// Serve takes the data folder's lock, which only one server can hold, and insists on the
	// installation's secret key.
	Serve bool
	// Existing refuses to make the data folder, for a command that is no use on a new one.
	Existing bool
	// RedisOptional is for a process that runs no job. Redis may then be down or left out, and the
	// process only sends notices. See optionalRedis.
	RedisOptional bool
	// Log is told when an optional Redis goes and comes back.
	Log *slog.Logger
	// IdleTransaction is how long MySQL waits for a silent connection before it drops it, so that
	// a frozen node frees its row locks. It is rounded up to seconds, and is 3 s by default.
	IdleTransaction time.Duration
}

// Stores is one process's connection to both stores.
type Stores struct {
	DB       *gorm.DB
	Redis    redis.UniversalClient
	Embedded bool
	Sealer   *seal.Sealer
	Notices  *notice.Bus

	// RedisOptional says that Redis may be missing, in which case every call to it fails at once.
	RedisOptional bool

	// Made is the path of the embedded database, if there was none until now.
	Made string

	// EmbeddedRedis is the in-process server, whose clock a test can set. It is nil in a cluster.
	EmbeddedRedis *miniredis.Miniredis

	engineDB    *gorm.DB
	engineRedis redis.UniversalClient

	configured  *seal.Sealer // Sealer, unless that is not the installation's key.
	folder      string       // The data folder of the embedded stores.
	keyInFolder bool
	keyPrefix   string
	keySuffix   string
	closers     []func() error
}

// Open connects to both stores, and brings the database's tables up to date.
func Open(ctx context.Context, cfg Config) (*Stores, error) {
	switch {
	case cfg.MySQL != "" && cfg.Redis == "" && !cfg.RedisOptional:
		return nil, errors.New("--mysql needs --redis as well: give both, or neither for the embedded stores")
	case cfg.Redis != "" && cfg.MySQL == "":
		return nil, errors.New("--redis needs --mysql as well: give both, or neither for the embedded stores")
	}
	sealer, err := seal.New(cfg.SecretKey)
	if err != nil {
		return nil, fmt.Errorf("--secret-key (BELFRY_SECRET_KEY): %w", err)
	}
	s := &Stores{Embedded: cfg.MySQL == "", Sealer: sealer, keyPrefix: cmp.Or(cfg.KeyPrefix, "belfry:")}
	if s.Embedded {
		err = s.openEmbedded(ctx, cfg)
	} else {
		err = s.openServers(ctx, cfg)
	}
	if err == nil {
		s.configured = s.Sealer
		err = s.checkKey(ctx, cfg.Serve)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Stores) openServers(ctx context.Context, cfg Config) error {
	database, err := mysqlSettings(cfg)
	if err != nil {
		return err
	}
	openRedis := s.openRedis
	if cfg.RedisOptional {
		openRedis = s.openOptionalRedis
	}
	redisDB, err := openRedis(ctx, cfg)
	if err != nil {
		return err
	}
	if err := s.openMySQL(ctx, database, cmp.Or(cfg.IdleTransaction, 3*time.Second)); err != nil {
		return fmt.Errorf("--mysql: %w", err)
	}
	return s.joinInstallation(ctx, database.DBName, redisDB)
}

// joinInstallation ties the Redis keys to the database. Two installations with the same keys
// would elect one leader between them, and the other would never recover its work.
func (s *Stores) joinInstallation(ctx context.Context, database string, redisDB int) (err error) {
	var token string
	if err := installation(s.DB.WithContext(ctx)).Select("token").Scan(&token).Error; err != nil {
		return fmt.Errorf("cannot read the database: %w", err)
	}
	// A copy of the database has the same token, so the name is needed too. The braces are a hash tag,
	// which puts all of the installation's keys in one slot of a Redis Cluster, and so under one clock.
	s.keySuffix = ":{" + token + ":" + strings.ToLower(database) + "}"
	// Channels, unlike keys, are shared by all of a server's numbered databases.
	channel := s.Key(fmt.Sprintf("notices:%d", redisDB))
	if s.RedisOptional {
		s.Notices = notice.OpenForSending(s.Redis, channel)
	} else if s.Notices, err = notice.Open(ctx, s.Redis, channel); err != nil {
		return fmt.Errorf("--redis: cannot connect: %w", err)
	}
	s.onClose(func() error { s.Notices.Close(); return nil })
	return nil
}

func openGORM(dialector gorm.Dialector) (*gorm.DB, error) {
	return gorm.Open(dialector, &gorm.Config{
		Logger:                 logger.Discard, // It would print bound values, secrets among them.
		SkipDefaultTransaction: true,
		DisableAutomaticPing:   true,
		NamingStrategy:         schema.NamingStrategy{TablePrefix: "belfry_"}, // A host program has jobs and nodes too.
	})
}

// ForEngine gives the same stores over connections that no page or API call can take. Every call
// gives the same connections, which close with the stores that they came from.
func (s *Stores) ForEngine() *Stores {
	engine := *s
	engine.DB, engine.Redis = s.engineDB, s.engineRedis
	engine.Notices = s.Notices.PublishingThrough(s.engineRedis)
	engine.closers = nil
	return &engine
}

// Key gives the Redis key for a name, which no other installation has.
func (s *Stores) Key(name string) string { return s.keyPrefix + name + s.keySuffix }

func (s *Stores) onClose(closer func() error) { s.closers = append(s.closers, closer) }

// Close disconnects, and lets go of the data folder. Closing again does nothing.
func (s *Stores) Close() (err error) {
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer())
	}
	s.closers = nil
	return err
}
