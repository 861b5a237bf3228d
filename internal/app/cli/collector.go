package cli

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// A node that allocates less than quietGarbage in a second can afford to collect twice as often as Go would.
	quietGarbage = 16 << 20
	// mostGarbage is how much garbage a busy node may gather between collections, where Go would allow it less.
	mostGarbage = 128 << 20

	quietPercent, usualPercent = 50, 100
)

// paceCollector keeps a quiet node small, and gives a busy one room for a second's garbage. With its
// small heap, Go would collect several times a second, for a fifth of the node's CPU. A node that has
// been given a GOGC keeps it.
func paceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	heap := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(heap)
	for percent, next := usualPercent, quietPercent; ; {
		if next != percent {
			percent = next
			debug.SetGCPercent(percent)
		}
		allocatedBefore := heap[0].Value.Uint64()
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
		metrics.Read(heap)
		next = collectorPercent(heap[0].Value.Uint64()-allocatedBefore, heap[1].Value.Uint64())
	}
}

// collectorPercent is the GOGC for a heap of some live bytes, from which so many were allocated in a second.
func collectorPercent(allocated, live uint64) int {
	const smallestHeap = 4 << 20 // Go counts a smaller heap as this much.
	if allocated < quietGarbage {
		return quietPercent
	}
	return max(usualPercent, int(100*min(allocated, mostGarbage)/max(live, smallestHeap)))
}
