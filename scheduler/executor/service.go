// Package executor runs jobs on xxl-job's executors, for which Belfry stands in as the admin.
//
// An attempt of the handler xxl.executor stays on its node while the run goes on elsewhere. All that is known of
// the run is in SQL before it is sent. So its callback may reach any node, and an attempt that takes over from a
// lost one follows the same run instead of starting another.
package executor

import (
	"cmp"
	"context"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/belfry/belfry/internal/base/outbound"
	"github.com/belfry/belfry/internal/base/redact"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/xxl"
)

const (
	// registrationLife is how long xxl-job itself believes a registration.
	registrationLife = 90 * time.Second
	// registrationRound is how long it takes for every living executor to register again.
	registrationRound = 35 * time.Second
	// queryTime bounds one use of SQL, and storePause is the wait before the next try.
	queryTime  = 10 * time.Second
	storePause = 200 * time.Millisecond
)

// Config is what a Service needs. Its settings have passed their Check.
type Config struct {
	Settings
	Stores  *stores.Stores
	Network outbound.Network // Only its authorities are used: executors are never reached through a proxy.
	Now     func() time.Time // The cluster's time.
	Log     *slog.Logger
}

// Service is one node's part in running jobs on executors.
type Service struct {
	cfg       Config
	store     *store.Store
	networks  xxl.Networks
	client    *xxl.Client
	secrets   *redact.Secrets
	waiters   waiters
	lastLogID atomic.Int64
	// deafUntil is the last time at which this node could not have stored a registration.
	deafUntil atomic.Pointer[time.Time]
}

// New returns a service. One that is switched off can still list the executors that other nodes serve.
func New(cfg Config) (*Service, error) {
	if err := cfg.Check(); err != nil {
		return nil, err
	}
	networks, _ := xxl.ParseNetworks(cfg.Networks) // They have just been checked.
	cfg.Patience = cmp.Or(cfg.Patience, defaultPatience)
	s := &Service{
		cfg: cfg, store: store.New(cfg.Stores), networks: networks,
		client: xxl.NewClient(networks, cfg.Network.TLS("")), secrets: redact.NewSecrets(cfg.tokens()),
	}
	s.noteDeafness()
	return s, nil
}

func (s *Service) now() int64 { return s.cfg.Now().UnixMilli() }

func (s *Service) noteDeafness() { s.deafUntil.Store(new(time.Now())) }

// heardEveryone reports whether every living executor has had the time to register, since this node started
// or its database came back. Until then an old registration says nothing about its executor.
func (s *Service) heardEveryone() bool { return time.Since(*s.deafUntil.Load()) > registrationRound }

func (s *Service) isLive(e store.Executor) bool {
	return s.now()-e.SeenAt < registrationLife.Milliseconds()
}

func (s *Service) executorOf(run *store.ExecutorRun) xxl.Executor {
	return xxl.Executor{Client: s.client, App: run.App, Address: run.Address, NamesApp: run.NamesApp, Token: s.cfg.tokenOf(run.App)}
}

// tidy makes an executor's text fit to keep. Java ends lines with a tag, and an executor may quote its token.
func (s *Service) tidy(text string) string {
	return strings.ReplaceAll(s.secrets.Replace(text, "[secret]"), "<br>", "\n")
}

// query uses SQL once.
func (s *Service) query(ctx context.Context, use func(*store.Session) error) error {
	ctx, cancel := context.WithTimeout(ctx, queryTime)
	defer cancel()
	return use(s.store.Session(ctx))
}

// queryUntilAnswered keeps trying until SQL answers or ctx ends, since an outage is no fault of the job's.
func (s *Service) queryUntilAnswered(ctx context.Context, use func(*store.Session) error) error {
	for ctx.Err() == nil {
		err := s.query(ctx, use)
		if err == nil {
			return nil
		}
		s.report(ctx, "keeping track of a run on an executor", err)
		pause(ctx, storePause, nil)
	}
	return context.Cause(ctx)
}

func (s *Service) report(ctx context.Context, doing string, err error) {
	if err != nil && ctx.Err() == nil {
		s.cfg.Log.WarnContext(ctx, doing, "error", err)
	}
}

// pause waits for a time or a signal, which may be nil, and reports whether to go on.
func pause(ctx context.Context, length time.Duration, signal <-chan struct{}) bool {
	select {
	case <-time.After(length):
	case <-signal:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
