// Package process is what passes between the runner and a handler that runs a process, beyond what
// passes for any handler.
package process

import (
	"context"
	"sync"
	"time"
)

// Link belongs to one attempt. The zero value is that of an attempt with no process.
type Link struct {
	mu       sync.Mutex
	grace    time.Duration
	endGrace func()
	exitCode *int
}

type linkKey struct{}

// WithLink gives an attempt's handler the link.
func WithLink(ctx context.Context, link *Link) context.Context {
	return context.WithValue(ctx, linkKey{}, link)
}

// LinkOf returns the attempt's link. Outside an attempt it returns one that nobody reads.
func LinkOf(ctx context.Context) *Link {
	if link, ok := ctx.Value(linkKey{}).(*Link); ok {
		return link
	}
	return &Link{}
}

// SetGrace says how long the process may take to stop, and how to cut that short.
func (l *Link) SetGrace(grace time.Duration, end func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.grace, l.endGrace = grace, end
}

// Grace is how long the process may take to stop.
func (l *Link) Grace() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.grace
}

// EndGrace is for when another node is about to run the execution. The attempt's context cannot say
// so if it has ended already, for another cause.
func (l *Link) EndGrace() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.endGrace != nil {
		l.endGrace()
	}
}

// SetExitCode says how the process ended.
func (l *Link) SetExitCode(code int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.exitCode = &code
}

// ExitCode is nil if no process has ended.
func (l *Link) ExitCode() *int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.exitCode
}
