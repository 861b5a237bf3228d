package alert

import (
	"cmp"
	"slices"
	"time"
)

// A mail server can take a message for some recipients and tell Belfry to try the others later, as it
// does for greylisting or a full mailbox. The channel then counts the alerts as delivered, so that
// nobody else waits or gets a copy, and remembers each deferred recipient. Whenever it has no new
// alerts, it resends to one of those all that it has delivered since they were first refused.

// deferral is a recipient who has yet to get some delivered alerts.
type deferral struct {
	Recipient string `json:"recipient"`        // As the channel's settings have it.
	After     int64  `json:"after"`            // The number of the last alert before those.
	Doubts    int    `json:"doubts,omitempty"` // How many resent messages may have arrived.

	// FinalRefusals is the channel's error once nobody waits. It names the recipients who were refused for good.
	FinalRefusals string `json:"final_refusals,omitempty"`
}

// resends reports whether the channel's next message is for its first deferred recipient.
func (row *channelRow) resends() bool { return row.Queued == row.Delivered && len(row.Deferrals) > 0 }

// dueAt is when the channel's next message may leave.
func (row *channelRow) dueAt() int64 {
	if row.resends() {
		return max(row.NextAttemptAt, row.ResendAt)
	}
	return row.NextAttemptAt
}

// forFirstDeferral gives the channel as it would be if that were its only recipient.
func (row *channelRow) forFirstDeferral() *channelRow {
	only, first := *row, row.Deferrals[0]
	only.Mail.To, only.Delivered = []string{first.Recipient}, first.After
	return &only
}

// addDeferrals remembers the recipients who did not get the alerts after a number. One who is
// remembered already keeps their earlier number.
func (row *channelRow) addDeferrals(recipients []string, after, resendAt int64) {
	for _, recipient := range recipients {
		if row.placeOfDeferral(recipient) < 0 {
			row.Deferrals = append(row.Deferrals, deferral{Recipient: recipient, After: after})
			row.ResendAt = resendAt
		}
	}
	row.dropStaleDeferrals()
}

func (row *channelRow) keepFinalRefusals(failure string) {
	for i := range row.Deferrals {
		row.Deferrals[i].FinalRefusals = failure
	}
}

func (row *channelRow) placeOfDeferral(recipient string) int {
	return slices.IndexFunc(row.Deferrals, func(d deferral) bool { return d.Recipient == recipient })
}

// dropStaleDeferrals forgets those who are no longer recipients. ResendAt is 0 just while there are no deferrals.
func (row *channelRow) dropStaleDeferrals() {
	row.Deferrals = slices.DeleteFunc(row.Deferrals, func(d deferral) bool { return !slices.Contains(row.Mail.To, d.Recipient) })
	if len(row.Deferrals) == 0 {
		row.Deferrals, row.ResendAt = nil, 0
	}
}

// noteResend stores how a message to a deferred recipient went. One who must be tried again goes
// behind the others, so that a mailbox that stays full holds up nobody.
func (row *channelRow) noteResend(recipient string, o outcome, wait time.Duration, now int64) {
	place := row.placeOfDeferral(recipient)
	if place < 0 {
		return
	}
	tried := row.Deferrals[place]
	row.Deferrals = slices.Delete(row.Deferrals, place, place+1)
	if o.inDoubt {
		tried.Doubts++
	}
	if o.finalRefusals != "" {
		row.keepFinalRefusals(cmp.Or(tried.FinalRefusals, o.finalRefusals))
	} else if !o.arrived && tried.Doubts < mostDoubts {
		row.Deferrals = append(row.Deferrals, tried)
		row.ResendAt = now + wait.Milliseconds()
	}
	row.dropStaleDeferrals()
	// The error goes on naming the recipients who still wait.
	if !o.arrived || len(row.Deferrals) == 0 {
		row.noteFailure(cmp.Or(o.failure, tried.FinalRefusals), now)
	}
}
