// Package belfry is a job scheduler with an admin portal, in which every due time has exactly one
// recorded outcome, whichever node dies.
//
// Write handlers and system jobs with package [job]. Then either hand them to [Main], which is a
// whole command line, or to [New], which gives an [App] to mount in your own HTTP server. A
// [Client] enqueues tasks, in your own transaction if you like, with or without a node in the program.
package belfry

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os"

	"github.com/belfry/belfry/internal/app/cli"
	"github.com/belfry/belfry/internal/app/node"
	"github.com/belfry/belfry/internal/base/connlimit"
	"github.com/belfry/belfry/scheduler/job"
)

// Main runs the belfry command line, with the given handlers, system jobs and middleware beside
// the stock handlers, and exits the process.
func Main(definitions ...job.Definition) {
	os.Exit(cli.Main(os.Args[1:], definitions))
}

// App is one node: a scheduler, and an [http.Handler] for the portal and the JSON API.
type App struct {
	node   *node.Node
	client *Client
}

// New checks the definitions, reporting every mistake at once, then connects to the stores and
// brings their tables up to date. No job runs until [App.Run].
//
// The node has the handlers that it is given, and those of agents unless [Config.NoAgents] is set.
// The stock ones are in package builtin.
func New(cfg Config, definitions ...job.Definition) (*App, error) {
	opened, err := node.Open(context.Background(), cfg.forNode(), definitions...)
	if err != nil {
		return nil, err
	}
	return &App{node: opened, client: &Client{scheduler: opened.Scheduler, actor: cfg.clientActor()}}, nil
}

// Run joins the cluster and runs jobs until ctx ends. Then it drains: running work has
// [Config.Grace] to finish, and the rest is handed to other nodes. Pages answer meanwhile, so
// shut your HTTP server down after Run returns.
//
// Run closes the App, and can be called only once.
func (a *App) Run(ctx context.Context) error {
	return errors.Join(a.node.Run(ctx), a.Close())
}

// Ready is closed once [App.Run] has joined the cluster and loaded its jobs.
func (a *App) Ready() <-chan struct{} { return a.node.Scheduler.Ready() }

// ServeHTTP serves the portal, the JSON API and the probes. It expects [Config.BasePath] to be
// still on the request, so mount it without [http.StripPrefix]. A closed App answers 503.
func (a *App) ServeHTTP(w http.ResponseWriter, r *http.Request) { a.node.ServeHTTP(w, r) }

// Close lets go of the stores. Only an App that is never run needs it.
func (a *App) Close() error {
	a.client.closed.Store(true)
	return a.node.Close()
}

// LimitConnections returns a function for the [http.Server.ConnState] of the server that an App is
// mounted in. It holds that server to half of the process's file descriptors, and to 4,096
// connections at most, so that clients cannot take the descriptors that jobs need. At the limit, a
// new connection replaces the one that has been idle the longest.
func LimitConnections() func(net.Conn, http.ConnState) { return connlimit.Hook(connlimit.Most()) }
