package alert

import (
	"context"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
)

// A leader with no secret key cannot open a channel's credentials, so the nodes that have the key stand in.

const (
	// standInDelay is how long a channel is left to the leader, and how often the other nodes look.
	standInDelay = 2 * time.Second
	// keylessPatience is how long a leader with no key waits for a stand-in. Then it tries the channel
	// itself, so that the channel shows as failing, and why.
	keylessPatience = 30 * time.Second
)

// StandIn delivers, until ctx ends, to the channels with credentials that the leader leaves waiting.
func (s *Service) StandIn(ctx context.Context) {
	if s.config.Stores.Sealer.Ready() != nil || s.config.Scheduler.ReadOnly() {
		return
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(standInDelay):
		}
		err := s.deliverDue(ctx, func(row *channelRow) bool { return row.Credentials != "" && s.overdue(row, standInDelay) })
		if err != nil && ctx.Err() == nil && !problem.Is(err, problem.Unavailable) { // The scheduler reports an outage.
			s.config.Log.Warn("delivering alerts for the leader failed", "error", err)
		}
	}
}

func (s *Service) leftToStandIns(row *channelRow) bool {
	return row.Credentials != "" && s.config.Stores.Sealer.Ready() != nil && !s.overdue(row, keylessPatience)
}

func (s *Service) overdue(row *channelRow, by time.Duration) bool {
	return s.now()-row.dueAt() >= by.Milliseconds()
}
