// Package rbac knows who people are and what they may do: users, sign-ins, API tokens, and roles
// as Casbin policies. All of it lives in SQL, so people can sign in while Redis is down.
//
// The service does not check its caller's permissions; routes do. Each change is audited under
// the context's audit.Actor.
package rbac

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jonboulle/clockwork"
	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/stores"
)

const (
	noticeTopic       = "access"
	reconcileInterval = 15 * time.Second
	pruneInterval     = time.Hour
)

// Service is one node's view of access.
type Service struct {
	stores   *stores.Stores
	log      *slog.Logger
	clock    clockwork.Clock
	readOnly bool
	hasher   hasher
	guesses  *guessLine

	policy  atomic.Pointer[policy]
	loading sync.Mutex
}

// Option adjusts a new Service.
type Option func(*Service)

// ReadOnly makes the service refuse changes. People can still sign in and out.
func ReadOnly(on bool) Option { return func(s *Service) { s.readOnly = on } }

// WithClock replaces the clock by which sign-ins, tokens and links expire.
func WithClock(clock clockwork.Clock) Option { return func(s *Service) { s.clock = clock } }

// New loads the policies. The service is usable at once, with or without Run.
func New(ctx context.Context, st *stores.Stores, log *slog.Logger, options ...Option) (*Service, error) {
	s := &Service{stores: st, log: log, clock: clockwork.NewRealClock(), hasher: newHasher(), guesses: newGuessLine()}
	for _, option := range options {
		option(s)
	}
	if _, err := s.currentPolicy(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

// Run loads changed policies ahead of the next request, and deletes what has expired, until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	changed := make(chan struct{}, 1)
	defer s.Watch(func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	})()
	reconcile, prune := s.clock.NewTicker(reconcileInterval), s.clock.NewTicker(pruneInterval)
	defer reconcile.Stop()
	defer prune.Stop()

	for {
		var err error
		select {
		case <-ctx.Done():
			return nil
		case <-changed:
			_, err = s.currentPolicy(ctx)
		case <-reconcile.Chan():
			_, err = s.currentPolicy(ctx)
		case <-prune.Chan():
			err = s.prune(ctx)
		}
		if err != nil && ctx.Err() == nil && !problem.Is(err, problem.Unavailable) {
			s.log.ErrorContext(ctx, "cannot keep users and roles up to date", "error", err)
		}
	}
}

// Watch calls wake, which must not block, when anyone's access may have narrowed on any node. It
// lets an open stream check its sign-in again at once. A call can be lost, as any notice can.
func (s *Service) Watch(wake func()) (cancel func()) {
	return s.stores.Notices.Subscribe(noticeTopic, func(string) { wake() })
}

func (s *Service) prune(ctx context.Context) (err error) {
	for _, table := range []any{&signInRow{}, &limitRow{}, &setupLinkRow{}, &signInLinkRow{}, &usedStateRow{}} {
		err = errors.Join(err, s.db(ctx).Where("expires_at <= ?", s.now()).Delete(table).Error)
	}
	return stores.Explain(err)
}

// change makes a change to users, roles or tokens. Such changes run one at a time in the whole
// cluster, so a check inside work, such as for the last admin, still holds at the commit.
func (s *Service) change(ctx context.Context, work func(tx *gorm.DB) error) error {
	if err := s.refuseIfReadOnly(); err != nil {
		return err
	}
	err := s.stores.Transact(ctx, func(tx *gorm.DB) error {
		if err := advancePolicyVersion(tx); err != nil {
			return err
		}
		return work(tx)
	})
	if err == nil {
		s.stores.Notices.Publish(ctx, noticeTopic, "")
	}
	return err
}

func (s *Service) refuseIfReadOnly() error {
	if s.readOnly {
		return problem.ReadOnly()
	}
	return nil
}

func (s *Service) db(ctx context.Context) *gorm.DB { return s.stores.DB.WithContext(ctx) }

func (s *Service) now() int64 { return s.clock.Now().UnixMilli() }

func (s *Service) after(d time.Duration) int64 { return s.clock.Now().Add(d).UnixMilli() }

// timeOf reads a stored time, where 0 is "never".
func timeOf(milliseconds int64) time.Time {
	if milliseconds == 0 {
		return time.Time{}
	}
	return time.UnixMilli(milliseconds).UTC()
}
