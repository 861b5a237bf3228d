package alert

import (
	"context"
	"time"
)

// Hurry shortens the waits between messages, and sets how long a receiver has.
func (s *Service) Hurry(timeout time.Duration) {
	s.pace = pace{
		gap: 10 * time.Millisecond, timeout: timeout, renewal: 20 * time.Millisecond, storing: time.Minute,
		mailStep: timeout, mailAccept: time.Minute, mailTest: time.Minute, resend: 10 * time.Millisecond,
	}
}

// NeverWait takes the waits between messages away.
func (s *Service) NeverWait() { s.pace.gap = 0 }

// Step does the leader's chores once, whoever leads.
func (s *Service) Step(ctx context.Context) error {
	if err := s.queue(ctx); err != nil {
		return err
	}
	return s.dispatch(ctx)
}
