package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/label"
	"github.com/belfry/belfry/internal/base/outbound"
	"github.com/belfry/belfry/scheduler/builtin"
	"github.com/belfry/belfry/scheduler/worker"
)

type workerCommand struct {
	Server         []string      `required:"" placeholder:"URL" help:"A node, or a proxy in front of the nodes. Repeatable: the next is tried when one fails."`
	Token          string        `placeholder:"TOKEN" help:"An API token of a user with the role worker. Prefer the variable: other users can see a flag."`
	Name           string        `placeholder:"NAME" help:"This worker's name (default: the host's)."`
	Label          []string      `placeholder:"KEY=VALUE" help:"A label that jobs can ask for. Repeatable."`
	Concurrency    int           `default:"100" help:"Most handlers running at once on this worker."`
	Grace          time.Duration `default:"${grace}" help:"How long running work may finish at shutdown."`
	StopWhenCutOff bool          `help:"Cancel running work when no node has answered for most of a lease, even if that is because all nodes are down."`
	Outbound       outboundFlags `embed:"" group:"Handlers' requests:"`
}

func (c *workerCommand) Run(ctx context.Context, p *program, log *slog.Logger) error {
	ctx, release := untilSignalled(ctx, c.Grace, log)
	defer release()

	switch {
	case strings.TrimSpace(c.Token) == "":
		return errors.New("set BELFRY_TOKEN to an API token of a user with the role worker")
	case c.Concurrency < 1:
		return errors.New("--concurrency: must be more than 0")
	}
	labels, err := label.Parse(c.Label...)
	if err != nil {
		return fmt.Errorf("--label: %w", err)
	}
	commands, err := builtin.Commands(p.commands)
	if err != nil {
		return fmt.Errorf("--config: %w", err)
	}
	network, err := outbound.NewNetwork(c.Outbound.settings())
	if err != nil {
		return err
	}
	return worker.Run(ctx, worker.Config{
		Servers: c.Server, Token: c.Token, Name: c.Name, Labels: labels, Concurrency: c.Concurrency, Grace: c.Grace,
		StopWhenCutOff: c.StopWhenCutOff, Network: network, Log: log,
	}, slices.Concat(p.definitions, commands)...)
}
