package alert_test

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/http/httptest"
	"net/mail"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"github.com/belfry/belfry/internal/base/outbound"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler/alert"
)

// trusted is a certificate for 127.0.0.1, which privateNetwork trusts.
var trusted = sync.OnceValue(func() *tls.Config {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	return &tls.Config{Certificates: server.TLS.Certificates}
})

func privateNetwork(t *testing.T) outbound.Network {
	file := filepath.Join(t.TempDir(), "ca.pem")
	writeErr := os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: trusted().Certificates[0].Certificate[0]}), 0o600)
	network, err := outbound.NewNetwork(outbound.Settings{CAFile: file})
	if err := errors.Join(writeErr, err); err != nil {
		t.Fatal(err)
	}
	return network
}

const mailPassword = "open sesame "

// mailSession takes mail for example.com.
type mailSession struct {
	received *inbox[string]
	envelope string

	offers, honours string // Ways to sign in.
	beforeAccepting func()
	refusal         func(recipient string) (code int) // It gives 0 for one that is taken.
	refusesText     bool
}

func (s *mailSession) AuthMechanisms() []string { return strings.Fields(s.offers) }

// loginServer asks for the name, and then for the password.
type loginServer struct{ answers []string }

func (l *loginServer) Next(response []byte) (challenge []byte, done bool, err error) {
	l.answers = append(l.answers, string(response))
	if len(l.answers) < 3 {
		return []byte([]string{"Username:", "Password:"}[len(l.answers)-1]), false, nil
	}
	if !slices.Equal(l.answers[1:], []string{"cy", mailPassword}) {
		return nil, true, smtp.ErrAuthFailed
	}
	return nil, true, nil
}

func (s *mailSession) Auth(mechanism string) (sasl.Server, error) {
	if mechanism != s.honours {
		return nil, smtp.ErrAuthFailed
	}
	if mechanism == sasl.Login {
		return &loginServer{}, nil
	}
	return sasl.NewPlainServer(func(_, user, password string) error {
		if s.envelope = user + " "; password != mailPassword {
			return &smtp.SMTPError{Code: 535, Message: "wrong password " + password}
		}
		return nil
	}), nil
}

func (s *mailSession) Mail(from string, _ *smtp.MailOptions) error {
	s.envelope += from + " to"
	return nil
}

func (s *mailSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	if to == "nobody@example.com" {
		return &smtp.SMTPError{Code: 550, Message: "no such mailbox"}
	}
	if code := s.refusal(to); code != 0 {
		return &smtp.SMTPError{Code: code, Message: "not now"}
	}
	s.envelope += " " + to
	return nil
}

func (s *mailSession) Data(r io.Reader) error {
	if s.refusesText {
		return &smtp.SMTPError{Code: 554, Message: "looks like spam"}
	}
	message, err := mail.ReadMessage(r)
	if err != nil {
		return err
	}
	subject, subjectErr := new(mime.WordDecoder).DecodeHeader(message.Header.Get("Subject"))
	body, bodyErr := io.ReadAll(quotedprintable.NewReader(message.Body))
	s.received.put(fmt.Sprintf("%s\n%s\n%s\nid %s", s.envelope, subject, body, message.Header.Get("Message-ID")))
	s.beforeAccepting()
	return errors.Join(subjectErr, bodyErr)
}

func (*mailSession) Reset()        {}
func (*mailSession) Logout() error { return nil }

func localPort(t *testing.T) (net.Listener, int) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener, listener.Addr().(*net.TCPAddr).Port
}

func mailTo(port int, security alert.Security) alert.Definition {
	d := to(alert.Email, "")
	d.Mail = alert.Mail{Host: "127.0.0.1", Port: port, Security: security, From: "Belfry <belfry@example.com>", To: []string{" ada@example.com； bo@example.com,", ""}}
	return d
}

func mailServer(t *testing.T, security alert.Security, changes ...func(*mailSession, *smtp.Conn)) (alert.Definition, *inbox[string]) {
	received := new(inbox[string])
	server := smtp.NewServer(smtp.BackendFunc(func(connection *smtp.Conn) (smtp.Session, error) {
		session := &mailSession{received: received, offers: sasl.Plain, honours: sasl.Plain, beforeAccepting: func() {}, refusal: func(string) int { return 0 }}
		for _, change := range changes {
			change(session, connection)
		}
		return session, nil
	}))
	server.ErrorLog = log.New(io.Discard, "", 0)
	listener, port := localPort(t)
	switch security {
	case alert.TLS:
		listener = tls.NewListener(listener, trusted())
	case alert.StartTLS:
		server.TLSConfig = trusted()
	}
	go func() { _ = server.Serve(listener) }()
	return mailTo(port, security), received
}

