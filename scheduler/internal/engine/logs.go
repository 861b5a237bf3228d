package engine

import (
	"context"
	"strings"

	"github.com/belfry/belfry/scheduler/internal/store"
)

// wakeReaders tells every node which executions have moved on. A slow Redis holds up only this.
func (n *Node) wakeReaders(ctx context.Context) {
	for ids := n.moved.Take(ctx, store.BatchSize); ids != nil; ids = n.moved.Take(ctx, store.BatchSize) {
		if !n.redis.isUp() {
			continue
		}
		names := make([]string, len(ids))
		for i, id := range ids {
			names[i] = id.String()
		}
		n.stores.Notices.Publish(ctx, TopicLogs, strings.Join(names, ","))
	}
}
