package stores

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	optionalRedisInterval = time.Second
	optionalRedisTimeout  = 2 * time.Second
)

var errNoRedis = errors.New("redis is down, or is not configured")

// optionalRedis passes commands on to a Redis while it answers pings, and otherwise fails them at
// once. It is a hook on a client that never dials, since only a server that answers can say
// whether the real client has to be one for a cluster.
type optionalRedis struct {
	cfg    Config
	client redis.UniversalClient // It is replaced only before up is first set.
	known  bool                  // The server has said whether it is in a cluster.
	warned bool
	up     atomic.Bool
}

// openOptionalRedis is openRedis, but fails only for a mistake in the settings.
func (s *Stores) openOptionalRedis(ctx context.Context, cfg Config) (database int, err error) {
	optional, front := &optionalRedis{cfg: cfg}, newDirectClient(&redis.Options{})
	front.AddHook(optional)
	s.Redis, s.engineRedis, s.RedisOptional = front, front, true
	s.onClose(front.Close)
	if cfg.Redis == "" {
		return 0, nil
	}
	if optional.client, err = newRedisClient(cfg, false); err != nil {
		return 0, err
	}
	if single, ok := optional.client.(*redis.Client); ok {
		database = single.Options().DB
	}
	optional.look(ctx)

	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	var watching sync.WaitGroup
	watching.Go(func() { optional.watch(ctx) })
	s.onClose(func() error {
		stop()
		watching.Wait()
		return optional.client.Close()
	})
	return database, nil
}

func (r *optionalRedis) watch(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(optionalRedisInterval):
			r.look(ctx)
		}
	}
}

func (r *optionalRedis) look(ctx context.Context) {
	err := r.reach(ctx)
	if ctx.Err() != nil {
		return
	}
	r.up.Store(err == nil)
	switch log := cmp.Or(r.cfg.Log, slog.Default()); {
	case err != nil && !r.warned:
		log.WarnContext(ctx, "Redis is unreachable, so nodes will find this process's changes only by polling", "error", err)
	case err == nil && r.warned:
		log.InfoContext(ctx, "Redis is back")
	}
	r.warned = err != nil
}

func (r *optionalRedis) reach(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, optionalRedisTimeout)
	defer cancel()
	if err := r.client.Ping(ctx).Err(); err != nil || r.known {
		return err
	}
	cluster, err := inClusterMode(ctx, r.client)
	if err != nil {
		return err
	}
	if cluster {
		whole, err := newRedisClient(r.cfg, true)
		if err != nil {
			return err
		}
		_ = r.client.Close() // Nothing else has used it.
		r.client = whole
	}
	r.known = true
	return nil
}

func (r *optionalRedis) ProcessHook(redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		if !r.up.Load() {
			return errNoRedis
		}
		return r.client.Process(ctx, cmd)
	}
}

// ProcessPipelineHook refuses pipelines, which only a running node sends.
func (*optionalRedis) ProcessPipelineHook(redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(context.Context, []redis.Cmder) error { return errNoRedis }
}

func (*optionalRedis) DialHook(redis.DialHook) redis.DialHook {
	return func(context.Context, string, string) (net.Conn, error) { return nil, errNoRedis }
}
