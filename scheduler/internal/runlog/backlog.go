package runlog

import (
	"cmp"
	"log/slog"

	"github.com/belfry/belfry/scheduler/internal/store"
)

const (
	// leastLine is what even an empty line counts for against LogLimit, so that their number is bounded too.
	leastLine = 32
	// spanBytes is how much of the tail is cut at a time. A size for every line would cost an
	// attempt up to a megabyte, even with all of its lines stored.
	spanBytes = 16 << 10
)

// backlog numbers an attempt's lines, and holds those that are not stored yet. Past LogLimit it
// keeps the first half of the log and a rolling last half, so that the live view goes on.
type backlog struct {
	head, tail []store.LogLine
	memory     int // Of the lines in head and tail.

	// These cover stored lines too.
	last                 int64 // The latest line's number.
	headBytes, tailBytes int
	tailSpans            []span

	// The marker of the cut takes the number of the first line that was cut.
	cutFrom, cutThrough int64
	cutAt               int64
	cutStoredThrough    int64
}

// span is a run of the tail's lines.
type span struct {
	first, last int64
	bytes       int
}

// batch is the next lines to store, in order. Storing it twice, or only its start, does no harm.
type batch struct {
	lines []store.LogLine
	// If deleteThrough is not 0, these stored lines have been cut, and the first of lines is the marker.
	deleteFrom, deleteThrough int64
}

func (l *backlog) empty() bool {
	return len(l.head)+len(l.tail) == 0 && l.cutThrough == l.cutStoredThrough
}

func (l *backlog) add(line store.LogLine) {
	l.last++
	line.Number = l.last
	l.memory += memoryOf(line)
	size := max(len(line.Text), leastLine)
	if len(l.tailSpans) == 0 && l.headBytes+size <= LogLimit/2 {
		l.head = append(l.head, line)
		l.headBytes += size
		return
	}
	l.tail = append(l.tail, line)
	l.tailBytes += size
	if len(l.tailSpans) == 0 || l.tailSpans[len(l.tailSpans)-1].bytes >= spanBytes {
		l.tailSpans = append(l.tailSpans, span{first: line.Number})
	}
	newest := &l.tailSpans[len(l.tailSpans)-1]
	newest.last = line.Number
	newest.bytes += size

	for l.headBytes+l.tailBytes > LogLimit {
		oldest := l.tailSpans[0]
		l.tailSpans = l.tailSpans[1:]
		l.tailBytes -= oldest.bytes
		l.cutFrom, l.cutThrough, l.cutAt = cmp.Or(l.cutFrom, oldest.first), oldest.last, line.LoggedAt
		l.tail = l.without(l.tail, oldest.last)
	}
}

// without lets go of the lines up to and including a number.
func (l *backlog) without(lines []store.LogLine, through int64) []store.LogLine {
	for len(lines) > 0 && lines[0].Number <= through {
		l.memory -= memoryOf(lines[0])
		lines[0] = store.LogLine{}
		lines = lines[1:]
	}
	if len(lines) == 0 {
		return nil
	}
	return lines
}

// next copies the oldest lines, up to about an amount of memory. They stay here until they are removed.
func (l *backlog) next(memory int) batch {
	var next batch
	source := l.head
	if len(source) == 0 { // Lines are stored in order, or a live reader would pass some by.
		source = l.tail
		if l.cutThrough > l.cutStoredThrough {
			text := linesCutText(l.cutThrough - l.cutFrom + 1)
			next.lines = []store.LogLine{{Number: l.cutFrom, LoggedAt: l.cutAt, Level: slog.LevelWarn, Text: text}}
			next.deleteFrom, next.deleteThrough = max(l.cutFrom, l.cutStoredThrough)+1, l.cutThrough
		}
	}
	for _, line := range source {
		if memory <= 0 {
			break
		}
		next.lines = append(next.lines, line)
		memory -= memoryOf(line)
	}
	return next
}

// remove lets go of a batch that has been dealt with.
func (l *backlog) remove(done batch) {
	through := done.lines[len(done.lines)-1].Number
	l.head = l.without(l.head, through)
	l.tail = l.without(l.tail, through)
	l.cutStoredThrough = max(l.cutStoredThrough, done.deleteThrough)
}
