package alert_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/seal"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/alert"
)

const nowhere = "http://127.0.0.1:1"

func refused(t *testing.T, err error, kind problem.Kind, says string) {
	t.Helper()
	if !problem.Is(err, kind) || !strings.Contains(err.Error(), says) {
		t.Errorf("got %v, want a refusal that says %q", err, says)
	}
}

func TestBadChannelsAreRefusedByField(t *testing.T) {
	n := idle(t, openStores(t))
	type definition = alert.Definition
	email := func(edit func(*alert.Mail)) func(*definition) {
		return func(d *definition) {
			*d = mailTo(0, "")
			edit(&d.Mail)
		}
	}
	for says, edit := range map[string]func(*definition){
		"name: is required":                func(d *definition) { d.Name = " " },
		"name: must be at most 128":        func(d *definition) { d.Name = strings.Repeat("长", 129) },
		"name: must be one line":           func(d *definition) { d.Name = "a\r\nBcc: b" },
		"kind: must be one of: webhook":    func(d *definition) { d.Kind = "pager" },
		"language: must be one of":         func(d *definition) { d.Language = "fr" },
		"url: is required":                 func(d *definition) { d.URL = "" },
		"url: must be a whole address":     func(d *definition) { d.URL = "hooks.example/x" },
		"url: must be at most":             func(d *definition) { d.URL += "/" + strings.Repeat("a", 2048) },
		"secret: must be base64":           func(d *definition) { d.Secret = new("whsec_%") },
		"secret: is not used":              func(d *definition) { d.Kind, d.Secret = alert.Slack, new("x") },
		"job_ids: must name at least one":  func(d *definition) { d.AllJobs = false },
		"job_ids: must be empty":           func(d *definition) { d.JobIDs = []scheduler.ID{7} },
		"job_ids: there is no job 7":       func(d *definition) { d.AllJobs, d.JobIDs = false, []scheduler.ID{7} },
		"mail.host: must be a host":        email(func(m *alert.Mail) { m.Host = "smtp://mail.example:25" }),
		"mail.port: must be from":          email(func(m *alert.Mail) { m.Port = 70000 }),
		"mail.security: must encrypt":      email(func(m *alert.Mail) { m.Security, m.Username = alert.NoTLS, "cy" }),
		"secret: is required with a user":  email(func(m *alert.Mail) { m.Username = "cy" }),
		`mail.from: "" is not an email`:    email(func(m *alert.Mail) { m.From = "" }),
		`mail.to: "bo" is not an email`:    email(func(m *alert.Mail) { m.To = []string{"a@example.com, bo"} }),
		"mail.to: must have from 1 to 50 ": email(func(m *alert.Mail) { m.To = nil }),
	} {
		d := to(alert.Webhook, nowhere)
		edit(&d)
		_, err := n.CreateChannel(t.Context(), d)
		refused(t, err, problem.Invalid, says)
	}
	if channels, _ := n.Channels(t.Context()); len(channels) > 0 {
		t.Errorf("stored %+v", channels)
	}

	d := to(" Slack", " "+nowhere+"\n")
	id := n.add(d)
	d.Name = "SLACK"
	_, err := n.CreateChannel(t.Context(), d)
	refused(t, err, problem.Conflict, "name: is taken")
	_, err = n.UpdateChannel(t.Context(), id, 1, d)
	n.ok(err)
	_, err = n.UpdateChannel(t.Context(), id, 1, d)
	refused(t, err, problem.Conflict, "someone else")
}

