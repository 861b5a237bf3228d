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

	"github.com/belfry/belfry/internal/base/outbound"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
)

const errorLimit = 400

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
	addressed := row
	if row.resends() {
		addressed = row.forFirstDeferral()
	}
	m, err := s.waiting(ctx, addressed)
	if err != nil {
		return err
	}
	m.isResent = row.resends()
	// The time is taken first, so that a node that freezes posts nothing under a lapsed claim.
	began, claim := time.Now(), s.claimEnd()
	if claimed, err := s.session(ctx).claim(row, claim); !claimed {
		return err
	}
	s.sending.Go(func() {
		if row.Kind != Email {
			sending, cancel := context.WithDeadlineCause(s.open, began.Add(s.pace.timeout), silenceError(s.pace.timeout))
			defer cancel()
			s.conclude(row, claim, s.send(sending, row, m))
			return
		}
		sending, cancel := context.WithCancel(s.open)
		defer cancel()
		stopRenewing := s.keepClaim(row, claim, cancel)
		sent := s.send(sending, addressed, m)
		s.conclude(row, stopRenewing(), sent)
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

// send gives up when ctx ends. If that is for a silenceError, the outcome says so.
func (s *Service) send(ctx context.Context, row *channelRow, m message) outcome {
	ctx = outbound.WithNetwork(ctx, s.config.Network)
	c, err := s.unseal(row)
	switch {
	case err != nil:
	case row.Kind == Email:
		err = mailer{row.Mail, c.Secret, s.pace}.send(ctx, m)
	default:
		err = post(ctx, formats[row.Kind], c, m)
	}
	if err == nil {
		return outcome{arrived: true}
	}
	refused, refusesRecipients := errors.AsType[recipientsError](err)
	_, inDoubt := errors.AsType[doubtError](err)
	if deadline, bounded := ctx.Deadline(); bounded && !time.Now().Before(deadline) {
		<-ctx.Done() // A dial can time out just before its context does.
	}
	if !refused.reachedOthers && ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if refusesRecipients && m.isResent { // The channel's other recipients got the message before.
		err = recipientsError{replies: refused.replies, reachedOthers: true}
	}
	o := outcome{arrived: refused.reachedOthers, inDoubt: inDoubt, failure: s.describe(err, c), deferred: refused.deferred}
	if len(refused.final) > 0 {
		o.finalRefusals = s.describe(recipientsError{replies: refused.final, reachedOthers: true}, c)
	}
	return o
}

// describe puts a failure on one line, without the channel's credentials.
func (s *Service) describe(err error, c credentials) string {
	failure := c.cleaner(s.config.Network).Clean(wordingOf(err).String(), errorLimit)
	return strings.Join(strings.Fields(failure), " ")
}

// conclude stores how a delivery went and ends its claim. It outlasts an outage of SQL, since
// giving up would send the message twice.
func (s *Service) conclude(sent *channelRow, claim int64, o outcome) {
	interrupted := !o.arrived && s.open.Err() != nil
	if o.failure != "" && !interrupted {
		s.config.Log.Warn("an alert could not be delivered", "channel", sent.Name, "error", o.failure)
	}
	record := func(tx session, row *channelRow) error {
		if o.arrived {
			row.Delivered = max(row.Delivered, sent.Queued)
			row.addDeferrals(o.deferred, sent.Delivered, s.now()+s.pace.resend.Milliseconds())
		}
		if row.ClaimedUntil != claim {
			return nil
		}
		row.ClaimedUntil = 0
		if interrupted || !o.arrived && row.Version != sent.Version { // An edit may have mended it.
			return nil
		}
		if sent.resends() {
			row.noteResend(sent.Deferrals[0].Recipient, o, s.pace.resend, s.now())
			row.NextAttemptAt = s.now() + s.pace.gap.Milliseconds()
			return nil
		}
		row.note(o, s.now())
		return tx.giveUp(row, row.planNext(o, sent.Queued, s.pace.gap, s.now()))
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

func (s *Service) amend(ctx context.Context, id scheduler.ID, change func(session, *channelRow) error) error {
	return s.transact(ctx, func(tx session) error {
		row, err := tx.locking().channel(id)
		if err != nil {
			return err
		}
		if err := change(tx, &row); err != nil {
			return err
		}
		return tx.saveChannel(&row)
	})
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
	limit := s.pace.timeout
	if row.Kind == Email {
		limit = s.pace.mailTest
	}
	sending, cancel := context.WithTimeoutCause(ctx, limit, silenceError(limit))
	defer cancel()
	sent := s.send(sending, &row, s.message(&row, "test-"+rand.Text()))
	err = s.amend(ctx, id, func(_ session, current *channelRow) error {
		if sent.arrived {
			current.retryNow()
		}
		current.note(sent, s.now())
		row = *current
		return nil
	})
	return row.channel(), err
}
