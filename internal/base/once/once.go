// Package once remembers for a while which requests have been carried out, so that one which is sent
// again after its answer was lost is not carried out twice, whichever node gets it.
package once

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/belfry/belfry/internal/base/stores"
)

// Memory is how long a request is remembered.
const Memory = 10 * time.Minute

// Request is one request, under a key that its sender made up.
type Request struct {
	redis redis.UniversalClient
	key   string
}

// Named gives the request that has a key.
func Named(s *stores.Stores, key string) Request {
	return Request{redis: s.Redis, key: s.Key("request:" + key)}
}

// Begin reports whether this is the request's first arrival. If not, it gives what Finish stored,
// which is empty while the first is still being carried out.
func (r Request) Begin(ctx context.Context) (first bool, outcome string, err error) {
	if first, err = r.redis.SetNX(ctx, r.key, "", Memory).Result(); first || err != nil {
		return first, "", err
	}
	outcome, err = r.redis.Get(ctx, r.key).Result()
	if errors.Is(err, redis.Nil) { // The first has just been refused.
		return r.Begin(ctx)
	}
	return false, outcome, err
}

// Finish stores the request's outcome. An empty one means that it did nothing, and may come again.
func (r Request) Finish(ctx context.Context, outcome string) error {
	if outcome == "" {
		return r.redis.Del(ctx, r.key).Err()
	}
	return r.redis.Set(ctx, r.key, outcome, Memory).Err()
}
