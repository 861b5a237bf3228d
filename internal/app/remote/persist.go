package remote

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/belfry/belfry/internal/base/duration"
)

const (
	firstPause   = 100 * time.Millisecond
	longestPause = 2 * time.Second
	// shortPatience is for a node's own fault, and for a proxy that fails before any node has been reached.
	shortPatience = 10 * time.Second
	// noticeAfter keeps a single failed call from being remarked on.
	noticeAfter = time.Second
)

// ErrOutcomeUnknown is in the error of a change that was sent, and got no answer that says what became of it.
var ErrOutcomeUnknown = errors.New("the request may or may not have been carried out")

// persist tries one server after another until a call is answered, or patience runs out.
func (c *Client) persist(ctx context.Context, request Request, call func(server string) error) error {
	var failingSince time.Time
	var noticed, answered, mayHaveChanged bool
	giveUp := func(cause error) error {
		if mayHaveChanged {
			return fmt.Errorf("%w; %w", cause, ErrOutcomeUnknown)
		}
		return cause
	}
	pause := firstPause
	for tries := 1; ; tries++ {
		err := c.recognize(ctx, c.Server())
		recognized := err == nil
		if recognized {
			err = call(c.Server())
		}
		failure, passing := errors.AsType[*outage](err)
		if err == nil {
			return nil
		} else if !passing {
			return giveUp(err)
		}
		mayHaveChanged = mayHaveChanged || recognized && !failure.unsent && request.Method != http.MethodGet
		switch {
		case ctx.Err() != nil:
			return giveUp(context.Cause(ctx))
		case mayHaveChanged && !request.Repeatable:
			return giveUp(failure.cause)
		}
		if failingSince.IsZero() {
			failingSince = time.Now()
		}
		answered = answered || failure.answered
		c.turn++
		if tries%len(c.Servers) != 0 {
			continue
		}
		failingFor, patience := time.Since(failingSince), c.patience(answered, failure.lasting)
		if failingFor >= patience {
			return giveUp(failure.cause)
		}
		if !noticed && failingFor >= noticeAfter && len(c.isBelfry) > 0 && c.Notices != nil {
			fmt.Fprintf(c.Notices, "belfry: %v; trying again for up to %s\n", failure.cause, duration.Format(patience))
			noticed = true
		}
		if err := Sleep(ctx, pause); err != nil {
			return giveUp(err)
		}
		pause = min(2*pause, longestPause)
	}
}

// patience is none for an address at which nothing has ever answered, since that is most likely a mistake.
func (c *Client) patience(answered, lasting bool) time.Duration {
	switch {
	case len(c.isBelfry) > 0 && !lasting:
		return c.Patience
	case answered:
		return min(c.Patience, shortPatience)
	}
	return 0
}

// Sleep waits, unless the context ends first.
func Sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(wait):
		return nil
	}
}
