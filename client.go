package belfry

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/belfry/belfry/internal/app/node"
	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/clienterr"
	"github.com/belfry/belfry/scheduler/job"
)

// Client enqueues tasks, and runs and looks up jobs. It works on the database itself, and so needs
// no token and has every permission. It is safe for concurrent use.
//
// Its errors match [job.ErrNotFound] and its kin, or else the context's error. The audit trail has
// its actions under the program's name and [Config.Node], as in "shop@web-1".
type Client struct {
	scheduler *scheduler.Scheduler
	actor     audit.Actor
	own       *stores.Stores // It is nil for an App's client.
	closed    atomic.Bool
}

var _ job.Enqueuer = (*Client)(nil)

// NewClient connects a program that runs no node. Of cfg it reads the stores' settings, Node, Log and
// TracerProvider. It brings the tables up to date, and never joins the cluster or runs a handler.
//
// Redis may be down or left out. It only lets nodes hear of a change before they next look for one.
//
// The params of the handlers in definitions get all their checks. Those of any other handler are
// checked against what nodes and workers have announced, which leaves out rules that are written in Go.
func NewClient(cfg Config, definitions ...job.Definition) (*Client, error) {
	opened, s, err := node.OpenForClient(context.Background(), cfg.forNode(), definitions...)
	if err != nil {
		return nil, err
	}
	return &Client{scheduler: s, actor: cfg.clientActor(), own: opened}, nil
}

// Client returns the App's client, which works from [New] until the App is closed.
func (a *App) Client() *Client { return a.client }

// Close lets go of the stores. On an App's client it does nothing.
func (c *Client) Close() error {
	if c.own == nil || c.closed.Swap(true) {
		return nil
	}
	return c.own.Close()
}

func (c Config) clientActor() audit.Actor {
	host, _ := os.Hostname() // A nameless host gets the fallback.
	program, _ := os.Executable()
	name := filepath.Base(cmp.Or(program, "program")) + "@" + cmp.Or(c.Node, host, "node")
	// A name that SQL refused would strand a task whose transaction has already committed.
	return audit.Actor{Name: fmt.Sprintf("%.128s", strings.ToValidUTF8(name, "\uFFFD")), Via: audit.Client}
}

// call does work as the client, and gives its error in the public form.
func call[T any](ctx context.Context, c *Client, work func(context.Context) (T, error)) (T, error) {
	var none T
	if c.closed.Load() {
		return none, clienterr.Of(problem.New(problem.Unavailable, "the client is closed"))
	}
	result, err := work(authority.With(audit.WithActor(ctx, c.actor), authority.Full()))
	switch {
	case err == nil:
		return result, nil
	case ctx.Err() != nil:
		return none, ctx.Err()
	}
	return none, clienterr.Of(stores.Explain(err))
}
