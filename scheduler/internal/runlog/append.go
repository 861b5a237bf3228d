package runlog

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"

	"github.com/belfry/belfry/scheduler/internal/store"
)

// sizesPerRead is how many stored lines are measured at a time, to find where a cut ends.
const sizesPerRead = 2000

func linesCutText(lines int64) string {
	return fmt.Sprintf("… [%d lines cut: an attempt keeps the start and the end of its log, 10 MiB in all]", lines)
}

// Append stores lines that a worker has numbered, under the same limits as a node's. No node keeps
// anything between two calls: how far the log has come is in the attempt's row, which the caller has locked.
func Append(session *store.Session, attempt *store.WorkerAttempt, lines []store.LogLine) error {
	lines, err := unstored(session, attempt, lines)
	if err != nil || len(lines) == 0 {
		return err
	}
	extent := &attempt.Log
	for _, line := range lines {
		extent.Bytes += int64(max(len(line.Text), leastLine))
		if extent.TailFrom == 0 && extent.Bytes > LogLimit/2 && line.Number > extent.LastLine {
			extent.TailFrom = line.Number
		}
		extent.LastLine = max(extent.LastLine, line.Number)
	}
	if err := session.SaveLogLines(lines); err != nil {
		return err
	}
	if err := cutTail(session, attempt, lines[0].LoggedAt); err != nil {
		return err
	}
	return session.SaveLogExtent(attempt)
}

// unstored orders the lines, and leaves out those that were sent before. A line that was overtaken by
// later ones still gets its place, as long as the head of the log has room.
func unstored(session *store.Session, attempt *store.WorkerAttempt, lines []store.LogLine) ([]store.LogLine, error) {
	lines = slices.SortedStableFunc(slices.Values(lines), func(a, b store.LogLine) int { return cmp.Compare(a.Number, b.Number) })
	lines = slices.CompactFunc(lines, func(a, b store.LogLine) bool { return a.Number == b.Number })
	extent := attempt.Log
	if len(lines) == 0 || lines[0].Number > extent.LastLine {
		return lines, nil
	}
	sizes, err := session.LineSizes(attempt.Key(), lines[0].Number, len(lines))
	stored := make(map[int64]bool, len(sizes))
	for _, size := range sizes {
		stored[size.Number] = true
	}
	knownThrough, room := extent.LastLine, LogLimit/2-extent.Bytes
	if len(sizes) == len(lines) {
		knownThrough = sizes[len(sizes)-1].Number
	}
	return slices.DeleteFunc(lines, func(line store.LogLine) bool {
		if line.Number > extent.LastLine {
			return false
		}
		if stored[line.Number] || line.Number > knownThrough {
			return true
		}
		room -= int64(max(len(line.Text), leastLine))
		return room < 0
	}), err
}

// cutTail deletes the oldest lines of the tail until the log is within its limit, and marks the place.
func cutTail(session *store.Session, attempt *store.WorkerAttempt, now int64) error {
	extent := &attempt.Log
	if extent.Bytes <= LogLimit {
		return nil
	}
	next := extent.TailFrom + min(extent.LinesCut, 1) // The marker itself does not count.
	for extent.Bytes > LogLimit {
		sizes, err := session.LineSizes(attempt.Key(), next, sizesPerRead)
		if err != nil || len(sizes) == 0 {
			return err
		}
		for i := 0; i < len(sizes) && extent.Bytes > LogLimit; i++ {
			extent.Bytes -= max(sizes[i].Bytes, leastLine)
			extent.LinesCut++
			next = sizes[i].Number + 1
		}
	}
	if err := session.DropLogLines(attempt.ExecutionID, attempt.Attempt, extent.TailFrom, next-1); err != nil {
		return err
	}
	return session.SaveLogLines([]store.LogLine{{
		ExecutionID: attempt.ExecutionID, Attempt: attempt.Attempt, Number: extent.TailFrom,
		LoggedAt: now, Level: slog.LevelWarn, Text: linesCutText(extent.LinesCut),
	}})
}
