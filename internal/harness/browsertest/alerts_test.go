//go:build integration

package browsertest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-rod/rod/lib/input"

	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/rbac"
)

func TestAnAdminAddsAChannelAndFollowsItsAlert(t *testing.T) {
	var chat atomic.Value
	chat.Store("")
	bot := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var message struct{ Text struct{ Content string } }
		if json.NewDecoder(r.Body).Decode(&message) != nil || !r.URL.Query().Has("sign") {
			fmt.Fprint(w, `{"errcode":310000,"errmsg":"sign not match <b>"}`)
			return
		}
		chat.Store(message.Text.Content)
		fmt.Fprint(w, `{"errcode":0,"errmsg":"ok"}`)
	}))
	defer bot.Close()
	o := openOffice(t)
	for i := range 14 {
		o.AddJob(fmt.Sprint("Archive shard ", i), "demo.noop", nil)
	}
	payouts := o.AddJob("Payouts", "billing.invoices", nil)
	b := visit(t, o.Portal, rbac.Admin)
	b.expectErrors("status of 422", "status of 409")

	b.click("Alerts")
	b.see("Nobody is alerted yet")
	b.audit("alerts-empty")
	b.click("New channel")
	b.choose("Kind", "Email")
	b.see("Mail server")
	b.audit("channel-email")
	b.choose("Kind", "DingTalk")
	b.fill("Webhook URL", bot.URL+"/robot/send?access_token=t0ken-t0ken")
	b.click("All jobs")
	b.click("default/Archive shard 0")
	b.fill("Search jobs", "payo")
	b.press(input.Enter)
	b.click("default/Payouts")
	b.click("Add channel")
	b.seeFocus("Name")
	b.audit("channel-refused")
	b.fill("Name", "On call")
	b.click("Add channel")
	b.see("2 jobs")

	b.click("Send a test")
	b.see(`The test did not reach “On call”`)
	b.see("Not delivering")
	b.click("On call")
	b.see("Signing secret")
	if page := b.eval(`() => document.documentElement.outerHTML`); strings.Contains(page, "t0ken") {
		t.Error("the form holds the stored URL")
	}
	b.open("/jobs/" + payouts.ID.String())
	b.click("Run now")
	b.see(refused)
	b.click("Alerts")
	b.see("1 alert waiting")
	b.see("sign not match <b>")
	b.audit("alerts-failing")

	b.click("On call")
	b.fill("Signing secret", "SEC123")
	b.click("Save")
	b.see("Delivered")
	alerted := chat.Load().(string)
	b.click("Send a test")
	b.see(`The test reached “On call”`)
	testserver.Eventually(t, "the chat has the test", func() bool { return strings.Contains(chat.Load().(string), "Test of the alert channel On call") })
	b.resize(375, 700)
	b.open("/alerts")
	b.audit("alerts-phone")
	b.resize(1360, 860)

	_, link, found := strings.Cut(alerted, o.URL)
	if !found || !strings.HasPrefix(alerted, "[Belfry] default/Payouts failed\n"+refused) {
		t.Fatalf("the chat got %q", alerted)
	}
	b.open(link)
	b.see("could not send batch 1")

	b.click("Alerts")
	b.click("More actions")
	b.click("Delete")
	b.see("Are you sure?")
	b.click("Delete")
	b.see("Nobody is alerted yet")
}
