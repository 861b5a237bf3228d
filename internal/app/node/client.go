package node

import (
	"context"
	"errors"

	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/base/tracing"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/agent"
	"github.com/belfry/belfry/scheduler/job"
)

// OpenForClient gives a scheduler that is never run, on stores that the caller must close.
func OpenForClient(ctx context.Context, cfg Config, definitions ...job.Definition) (*stores.Stores, *scheduler.Scheduler, error) {
	if err := scheduler.Check(definitions...); err != nil {
		return nil, nil, err
	}
	// A new data folder would take tasks that no node ever sees.
	cfg.Stores.Existing, cfg.Stores.RedisOptional, cfg.Stores.Log = true, true, cfg.Log
	opened, err := stores.Open(ctx, cfg.Stores)
	if err != nil {
		return nil, nil, err
	}
	settings := scheduler.Config{Log: cfg.Log, TracerProvider: tracing.ForClient(cfg.Scheduler.TracerProvider)}
	s, _, err := agent.NewSchedulerWithoutAgents(opened, settings, definitions...)
	if err != nil {
		return nil, nil, errors.Join(err, opened.Close())
	}
	return opened, s, nil
}
