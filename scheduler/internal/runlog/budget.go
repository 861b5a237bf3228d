package runlog

import (
	"time"

	"github.com/belfry/belfry/scheduler/internal/store"
)

const (
	// nodeBudget is the memory for all of a node's lines that are not stored yet.
	nodeBudget = 32 << 20
	// attemptReserve is what an attempt may hold when the budget is full, so that one that logs a
	// few lines does not wait behind a flood.
	attemptReserve = 16 << 10
	// nodeCeiling is where even the reserve is refused. There can be any number of attempts that
	// have ended with lines in theirs.
	nodeCeiling = nodeBudget * 3 / 2

	// These are what a line and a buffer cost apart from their texts.
	lineOverhead   = 96
	bufferOverhead = 512

	// longestLogWait is how long the database may take no lines before log calls stop waiting for
	// room. Running work has to go on through an outage, so lines are dropped instead.
	longestLogWait = 5 * time.Second
	// roomCheck is how often a waiting log call looks for room that other attempts have freed.
	roomCheck = 200 * time.Millisecond
)

// The reasons for which lines are counted as dropped.
const (
	noRoom  = "no_room"
	refused = "refused"
	notHeld = "not_held"
)

func memoryOf(line store.LogLine) int { return len(line.Text) + lineOverhead }

// hasRoom reports whether a buffer may take more memory. Any attempt may use the first half of the
// budget. The second half is for those that hold less than an even share, so floods cannot take it.
func (w *Writer) hasRoom(b *Buffer, memory int) bool {
	own, all := b.charged+memory, w.charged+memory
	if all > nodeCeiling {
		return false
	}
	if b.charged == 0 || own <= attemptReserve || all <= nodeBudget/2 {
		return true
	}
	return all <= nodeBudget && own <= nodeBudget/2/w.buffersCharged
}

// account brings the budget and the queue of buffers up to date, after a buffer's lines have changed.
func (w *Writer) account(b *Buffer) {
	if b.charged > 0 {
		w.charged -= b.charged
		w.buffersCharged--
		b.charged = 0
	}
	if b.lines.empty() {
		return
	}
	b.charged = b.lines.memory + bufferOverhead
	w.charged += b.charged
	w.buffersCharged++
	if !b.linesQueued {
		b.linesQueued = true
		w.queueLines(b)
	}
}

// discard gives up all of a buffer's lines, and any that it is given later.
func (w *Writer) discard(b *Buffer, reason string) {
	count := len(b.lines.head) + len(b.lines.tail) + len(b.overflow.lines)
	w.dropped.WithLabelValues(reason).Add(float64(count))
	b.lostLines = b.lostLines || count > 0
	b.lines, b.overflow, b.closed = backlog{}, overflow{}, true
	w.account(b)
	b.announceChange()
}

// overflow holds the latest of the lines that found no room and could not wait, since the end of a
// log is where a failure shows.
type overflow struct {
	lines   []store.LogLine
	memory  int
	dropped int
}

// add keeps a line, and returns how many older ones it pushed out.
func (o *overflow) add(line store.LogLine) (dropped int) {
	o.lines = append(o.lines, line)
	o.memory += memoryOf(line)
	for o.memory > attemptReserve && len(o.lines) > 1 {
		o.memory -= memoryOf(o.lines[0])
		o.lines[0] = store.LogLine{}
		o.lines = o.lines[1:]
		dropped++
	}
	o.dropped += dropped
	return dropped
}
