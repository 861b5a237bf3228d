package cli

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// mostGarbage is how much garbage a busy node may gather between collections, where Go would allow it less.
const mostGarbage = 128 << 20

// paceCollector gives a busy node room for a second's garbage. Its heap is small, so Go would collect
// several times a second, for a fifth of the node's CPU. An idle node keeps Go's pace and so its small
// size, and so does one that has been given a GOGC.
func paceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	heap := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(heap)
	for percent := usualPercent; ; {
		allocatedBefore := heap[0].Value.Uint64()
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
		metrics.Read(heap)
		if next := collectorPercent(heap[0].Value.Uint64()-allocatedBefore, heap[1].Value.Uint64()); next != percent {
			percent = next
			debug.SetGCPercent(percent)
		}
	}
}

const usualPercent = 100

// collectorPercent is the GOGC for a heap of some live bytes, from which so many were allocated in a second.
func collectorPercent(allocated, live uint64) int {
	const smallestHeap = 4 << 20 // Go counts a smaller heap as this much.
	return max(usualPercent, int(100*min(allocated, mostGarbage)/max(live, smallestHeap)))
}