func TestEmail(t *testing.T) {
	for _, security := range []alert.Security{alert.StartTLS, alert.TLS, alert.NoTLS} {
		t.Run(string(security), func(t *testing.T) {
			n := idle(t, openStores(t)).start()
			d, received := mailServer(t, security)
			if security != alert.NoTLS {
				d.Mail.Username, d.Secret = "cy", new(mailPassword)
			}
			id := n.add(d)
			execution := n.run(n.job("报表", "work"), "disk full")
			contains(t, received.await(t, 1)[0], d.Mail.Username, "belfry@example.com to ada@example.com bo@example.com\n[Belfry] default/报表 failed\n",
				"disk full", portal+"/executions/"+execution.String())

			d.Mail.To = []string{"nobody@example.com"}
			_, err := n.UpdateChannel(t.Context(), id, 0, d)
			n.ok(err)
			contains(t, n.test(id), "550", "no such mailbox")
		})
	}
}

func TestEmailThatCannotBeSentSaysWhy(t *testing.T) {
	n := idle(t, openStores(t))
	try := func(name string, d alert.Definition) string {
		d.Name = name
		return n.test(n.add(d))
	}
	d, _ := mailServer(t, alert.StartTLS)
	d.Mail.Username, d.Secret = "cy", new("hunter22")
	failure := try("password", d)
	contains(t, failure, "535")
	lacks(t, failure, "hunter22")

	d, _ = mailServer(t, alert.NoTLS)
	d.Mail.Security = alert.StartTLS
	contains(t, try("downgrade", d), "does not support STARTTLS")

	_, silent := localPort(t)
	n.Hurry(100 * time.Millisecond)
	contains(t, try("silent", mailTo(silent, alert.NoTLS)), "no answer within")
}

func TestARefusedRecipientSilencesNobodyElse(t *testing.T) {
	n := idle(t, openStores(t)).start()
	d, received := mailServer(t, alert.NoTLS)
	d.Mail.To = []string{"Nobody <nobody@example.com>", "ada@example.com"}
	id := n.add(d)
	n.run(n.job("a", "work"), "no")
	channel := n.await(id, "it has delivered", func(c alert.Channel) bool { return !c.DeliveredAt.IsZero() })
	contains(t, channel.Error, "refused nobody@example.com (550", "no such mailbox")
	if got := received.all(); len(got) != 1 || !strings.Contains(got[0], "to ada@example.com\n") || channel.Waiting != 0 || !channel.ReachesSome() {
		t.Errorf("got %q and %+v", got, channel)
	}
}

func TestSigningInFindsTheWayThatAServerHonours(t *testing.T) {
	n := idle(t, openStores(t))
	for offers, honours := range map[string]string{"NTLM CRAM-MD5 PLAIN": sasl.Plain, "GSSAPI NTLM LOGIN": sasl.Login, "CRAM-MD5 PLAIN LOGIN": sasl.Login, "XOAUTH2": ""} {
		d, _ := mailServer(t, alert.StartTLS, func(s *mailSession, _ *smtp.Conn) { s.offers, s.honours = offers, honours })
		d.Name, d.Mail.Username, d.Secret = offers, "cy", new(mailPassword)
		if failure := n.test(n.add(d)); honours == "" {
			contains(t, failure, "no way to sign in", offers)
		} else if failure != "" {
			t.Errorf("%s: %s", offers, failure)
		}
	}
}

func TestASlowMailServerIsWaitedForUnderARenewedClaim(t *testing.T) {
	accepting, accept := context.WithCancel(t.Context())
	defer accept()
	n := idle(t, openStores(t)).start()
	d, received := mailServer(t, alert.NoTLS, func(s *mailSession, _ *smtp.Conn) { s.beforeAccepting = func() { <-accepting.Done() } })
	id := n.add(d)
	n.run(n.job("a", "work"), "no")
	received.await(t, 1)
	claim := func() (until int64) {
		n.ok(n.stores.DB.Raw("SELECT claimed_until FROM belfry_alert_channels").Scan(&until).Error)
		return until
	}
	first := claim()
	testserver.Eventually(t, "the claim is renewed", func() bool { return claim() > first })
	accept()
	if channel := n.await(id, "it has delivered", func(c alert.Channel) bool { return c.Waiting == 0 }); channel.Error != "" || len(received.all()) != 1 || claim() != 0 {
		t.Errorf("got %q after %d messages", channel.Error, len(received.all()))
	}
}

func TestMailThatIsNeverAcknowledgedKeepsItsIDAndIsGivenUp(t *testing.T) {
	n := idle(t, openStores(t))
	n.NeverWait()
	d, received := mailServer(t, alert.NoTLS, func(s *mailSession, c *smtp.Conn) { s.beforeAccepting = func() { _ = c.Conn().Close() } })
	id := n.start().add(d)
	n.run(n.job("a", "work"), "no")
	contains(t, received.await(t, 1)[0], "id <belfry-"+id.String()+"-1-1@example.com>")
	n.await(id, "it has given up", func(c alert.Channel) bool { return c.Waiting == 0 })
	if got := received.all(); len(got) != 6 || len(slices.Compact(got)) != 1 {
		t.Errorf("got %q", got)
	}
}
