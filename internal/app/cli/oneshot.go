package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/user"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/agent"
	"github.com/belfry/belfry/scheduler/executor"
)

// withStores runs a one-shot command, which is audited under the operating system's user.
func withStores(ctx context.Context, config stores.Config, work func(context.Context, *stores.Stores) error) error {
	actor := audit.Actor{Via: audit.CLI}
	if current, err := user.Current(); err == nil { // A container's user may have no name.
		actor.Name = current.Username
	}
	opened, err := stores.Open(ctx, config)
	if err != nil {
		return err
	}
	if opened.Made != "" {
		fmt.Fprintf(os.Stderr, "Made a new, empty database: %s\n", opened.Made)
	}
	return errors.Join(work(audit.WithActor(ctx, actor), opened), opened.Close())
}

func withAccess(ctx context.Context, config stores.Config, log *slog.Logger, work func(context.Context, *rbac.Service) error) error {
	return withStores(ctx, config, func(ctx context.Context, opened *stores.Stores) error {
		access, err := rbac.New(ctx, opened, log)
		if err != nil {
			return err
		}
		return work(ctx, access)
	})
}

// withScheduler gives a scheduler that never joins the cluster.
func withScheduler(ctx context.Context, config stores.Config, handlers handlerFlags, p *program, log *slog.Logger, work func(context.Context, *scheduler.Scheduler) error) error {
	definitions, err := handlers.definitions(p)
	if err != nil {
		return err
	}
	return withStores(ctx, config, func(ctx context.Context, opened *stores.Stores) error {
		s, _, err := agent.NewScheduler(opened, scheduler.Config{Log: log}, append(definitions, executor.ForChecking())...)
		if err != nil {
			return err
		}
		return work(ctx, s)
	})
}
