package alert

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/textproto"
	"slices"
	"strings"

	"github.com/wneessen/go-mail/smtp"
)

// A password only ever travels over TLS, so the plain mechanisms are safe. They come first because
// many servers offer the others and cannot honour them.
var mechanisms = []struct {
	name string
	auth func(mailer) smtp.Auth
}{
	{"PLAIN", func(m mailer) smtp.Auth { return smtp.PlainAuth("", m.Username, m.password, m.Host, false) }},
	{"LOGIN", func(m mailer) smtp.Auth { return smtp.LoginAuth(m.Username, m.password, m.Host, false) }},
	{"SCRAM-SHA-256", func(m mailer) smtp.Auth { return smtp.ScramSHA256Auth(m.Username, m.password) }},
	{"SCRAM-SHA-1", func(m mailer) smtp.Auth { return smtp.ScramSHA1Auth(m.Username, m.password) }},
	{"NTLM", func(m mailer) smtp.Auth { return smtp.NTLMAuth(m.Username, m.password, "") }},
	{"CRAM-MD5", func(m mailer) smtp.Auth { return smtp.CRAMMD5Auth(m.Username, m.password) }},
}

// mostSignIns bounds the tries for one message, since each with a wrong password counts towards a lock-out.
const mostSignIns = 3

// signIn connects, and goes through the mechanisms that the server offers until it takes one. Each
// has a connection of its own, because go-mail hangs up after a refusal.
func (m mailer) signIn(ctx context.Context) (mailServer, error) {
	server, err := m.connect(ctx)
	if err != nil || m.Username == "" {
		return server, err
	}
	_, offered := server.Extension("AUTH")
	var refusals []error
	for _, mechanism := range mechanisms {
		if !slices.Contains(strings.Fields(strings.ToUpper(offered)), mechanism.name) || len(refusals) == mostSignIns {
			continue
		}
		if len(refusals) > 0 {
			if server, err = m.connect(ctx); err != nil {
				break
			}
		}
		err = server.Auth(mechanism.auth(m))
		if _, refused := errors.AsType[*textproto.Error](err); !refused {
			return server, err
		}
		refusals = append(refusals, err)
	}
	if len(refusals) == 0 {
		return server, fmt.Errorf("the server offers no way to sign in with a password (it offers: %s)", cmp.Or(offered, "none"))
	}
	return server, fmt.Errorf("signing in: %w", refusals[0])
}
