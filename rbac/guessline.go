package rbac

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
)

const (
	longestGuessLine = 64
	// After a wrong password the line rests as long as the hash took, up to this, so that guessing
	// takes about half a core at most.
	longestRest = 50 * time.Millisecond
)

// guessLine has a node check one password at a time. The others wait here, where they hold no
// connection, and not on the row lock of a limit.
type guessLine struct {
	turn    chan struct{}
	waiting atomic.Int32
}

func newGuessLine() *guessLine { return &guessLine{turn: make(chan struct{}, 1)} }

// enter waits for the caller's turn, unless the line is full.
func (l *guessLine) enter(ctx context.Context) error {
	place := l.waiting.Add(1)
	defer l.waiting.Add(-1)
	if place > longestGuessLine {
		return problem.New(problem.TooMany, "too many people are signing in: try again in a moment")
	}
	select {
	case l.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// leave ends a turn. The next one begins after the rest, which the caller does not wait for.
func (l *guessLine) leave(rest time.Duration) { time.AfterFunc(rest, func() { <-l.turn }) }
