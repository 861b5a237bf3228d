// Package node wires the stores, the services and the portal into one running node. The root
// package and the command line are two faces of it.
package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/belfry/belfry/handlers"
	"github.com/belfry/belfry/internal/base/faultlog"
	"github.com/belfry/belfry/internal/base/openid"
	"github.com/belfry/belfry/internal/base/outbound"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/base/tracing"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/agent"
	"github.com/belfry/belfry/scheduler/alert"
	"github.com/belfry/belfry/scheduler/executor"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/views"
)

// Config is belfry.Config, sorted by the part that reads it.
type Config struct {
	Stores    stores.Config
	Scheduler scheduler.Config
	Access    []rbac.Option
	Host      handlers.Host
	NoAgents  bool
	Outbound  outbound.Settings
	Executors executor.Settings
	SSO       openid.Settings

	BasePath       string
	PublicURL      string
	LocalURL       string // Reaches the listener from this machine, which is no use in an alert.
	TrustedProxies []string
	OnSetupLink    func(link string)
	Log            *slog.Logger
}

// Node is a scheduler and its portal.
type Node struct {
	Stores    *stores.Stores
	Scheduler *scheduler.Scheduler
	Agents    *agent.Service
	Access    *rbac.Service
	Alerts    *alert.Service
	Executors *executor.Service
	Server    *handlers.Server

	cfg     Config
	traces  *tracing.Provider // It is nil unless the node made its own from the OTEL_* variables.
	started atomic.Bool
	closed  atomic.Bool
}

// Open reports mistakes in the definitions and settings before it touches the stores.
func Open(ctx context.Context, cfg Config, definitions ...job.Definition) (*Node, error) {
	_, networkErr := outbound.NewNetwork(cfg.Outbound)
	if err := errors.Join(cfg.tidyAddresses(), networkErr, cfg.Scheduler.Check(), cfg.Executors.Check(), cfg.SSO.Check(), cfg.Host.Check(), scheduler.Check(definitions...)); err != nil {
		return nil, err
	}
	cfg.Stores.Serve = true
	if cfg.OnSetupLink == nil && cfg.Host.Authenticate == nil {
		cfg.OnSetupLink = printSetupLink
	}
	traces := cfg.startTraces(ctx)
	opened, err := stores.Open(ctx, cfg.Stores)
	if err != nil {
		traces.Close()
		return nil, err
	}
	n, err := Wire(ctx, opened, cfg, definitions...)
	if err != nil {
		traces.Close()
		return nil, errors.Join(err, opened.Close())
	}
	n.traces = traces
	return n, nil
}

// Wire is Open for stores that are open already, which the nodes of a test share. With no
// OnSetupLink, no link is made.
func Wire(ctx context.Context, opened *stores.Stores, cfg Config, definitions ...job.Definition) (n *Node, err error) {
	cfg.Log = faultlog.Wrap(cmp.Or(cfg.Log, slog.Default()))
	cfg.Scheduler.Log, cfg.Scheduler.Version = cfg.Log, Version()
	network, err := outbound.NewNetwork(cfg.Outbound)
	if err != nil {
		return nil, err
	}
	definitions = append([]job.Definition{overNetwork(network)}, definitions...)
	n = &Node{Stores: opened, cfg: cfg}
	n.Executors, err = executor.New(executor.Config{
		Settings: cfg.Executors, Stores: opened, Network: network, Now: func() time.Time { return n.Scheduler.Now() }, Log: cfg.Log,
	})
	if err != nil {
		return nil, err
	}
	definitions = append(definitions, n.Executors.Definitions()...)
	newScheduler := agent.NewScheduler
	if cfg.NoAgents {
		newScheduler = agent.NewSchedulerWithoutAgents
	}
	if n.Scheduler, n.Agents, err = newScheduler(opened, cfg.Scheduler, definitions...); err != nil {
		return nil, err
	}
	if cfg.Host.Authenticate != nil {
		n.Agents.ExpectUnknownTeams()
	}
	if n.Access, err = rbac.New(ctx, opened, cfg.Log, append(cfg.Access, rbac.ReadOnly(cfg.Scheduler.ReadOnly))...); err != nil {
		return nil, err
	}
	n.Alerts = alert.New(alert.Config{
		Stores: opened, Scheduler: n.Scheduler, Network: network, PublicURL: cfg.PublicURL, Catalogue: views.CatalogueOf, Log: cfg.Log,
	})
	n.Server, err = handlers.New(handlers.Config{
		Provider: openid.New(cfg.SSO, network), PublicURL: cfg.PublicURL,
		Scheduler: n.Scheduler, Agents: n.Agents, Access: n.Access, Alerts: n.Alerts, Executors: n.Executors, Stores: opened,
		Host: cfg.Host, BasePath: cfg.BasePath, TrustedProxies: cfg.TrustedProxies, Version: Version(), Log: cfg.Log,
	})
	return n, err
}

// overNetwork gives every attempt the node's proxy and authorities.
func overNetwork(network outbound.Network) job.Middleware {
	return func(ctx context.Context, next func(context.Context) error) error {
		return next(outbound.WithNetwork(ctx, network))
	}
}

// URL is the portal's address with no final slash, or only its path if that is all that is known.
func (n *Node) URL() string { return cmp.Or(n.cfg.PublicURL, n.cfg.LocalURL+n.cfg.BasePath) }

// Run runs jobs until ctx ends and they have drained, and then ends the portal's open streams.
func (n *Node) Run(ctx context.Context) error {
	if n.started.Swap(true) || n.closed.Load() {
		return errors.New("a node can be run only once")
	}
	defer n.Alerts.Close()
	defer n.Server.Close()
	loops, ctx := errgroup.WithContext(ctx)
	// Results go on arriving while running work drains.
	draining, drained := context.WithCancel(context.WithoutCancel(ctx))
	loops.Go(func() error { defer drained(); return n.Scheduler.Run(ctx) })
	loops.Go(func() error { n.Executors.Run(draining); return nil })
	loops.Go(func() error { return n.Access.Run(ctx) })
	loops.Go(func() error { return n.Stores.Watch(ctx) })
	loops.Go(func() error { n.Alerts.StandIn(ctx); return nil })
	if n.cfg.OnSetupLink != nil {
		loops.Go(func() error { n.offerSetup(ctx); return nil })
	}
	return loops.Wait()
}

func (n *Node) offerSetup(ctx context.Context) {
	select {
	case <-ctx.Done():
		return
	case <-n.Scheduler.Ready():
	}
	token, err := n.Access.SetupLink(ctx)
	if token != "" {
		n.cfg.OnSetupLink(n.URL() + "/setup?token=" + token)
	} else if err != nil && ctx.Err() == nil {
		// Jobs go on: almost always there is an admin, and no link was needed.
		n.cfg.Log.WarnContext(ctx, "cannot tell whether a set-up link is needed", "error", err)
	}
}

// The link is a credential, so it stays out of the log.
func printSetupLink(link string) {
	fmt.Printf("\nCreate the first admin with this link. It works once, within an hour:\n\n  %s\n\n", link)
}

func (n *Node) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if n.closed.Load() {
		http.Error(w, "Belfry has stopped", http.StatusServiceUnavailable)
		return
	}
	if tracing.IsOn(n.cfg.Scheduler.TracerProvider) {
		r = tracing.FromHeader(r)
	}
	n.Server.ServeHTTP(w, r)
}

// Close lets go of the stores. Closing again does nothing.
func (n *Node) Close() error {
	if n.closed.Swap(true) {
		return nil
	}
	n.Server.Close()
	n.traces.Close()
	return n.Stores.Close()
}
