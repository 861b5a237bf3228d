package alert_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/emersion/go-smtp"

	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler/alert"
)

// atTheText has a server take a recipient, and then refuse the message for good.
const atTheText = -1

// refusingServer is a mail server whose answer to each recipient a test can change.
func refusingServer(t *testing.T) (d alert.Definition, received *inbox[string], answer func(recipient string, code int)) {
	var codes sync.Map
	d, received = mailServer(t, alert.NoTLS, func(s *mailSession, _ *smtp.Conn) {
		s.refusal = func(recipient string) int {
			stored, _ := codes.Load(recipient)
			code, _ := stored.(int)
			if code == atTheText {
				s.refusesText = true
				return 0
			}
			return code
		}
	})
	return d, received, func(recipient string, code int) { codes.Store(recipient, code) }
}

func TestADeferredRecipientGetsAllThatTheyMissedAndNobodyElseACopy(t *testing.T) {
	n := idle(t, openStores(t)).start()
	d, received, answer := refusingServer(t)
	d.Mail.To = []string{"full@example.com", "ada@example.com", "Bo <bo@example.com>"}
	id := n.add(d)
	n.run(n.job("early", "work"), "no")
	received.await(t, 1)

	answer("full@example.com", 452)
	answer("bo@example.com", 450)
	n.run(n.job("first", "work"), "no")
	received.await(t, 2)
	n.run(n.job("second", "work"), "no")
	received.await(t, 3)
	n.await(id, "it has tried one of them alone", func(c alert.Channel) bool {
		return c.Waiting == 0 && c.ReachesSome() && strings.Count(c.Error, "@") == 1
	})

	answer("bo@example.com", 0)
	late := received.await(t, 4)[3]
	contains(t, late, " to bo@example.com\n[Belfry] 2 alerts", "default/first failed", "default/second failed")
	lacks(t, late, "early")

	answer("full@example.com", 0)
	contains(t, received.await(t, 5)[4], " to full@example.com\n[Belfry] 2 alerts")
	n.await(id, "everyone is reached", func(c alert.Channel) bool { return c.Error == "" })
	if got := received.all(); len(got) != 5 {
		t.Errorf("got %q", got)
	}
}

func TestARecipientWhoIsRefusedForGoodOrRemovedIsNoLongerTried(t *testing.T) {
	n := idle(t, openStores(t)).start()
	d, received, answer := refusingServer(t)
	d.Mail.To = []string{"ada@example.com", "gone@example.com", "removed@example.com"}
	answer("gone@example.com", 450)
	answer("removed@example.com", 450)
	id := n.add(d)
	n.run(n.job("a", "work"), "no")
	n.await(id, "it has delivered", alert.Channel.ReachesSome)

	answer("gone@example.com", 550)
	d.Mail.To = slices.Delete(d.Mail.To, 2, 3)
	_, err := n.UpdateChannel(t.Context(), id, 0, d)
	n.ok(err)
	testserver.Eventually(t, "nothing is left to resend", resendsNothing(t, n.stores))
	if got := received.all(); len(got) != 1 {
		t.Errorf("got %q", got)
	}
}

func resendsNothing(t *testing.T, st *stores.Stores) func() bool {
	return func() bool {
		var resendAt int64
		if err := st.DB.Raw("SELECT resend_at FROM belfry_alert_channels").Scan(&resendAt).Error; err != nil {
			t.Fatal(err)
		}
		return resendAt == 0
	}
}

func TestTheErrorStillNamesWhoWasRefusedForGoodOnceTheDeferredAreReached(t *testing.T) {
	for name, codes := range map[string]struct{ first, later int }{
		"at once": {550, 550}, "at a later try": {450, 550}, "at the text of a later try": {450, atTheText},
	} {
		t.Run(name, func(t *testing.T) {
			n := idle(t, openStores(t)).start()
			d, received, answer := refusingServer(t)
			d.Mail.To = []string{"ada@example.com", "gone@example.com", "grey@example.com"}
			answer("gone@example.com", codes.first)
			answer("grey@example.com", 450)
			id := n.add(d)
			n.run(n.job("a", "work"), "no")
			n.await(id, "it has delivered", alert.Channel.ReachesSome)

			answer("gone@example.com", codes.later)
			answer("grey@example.com", 0)
			contains(t, received.await(t, 2)[1], " to grey@example.com\n")
			testserver.Eventually(t, "nothing is left to resend", resendsNothing(t, n.stores))
			n.await(id, "it names just the one who never got it", func(c alert.Channel) bool {
				return c.ReachesSome() && strings.Contains(c.Error, "gone@example.com (55") && !strings.Contains(c.Error, "grey")
			})
		})
	}
}
