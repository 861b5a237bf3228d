package alert

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/duration"
	"github.com/belfry/belfry/internal/base/outbound"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
)

const (
	// claimSlack is how long past a receiver's timeout a node has to store how a delivery went.
	claimSlack     = 5 * time.Second
	longestBackoff = time.Minute
	errorLimit     = 400
)

// dispatch is the leader's chore that starts deliveries. It waits for none of them.
func (s *Service) dispatch(ctx context.Context) error {
	return s.deliverDue(ctx, func(row *channelRow) bool { return !s.leftToStandIns(row) })
}

func (s *Service) deliverDue(ctx context.Context, chosen func(*channelRow) bool) error {
	due, err := s.session(ctx).dueChannels(s.now())
	for i := 0; err == nil && i < len(due); i++ {
		if chosen(&due[i]) {
			err = s.deliver(ctx, &due[i])
		}
	}
	return err
}

func (s *Service) deliver(ctx context.Context, row *channelRow) error {
	m, err := s.waiting(ctx, row)
	if err != nil {
		return err
	}
	// The deadline is set first, so that a node that freezes sends nothing under a lapsed claim.
	deadline, until := time.Now().Add(s.pace.timeout), s.now()+(s.pace.timeout+claimSlack).Milliseconds()
	if claimed, err := s.session(ctx).claim(row, until); !claimed {
		return err
	}
	s.sending.Go(func() {
		sending, cancel := context.WithDeadline(s.open, deadline)
		defer cancel()
		s.conclude(row, until, s.send(sending, row, m))
	})
	return nil
}

// waiting merges all that a channel has not delivered into one message.
func (s *Service) waiting(ctx context.Context, row *channelRow) (message, error) {
	m := s.message(row, fmt.Sprintf("%s-%d-%d", row.ID, row.Delivered+1, row.Queued))
	m.total = row.Queued - row.Delivered
	var err error
	if m.counts, err = s.session(ctx).countWaiting(row); err != nil {
		return m, err
	}
	m.alerts, err = s.session(ctx).latest(row.ID, row.Delivered, row.Queued, alertsListed)
	slices.Reverse(m.alerts)
	return m, err
}

func (s *Service) message(row *channelRow, id string) message {
	return message{
		id: id, at: s.config.Scheduler.Now(), channel: row.Name,
		portal: cmp.Or(s.config.PublicURL, row.PortalURL), catalogue: s.config.Catalogue(row.Language),
	}
}

// send is empty if the message arrived, and otherwise says why not, with no credential.
func (s *Service) send(ctx context.Context, row *channelRow, m message) (failure string) {
	ctx = outbound.WithNetwork(ctx, s.config.Network)
	c, err := s.unseal(row)
	switch {
	case err != nil:
	case row.Kind == Email:
		err = sendMail(ctx, row.Mail, c.Secret, m)
	default:
		err = post(ctx, formats[row.Kind], c, m)
	}
	switch deadline, _ := ctx.Deadline(); {
	case err == nil:
		return ""
	case !time.Now().Before(deadline): // A dial can time out just before its context does.
		return unanswered(duration.Format(s.pace.timeout)).String()
	}
	wording := unsent
	if _, answered := errors.AsType[rejectedError](err); answered {
		wording = rejected
	}
	return strings.Join(strings.Fields(c.cleaner(s.config.Network).Clean(wording(err.Error()).String(), errorLimit)), " ")
}

// conclude stores how a delivery went and ends its claim. It outlasts an outage of SQL, since
// giving up would send the message twice.
func (s *Service) conclude(sent *channelRow, claim int64, failure string) {
	interrupted := failure != "" && s.open.Err() != nil
	if failure != "" && !interrupted {
		s.config.Log.Warn("an alert could not be delivered", "channel", sent.Name, "error", failure)
	}
	record := func(row *channelRow) {
		if failure == "" {
			row.Delivered = max(row.Delivered, sent.Queued)
		}
		if row.ClaimedUntil != claim {
			return
		}
		row.ClaimedUntil = 0
		if !interrupted && (failure == "" || row.Version == sent.Version) { // An edit may have mended it.
			row.note(failure, s.now())
			row.NextAttemptAt = s.now() + min(s.pace.gap<<min(max(row.Failures-1, 0), 16), longestBackoff).Milliseconds()
		}
	}
	for {
		ctx, cancel := context.WithTimeout(context.Background(), s.pace.storing)
		err := s.amend(ctx, sent.ID, record)
		cancel()
		if !problem.Is(err, problem.Unavailable) || s.open.Err() != nil {
			if err != nil && !problem.Is(err, problem.NotFound) {
				s.config.Log.Warn("storing how an alert went failed", "channel", sent.Name, "error", err)
			}
			return
		}
		time.Sleep(200 * time.Millisecond)
	}
}

func (s *Service) amend(ctx context.Context, id scheduler.ID, change func(*channelRow)) error {
	return s.transact(ctx, func(tx session) error {
		row, err := tx.locking().channel(id)
		if err != nil {
			return err
		}
		change(&row)
		return tx.saveChannel(&row)
	})
}

func (row *channelRow) note(failure string, now int64) {
	if row.LastError = failure; failure == "" {
		row.Failures, row.FailingSince, row.DeliveredAt = 0, 0, now
	} else {
		row.Failures, row.FailingSince = row.Failures+1, cmp.Or(row.FailingSince, now)
	}
}

// retryNow ends the wait after a failure.
func (row *channelRow) retryNow() {
	if row.LastError != "" {
		row.Failures, row.NextAttemptAt = 0, 0
	}
}

// Test sends a test message from this node, and returns the channel as that left it: with an Error
// unless the message arrived.
func (s *Service) Test(ctx context.Context, id scheduler.ID) (Channel, error) {
	var row channelRow
	err := s.change(ctx, func(tx session) (err error) {
		if row, err = tx.channel(id); err != nil {
			return err
		}
		if s.config.Stores.Sealer.Ready() != nil { // That is this node's lack, so the channel must not show as failing.
			if _, err := s.unseal(&row); err != nil {
				return err
			}
		}
		return tx.audit(ctx, "channel.test", &row)
	})
	if err != nil {
		return Channel{}, err
	}
	sending, cancel := context.WithTimeout(ctx, s.pace.timeout)
	defer cancel()
	failure := s.send(sending, &row, s.message(&row, "test-"+rand.Text()))
	err = s.amend(ctx, id, func(current *channelRow) {
		if failure == "" {
			current.retryNow()
		}
		current.note(failure, s.now())
		row = *current
	})
	return row.channel(), err
}
