package alert_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/alert"
)

// pass makes what the channels know of their jobs older.
func (n *node) pass(d time.Duration) {
	n.Helper()
	n.ok(n.stores.DB.Exec("UPDATE belfry_alert_standings SET changed_at = changed_at - @d, began_at = began_at - @d, "+
		"told_at = told_at - @d, review_at = review_at - @d", map[string]any{"d": d.Milliseconds()}).Error)
}

func TestFlappingAndRemindersReachAChannel(t *testing.T) {
	n, h := idle(t, openStores(t)).start(), newHook(t, nil)
	n.add(to(alert.Webhook, h.url))
	flaky, off, deleted := n.job("flaky", "work"), n.job("off", "work"), n.job("deleted", "work")
	for _, id := range []scheduler.ID{flaky, deleted} {
		_, err := n.jobs.EnableJob(t.Context(), id)
		n.ok(err)
	}
	for range 6 {
		n.run(flaky, "no")
		n.run(flaky, "")
	}
	n.run(flaky, "disk full")
	n.run(off, "no")
	n.run(deleted, "no")
	want := append(slices.Repeat([]string{"failed flaky", "recovered flaky"}, 3), "flapping flaky", "failed off", "failed deleted")
	h.hears(t, want...)
	n.ok(n.jobs.DeleteJob(t.Context(), deleted))

	n.pass(11 * time.Minute)
	want = append(want, "failed flaky")
	contains(t, h.hears(t, want...)[len(want)-1].Detail, "disk full")
	n.pass(25 * time.Hour)
	want = append(want, "unresolved flaky")
	contains(t, h.hears(t, want...)[len(want)-1].Link, portal+"/jobs/"+flaky.String())
	n.run(off, "")
	h.hears(t, append(want, "recovered off")...)
}

func TestAChannelGetsNoRecoveryOfAJobThatItCoveredTooLate(t *testing.T) {
	n, witness, late := idle(t, openStores(t)).start(), newHook(t, nil), newHook(t, nil)
	a, b := n.job("a", "work"), n.job("b", "work")
	d := alert.Definition{Settings: alert.Settings{Name: "late", Kind: alert.Webhook, JobIDs: []scheduler.ID{b}}, URL: late.url}
	id := n.add(d)
	n.add(to(alert.Webhook, witness.url))
	n.run(a, "no")
	witness.hears(t, "failed a")
	d.JobIDs = append(d.JobIDs, a)
	_, err := n.UpdateChannel(t.Context(), id, 0, d)
	n.ok(err)
	n.run(a, "")
	witness.hears(t, "failed a", "recovered a")
	n.run(b, "no")
	late.hears(t, "failed b")
}

func TestOnlyAMessageThatMayHaveArrivedIsGivenUp(t *testing.T) {
	for reply, copies := range map[string]int{`{"ok":true}`: 1, `{"success":true}`: 6, "hang up": 6, `{"ok":false}`: 8} {
		t.Run(reply, func(t *testing.T) {
			var got inbox[string]
			url := listen(t, func(w http.ResponseWriter, _ *http.Request, body []byte) {
				got.put(string(body))
				switch {
				case len(got.all()) == 8:
					fmt.Fprint(w, "ok")
				case reply == "hang up":
					panic(http.ErrAbortHandler)
				default:
					fmt.Fprint(w, reply)
				}
			})
			n := idle(t, openStores(t))
			n.NeverWait()
			id := n.start().add(to(alert.Slack, url))
			n.run(n.job("a", "work"), "no")
			got.await(t, 1)
			channel := n.await(id, "nothing waits", func(c alert.Channel) bool { return c.Waiting == 0 })
			recent, err := n.Recent(t.Context(), 1)
			n.ok(err)
			if givenUp := copies == 6; len(got.all()) != copies || recent[0].Delivered == givenUp || (channel.Error != "") != givenUp {
				t.Errorf("got %d copies, %+v and %q", len(got.all()), recent, channel.Error)
			}
		})
	}
}

func TestABase64SecretSignsBothWaysUnlessTheFirstReleaseStoredIt(t *testing.T) {
	n := idle(t, openStores(t))
	const key = "twenty-four bytes of key"
	secret := base64.StdEncoding.EncodeToString([]byte(key))
	var headers inbox[string]
	d := to(alert.Webhook, listen(t, func(_ http.ResponseWriter, r *http.Request, body []byte) {
		signed := r.Header.Get("Webhook-Id") + "." + r.Header.Get("Webhook-Timestamp") + "." + string(body)
		headers.put(strings.NewReplacer(mac(key, signed), "decoded", mac(secret, signed), "text").Replace(r.Header.Get("Webhook-Signature")))
	}))
	d.Secret = &secret
	id := n.add(d)
	editAndTest := func(secret *string) {
		d.Secret = secret
		_, err := n.UpdateChannel(t.Context(), id, 0, d)
		n.ok(err)
		n.test(id)
	}
	editAndTest(nil)
	released, err := n.stores.Sealer.Seal(fmt.Appendf(nil, `{"url":%q,"secret":%q}`, d.URL, secret))
	n.ok(err)
	n.ok(n.stores.DB.Exec("UPDATE belfry_alert_channels SET credentials = ?", released).Error)
	editAndTest(nil)
	editAndTest(&secret)
	if want := []string{"v1,decoded v1,text", "v1,text", "v1,decoded v1,text"}; !slices.Equal(headers.all(), want) {
		t.Errorf("got %q", headers.all())
	}
}
