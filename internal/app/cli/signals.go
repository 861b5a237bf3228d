package cli

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/belfry/belfry/internal/base/duration"
)

// untilSignalled gives a node or a worker the context that ends at the first Ctrl-C or SIGTERM.
// Signals are then no longer caught, so a second one ends the process at once.
func untilSignalled(ctx context.Context, grace time.Duration, log *slog.Logger) (signalled context.Context, release func()) {
	signalled, stopCatching := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	stopWatching := context.AfterFunc(signalled, func() {
		stopCatching()
		log.Info("stopping when running work ends; a second signal stops at once", "grace", duration.Format(grace))
	})
	return signalled, func() {
		stopWatching()
		stopCatching()
	}
}