func TestCredentialsAreSealedAndStayWithTheirDestination(t *testing.T) {
	n := idle(t, openStores(t))
	var calls inbox[string]
	server := listen(t, func(_ http.ResponseWriter, r *http.Request, _ []byte) {
		calls.put(r.URL.Path + " " + r.Header.Get("Webhook-Signature"))
	})
	hook, email := to(alert.Webhook, server+"/"+token), mailTo(1, alert.TLS)
	hook.Secret, email.Secret, email.Mail.Username = new(signingKey), new(mailPassword), "cy"
	hookID, emailID := n.add(hook), n.add(email)
	update := func(id scheduler.ID, d alert.Definition, edit func(*alert.Definition)) error {
		d.URL, d.Secret = "", nil
		edit(&d)
		_, err := n.UpdateChannel(t.Context(), id, 0, d)
		return err
	}
	n.ok(update(hookID, hook, func(d *alert.Definition) { d.Name = "renamed" }))
	n.ok(update(emailID, email, func(d *alert.Definition) { d.Mail.To = []string{"cy@example.com"} }))
	n.test(hookID)
	contains(t, calls.all()[0], "/"+token+" v1,")

	var rows []map[string]any
	n.ok(n.stores.DB.Table("belfry_alert_channels").Find(&rows).Error)
	channels, err := n.Channels(t.Context())
	n.ok(err)
	trail, err := audit.List(t.Context(), n.stores.DB, audit.Filter{})
	n.ok(err)
	everything := fmt.Sprint(rows, channels, trail)
	contains(t, everything, "folded_name:renamed", "channel.create", "channel.edit", "channel.test")
	lacks(t, everything, token, signingKey, mailPassword)

	const again = "secret: must be entered again"
	refused(t, update(hookID, hook, func(d *alert.Definition) { d.URL = server + "/other" }), problem.Invalid, again)
	refused(t, update(hookID, hook, func(d *alert.Definition) { d.Kind = alert.Feishu }), problem.Invalid, "url: is required")
	refused(t, update(emailID, email, func(d *alert.Definition) { d.Mail.Host = "localhost" }), problem.Invalid, again)
	refused(t, update(emailID, email, func(d *alert.Definition) { d.Mail.Port = 2 }), problem.Invalid, again)
	n.ok(update(hookID, hook, func(d *alert.Definition) { d.URL, d.Secret = server+"/other", new("") }))
	n.test(hookID)
	if got := calls.all()[1]; got != "/other " {
		t.Errorf("got %q", got)
	}
}

func TestAClusterWithNoKeyHasOnlyPlainWebhooks(t *testing.T) {
	st, h := openStores(t), newHook(t, nil)
	st.Sealer = &seal.Sealer{}
	n := idle(t, st)
	signed := to(alert.Webhook, h.url)
	signed.Secret = new(signingKey)
	withSecrets := []alert.Definition{signed, to(alert.Slack, h.url)}
	for _, rest := range []string{
		"?key=1", "/hooks/xK3vQ", "/catch/123456/abcdefg", "/hook/9f1c2d3e-77aa-4b0c-8d21-5e6f7a8b9c0d", "/qwhzkvbnmtrplsdfgjxc",
	} {
		withSecrets = append(withSecrets, to(alert.Webhook, h.url+rest))
	}
	// These are saved, and never sent to.
	for _, url := range []string{"https://push.example/correct-horse", "http://ha.example/api/webhook/opensesame", "https://eo4k2m9x7q1w8zr.example/"} {
		withSecrets = append(withSecrets, to(alert.Webhook, url))
	}
	for _, d := range withSecrets {
		_, err := n.CreateChannel(t.Context(), d)
		refused(t, err, problem.Invalid, "BELFRY_SECRET_KEY")
	}
	n.test(n.add(to(alert.Webhook, h.url+"/api/v2/belfry-alerts.php")))
	contains(t, h.await(t, 1)[0].Type, "belfry.test")
	stock := to(alert.Webhook, "https://ops.example/api/v2/alerts")
	stock.Name = "stock"
	n.add(stock)
}

func TestATokenInAHostIsNotShown(t *testing.T) {
	n := idle(t, openStores(t))
	channel, err := n.CreateChannel(t.Context(), to(alert.Webhook, "https://eo4k2m9x7q1w8zr.fn.example/"))
	if err != nil || channel.Host != "********.fn.example" {
		t.Errorf("got %q, %v", channel.Host, err)
	}
}

func TestADeliveryErrorIsTranslatedButForWhatTheReceiverSaid(t *testing.T) {
	n := idle(t, openStores(t))
	busy := listen(t, func(w http.ResponseWriter, _ *http.Request, _ []byte) {
		http.Error(w, "100% busy", http.StatusBadGateway)
	})
	hangsUp := listen(t, func(http.ResponseWriter, *http.Request, []byte) { panic(http.ErrAbortHandler) })
	catalogue := map[string]string{"the receiver answered %s": "答复 %s", "sending failed: %s": "失败 %s"}
	for want, d := range map[string]alert.Definition{"答复 502 Bad Gateway 100% busy": to(alert.Webhook, busy), "失败 EOF": to(alert.Slack, hangsUp)} {
		channel, err := n.Test(t.Context(), n.add(d))
		n.ok(err)
		if got := channel.Explanation(); got.In(catalogue) != want || got.String() != channel.Error {
			t.Errorf("got %q for %q, want %q", got.In(catalogue), channel.Error, want)
		}
	}
}
