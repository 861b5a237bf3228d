package remote

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/belfry/belfry/internal/base/duration"
)

const (
	firstPause   = 100 * time.Millisecond
	longestPause = 2 * time.Second
	// firstPatience is for a proxy that fails before any node has been reached, which a wrong address also explains.
	firstPatience = 10 * time.Second
	// noticeAfter keeps a single failed call from being remarked on.
	noticeAfter = time.Second
)

// ErrOutcomeUnknown is in the error of a change that was sent, and got no answer that says what became of it.
var ErrOutcomeUnknown = errors.New("the request may or may not have been carried out")

// persist tries one server after another until a call is answered, or patience runs out.
func (c *Client) persist(ctx context.Context, repeatable bool, call func(server string) error) error {
	var failingSince time.Time
	pause, noticed, answered := firstPause, false, false
	for tries := 1; ; tries++ {
		err := c.recognize(ctx, c.Server())
		recognized := err == nil
		if recognized {
			err = call(c.Server())
		}
		failure, passing := errors.AsType[*outage](err)
		switch {
		case !passing:
			return err
		case ctx.Err() != nil:
			return ctx.Err()
		case recognized && !failure.unsent && !repeatable:
			return fmt.Errorf("%w; %w", failure.cause, ErrOutcomeUnknown)
		}
		if failingSince.IsZero() {
			failingSince = time.Now()
		}
		answered = answered || failure.answered
		if c.turn++; tries%len(c.Servers) != 0 {
			continue
		}
		failingFor := time.Since(failingSince)
		if failingFor >= c.patience(answered) {
			return failure.cause
		}
		if !noticed && failingFor >= noticeAfter && len(c.isBelfry) > 0 && c.Notices != nil {
			fmt.Fprintf(c.Notices, "belfry: %v; trying again for up to %s\n", failure.cause, duration.Format(c.Patience))
			noticed = true
		}
		if err := Sleep(ctx, pause); err != nil {
			return err
		}
		pause = min(2*pause, longestPause)
	}
}

// patience is none for an address at which nothing has ever answered, since that is most likely a mistake.
func (c *Client) patience(answered bool) time.Duration {
	switch {
	case len(c.isBelfry) > 0:
		return c.Patience
	case answered:
		return min(c.Patience, firstPatience)
	}
	return 0
}

// Sleep waits, unless the context ends first.
func Sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(wait):
		return nil
	}
}
