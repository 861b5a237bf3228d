package node

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/belfry/belfry/internal/base/faultlog"
	"github.com/belfry/belfry/internal/base/tracing"
)

// startTraces gives the scheduler the provider that the OTEL_* variables describe, unless it has a
// program's own. It returns the one that it made, if any, for the caller to close.
func (c *Config) startTraces(ctx context.Context) (*tracing.Provider, error) {
	if c.Scheduler.TracerProvider != nil {
		return nil, nil
	}
	provider, err := tracing.FromEnvironment(ctx, Version(), faultlog.Wrap(cmp.Or(c.Log, slog.Default())))
	if provider != nil {
		c.Scheduler.TracerProvider = provider
	}
	return provider, err
}
