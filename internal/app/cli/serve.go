package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"time"

	"github.com/alecthomas/kong"

	"github.com/belfry/belfry/internal/app/node"
	"github.com/belfry/belfry/internal/base/duration"
	"github.com/belfry/belfry/internal/base/label"
	"github.com/belfry/belfry/scheduler"
)

type serveCommand struct {
	Listen       string   `default:"127.0.0.1:8080" help:"Address of the portal and the API."`
	BasePath     string   `placeholder:"PATH" help:"Serve under a path, such as /jobs."`
	PublicURL    string   `name:"public-url" placeholder:"URL" help:"Where people reach the portal, for the set-up link, single sign-on and links in alerts."`
	TrustedProxy []string `placeholder:"ADDRESS" help:"Believe X-Forwarded-For from this address or CIDR range. Repeatable."`

	Handlers  handlerFlags   `embed:"" group:"Handlers:"`
	SSO       ssoFlags       `embed:"" group:"Single sign-on:"`
	Outbound  outboundFlags  `embed:"" group:"Requests, alerts and agents:"`
	Executors executorFlags  `embed:"" group:"xxl-job's executors:"`
	Stores    storeFlags     `embed:"" group:"Stores:"`
	Scheduler schedulerFlags `embed:"" group:"Scheduler:"`
}

type schedulerFlags struct {
	Node          string        `placeholder:"NAME" help:"This node's name (default: the host's)."`
	Label         []string      `placeholder:"KEY=VALUE" help:"Give this node a label, so that it runs the jobs that ask for it. Repeatable."`
	ReadOnly      bool          `help:"Serve pages, but run no job and refuse changes."`
	Lease         time.Duration `default:"${lease}" help:"How long after a node's death its work is taken over."`
	MisfireWindow time.Duration `default:"${misfireWindow}" help:"How late a due time may be claimed before it is missed."`
	Grace         time.Duration `default:"${grace}" help:"How long running work may finish at shutdown."`
	Concurrency   int           `default:"${concurrency}" help:"Most handlers running at once on this node."`
	ManualRuns    int           `default:"${manualRuns}" help:"Most unfinished manual runs on this node."`
	Retention     time.Duration `default:"${retention}" help:"How long history is kept."`
	KeepLatest    int           `default:"${keepLatest}" help:"How many of each job's latest executions outlive --retention."`
}

var schedulerDefaults = kong.Vars{
	"lease":         duration.Format(scheduler.DefaultLease),
	"misfireWindow": duration.Format(scheduler.DefaultMisfireWindow),
	"grace":         duration.Format(scheduler.DefaultGrace),
	"concurrency":   strconv.Itoa(scheduler.DefaultConcurrency),
	"manualRuns":    strconv.Itoa(scheduler.DefaultManualRuns),
	"retention":     duration.Format(scheduler.DefaultRetention),
	"keepLatest":    strconv.Itoa(scheduler.DefaultKeepLatest),
}

// Validate refuses a zero, which the scheduler would take for "the default".
func (c *serveCommand) Validate(ctx *kong.Context) error {
	for _, flag := range ctx.Selected().Flags {
		if flag.Target.CanInt() && flag.Target.Int() <= 0 {
			return fmt.Errorf("--%s: must be more than 0", flag.Name)
		}
	}
	return nil
}

func (c *serveCommand) Run(ctx context.Context, p *program, log *slog.Logger) (err error) {
	ctx, release := untilSignalled(ctx, c.Scheduler.Grace, log)
	defer release()

	definitions, err := c.Handlers.definitions(p)
	if err != nil {
		return err
	}
	labels, err := label.Parse(c.Scheduler.Label...)
	if err != nil {
		return fmt.Errorf("--label: %w", err)
	}
	executors, err := c.Executors.settings()
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	defer listener.Close()

	s := c.Scheduler
	n, err := node.Open(ctx, node.Config{
		Stores: c.Stores.config(), Outbound: c.Outbound.settings(), Executors: executors, SSO: c.SSO.settings(),
		Scheduler: scheduler.Config{
			Node: s.Node, Labels: labels, ReadOnly: s.ReadOnly, Lease: s.Lease, MisfireWindow: s.MisfireWindow, Grace: s.Grace,
			Concurrency: s.Concurrency, ManualRuns: s.ManualRuns, Retention: s.Retention, KeepLatest: s.KeepLatest,
		},
		BasePath: c.BasePath, PublicURL: c.PublicURL, LocalURL: localURL(listener), TrustedProxies: c.TrustedProxy, Log: log,
	}, definitions...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, n.Close()) }()
	if c.Handlers.Demo && !s.ReadOnly {
		if err := addSampleJobs(ctx, n); err != nil {
			return fmt.Errorf("--demo: %w", err)
		}
	}
	log.InfoContext(ctx, "listening", "address", listener.Addr().String(), "url", n.URL()+"/", "version", node.Version())
	return serve(ctx, n, listener, log)
}

// localURL reaches a listener from the same machine.
func localURL(listener net.Listener) string {
	address := listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		return fmt.Sprintf("http://localhost:%d", address.Port)
	}
	return "http://" + address.String()
}
