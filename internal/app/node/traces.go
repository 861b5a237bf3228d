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
func (c *Config) startTraces(ctx context.Context) *tracing.Provider {
	if c.Scheduler.TracerProvider != nil {
		return nil
	}
	log := faultlog.Wrap(cmp.Or(c.Log, slog.Default()))
	provider, err := tracing.FromEnvironment(ctx, Version(), log)
	if err != nil { // A platform may set the variables for every program, and that must not stop the jobs.
		log.Error("tracing is off, since its variables cannot be used", "error", err)
	} else if provider != nil {
		c.Scheduler.TracerProvider = provider
	}
	return provider
}
