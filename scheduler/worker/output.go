package worker

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/belfry/belfry/internal/base/protocol"
	"github.com/belfry/belfry/scheduler/internal/runlog"
)

const (
	// mostHeld is the memory for one attempt's lines that are not yet stored.
	mostHeld = 1 << 20
	// lineOverhead is what a line costs apart from its text.
	lineOverhead = 64
	// longestLogWait is how long the nodes may take no lines before log calls stop waiting for room.
	// Running work has to go on through an outage, so the oldest lines are dropped instead.
	longestLogWait = 5 * time.Second
	// mostPassedOver is when an ending stops waiting for lines that the nodes cannot store.
	mostPassedOver = 5
	roomCheck      = 20 * time.Millisecond
)

// allowance is the room for lines that is left in one call. It keeps a call under the megabyte at which proxies often stop.
type allowance struct{ bytes int }

func newAllowance() *allowance { return &allowance{bytes: 400 << 10} }

func sizeOf(line protocol.WorkerLine) int { return len(line.Text) + lineOverhead }

// output is what a handler has said, until a node has stored it.
type output struct {
	ctx     context.Context // The handler's.
	cleaner runlog.Cleaner
	hurry   func()

	mu sync.Mutex
	// A line gets its number when it is first sent, and keeps it until a node has answered for it.
	sent, unsent []protocol.WorkerLine
	lastNumber   int64
	held         int
	dropped      int
	stuckSince   time.Time // Since when lines have been held, and none stored.
	progress     *[2]int64 // Nil once it is stored.
	// passedOver counts the heartbeats in a row that got through only without lines.
	passedOver int
	result     string
	closed     bool
}

func (o *output) add(level slog.Level, text string) {
	line := protocol.WorkerLine{Level: level.String(), Text: strings.Clone(o.cleaner.Clean(text, runlog.LineLimit))}
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.held > mostHeld && time.Since(o.stuckSince) < longestLogWait && o.ctx.Err() == nil {
		o.wait()
	}
	if o.closed {
		return
	}
	if o.held == 0 {
		o.stuckSince = time.Now()
	}
	for o.held > mostHeld && len(o.unsent) > 0 {
		o.held -= sizeOf(o.unsent[0])
		o.unsent = o.unsent[1:]
		o.dropped++
	}
	o.unsent = append(o.unsent, line)
	o.held += sizeOf(line)
	o.hurry()
}

// wait frees the mutex for a moment.
func (o *output) wait() {
	o.mu.Unlock()
	defer o.mu.Lock()
	time.Sleep(roomCheck)
}

// Progress notes how far the attempt is.
func (o *output) Progress(done, total int64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.progress = &[2]int64{done, total}
	o.hurry()
}

// SetResult notes the text that the attempt leaves.
func (o *output) SetResult(text string) {
	text = o.cleaner.Clean(text, runlog.ResultLimit)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.result = text
}

// close waits until heartbeats have left no more lines than a finish can carry, and returns the result.
func (o *output) close(ctx context.Context) (result string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	for o.held > newAllowance().bytes && o.passedOver < mostPassedOver && ctx.Err() == nil {
		o.wait()
	}
	return o.result
}

// report gives the progress, and the oldest lines for which there is room.
func (o *output) report(token string, room *allowance) protocol.AttemptReport {
	o.mu.Lock()
	defer o.mu.Unlock()
	report := protocol.AttemptReport{Token: token}
	if o.progress != nil {
		report.Done, report.Total = &o.progress[0], &o.progress[1]
	}
	for i := 0; room.bytes > 0 && (i < len(o.sent) || o.numberNext()); i++ {
		report.Lines = append(report.Lines, o.sent[i])
		room.bytes -= sizeOf(o.sent[i])
	}
	return report
}

// numberNext moves one more line to those that are sent, if there is one.
func (o *output) numberNext() bool {
	var line protocol.WorkerLine
	switch {
	case o.dropped > 0:
		line = protocol.WorkerLine{Level: "WARN", Text: fmt.Sprintf("… [%d lines dropped: no node took them in time, and the worker had no room to keep them]", o.dropped)}
		o.held += sizeOf(line)
		o.dropped = 0
	case len(o.unsent) > 0:
		line, o.unsent = o.unsent[0], o.unsent[1:]
	default:
		return false
	}
	o.lastNumber++
	line.Number = o.lastNumber
	o.sent = append(o.sent, line)
	return true
}

// stored lets go of what a node has answered for.
func (o *output) stored(report protocol.AttemptReport, withLines bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if withLines {
		o.passedOver = 0
	} else {
		o.passedOver++
	}
	if o.progress != nil && report.Done == &o.progress[0] {
		o.progress = nil
	}
	for _, line := range report.Lines {
		o.held -= sizeOf(line)
		o.stuckSince = time.Now()
	}
	o.sent = o.sent[len(report.Lines):]
	if o.held > 0 {
		o.hurry()
	}
}
