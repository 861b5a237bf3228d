package scheduler

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// requestMemory is how long an idempotency key holds at the least.
const requestMemory = 24 * time.Hour

type idempotencyKey struct{}

// WithIdempotencyKey makes a manual run or a backfill safe to ask for again: the same caller's later requests for
// that job with that key start nothing, and return what the first one started. An empty key is none.
func WithIdempotencyKey(ctx context.Context, key string) context.Context {
	return context.WithValue(ctx, idempotencyKey{}, key)
}

// keyedRequest is the digest of a request that has an idempotency key, and empty for any other.
type keyedRequest string

func keyedRequestIn(ctx context.Context, action string, jobID ID) keyedRequest {
	key, _ := ctx.Value(idempotencyKey{}).(string)
	if key == "" {
		return ""
	}
	return keyedRequest(fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s %d %q %q", action, jobID, audit.ActorOf(ctx).Name, key))))
}

// remember belongs in the transaction that starts the work, which it fails if the request has come before.
func (r keyedRequest) remember(session *store.Session, started ID, now int64) error {
	if r == "" {
		return nil
	}
	return session.AddRequest(string(r), started, now)
}

// startOnce starts work, unless its request has come before. It looks again after a failure, since the
// first arrival may have been under way still, and have caused it.
func startOnce[T any](ctx context.Context, s *Scheduler, r keyedRequest, read func(context.Context, ID) (T, error), start func() (T, error)) (T, error) {
	if r == "" {
		return start()
	}
	var none T
	session := s.store.Session(ctx)
	earlier, err := session.StartedBy(string(r))
	if err != nil {
		return none, err
	}
	if earlier == 0 {
		started, failure := start()
		if failure == nil {
			return started, nil
		}
		if earlier, err = session.StartedBy(string(r)); err != nil {
			return none, err
		} else if earlier == 0 {
			return none, failure
		}
	}
	return read(ctx, earlier)
}
