package alert

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/textproto"
	"os"
	"strings"
	"time"

	"github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"

	"github.com/belfry/belfry/internal/base/outbound"
)

// mailer holds the conversation itself, since go-mail's client sends nothing if one recipient is
// refused, and has one time limit for every step.
type mailer struct {
	Mail
	password string
	pace     pace
}

func (m mailer) send(ctx context.Context, text message) error {
	email, err := m.compose(text)
	if err != nil {
		return err
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	server, err := m.signIn(ctx)
	if err != nil {
		return err
	}
	refused, err := server.address(email, m.To)
	if err == nil {
		err = server.transmit(email, m.pace.mailAccept)
		// A server may judge a recipient only once it has the text, and a resent message has just one.
		if reply, answered := errors.AsType[*textproto.Error](err); answered && text.isResent {
			refused.add(email.GetTo()[0].Address, m.To[0], reply)
			err = refused
		}
	}
	server.quit(m.pace.timeout)
	if err == nil && len(refused.replies) > 0 {
		refused.reachedOthers = true
		return refused
	}
	return err
}

func (m mailer) compose(text message) (*mail.Msg, error) {
	email := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if err := errors.Join(email.From(m.From), email.To(m.To...)); err != nil {
		return nil, err
	}
	// A message that is sent again keeps its id, by which mailboxes drop the copy.
	sender := email.GetFrom()[0].Address
	email.SetMessageIDWithValue("belfry-" + text.id + sender[strings.LastIndex(sender, "@"):])
	email.Subject(text.title())
	email.SetGenHeader("Auto-Submitted", "auto-generated") // No out-of-office replies.
	email.SetBodyString(mail.TypeTextPlain, text.body(alertsListed))
	return email, nil
}

// mailServer is a connection that has been greeted.
type mailServer struct {
	*smtp.Client
	connection *patientConn
}

// connect gives a connection that is closed when ctx ends.
func (m mailer) connect(ctx context.Context) (mailServer, error) {
	dialer := outbound.Dialer()
	dialer.Timeout = m.pace.timeout
	socket, err := dialer.DialContext(ctx, "tcp", m.server())
	if err != nil {
		return mailServer{}, err
	}
	context.AfterFunc(ctx, func() { _ = socket.Close() })
	server := mailServer{connection: &patientConn{Conn: socket, patience: m.pace.mailStep}}
	verify := outbound.NetworkOf(ctx).TLS(m.Host)
	var stream net.Conn = server.connection
	if m.Security == TLS {
		stream = tls.Client(stream, verify)
	}
	if server.Client, err = smtp.NewClient(stream, m.Host); err != nil {
		return server, err
	}
	name, err := os.Hostname()
	if err == nil {
		err = server.Hello(name)
	}
	if err != nil || m.Security != StartTLS {
		return server, err
	}
	if offered, _ := server.Extension("STARTTLS"); !offered {
		return server, errors.New("the server does not support STARTTLS")
	}
	return server, server.StartTLS(verify)
}

// address names the sender and the recipients. It fails only if no recipient is taken, and otherwise lists those that were not.
// asTyped has the recipients in the same order as the email has them.
func (s mailServer) address(email *mail.Msg, asTyped []string) (refused recipientsError, err error) {
	sender, senderErr := email.GetSender(false)
	recipients, recipientsErr := email.GetRecipients()
	if err := errors.Join(senderErr, recipientsErr); err != nil {
		return refused, err
	}
	if err := s.Mail(sender); err != nil {
		return refused, err
	}
	for i, recipient := range recipients {
		err := s.Rcpt(recipient)
		if err == nil {
			continue
		}
		reply, answered := errors.AsType[*textproto.Error](err)
		if !answered {
			return refused, err
		}
		refused.add(recipient, asTyped[i], reply)
	}
	if len(refused.replies) == len(recipients) {
		return refused, refused
	}
	return refused, nil
}

func (s mailServer) transmit(email *mail.Msg, patience time.Duration) error {
	body, err := s.Data()
	if err != nil {
		return err
	}
	if _, err := email.WriteTo(body); err != nil {
		return err
	}
	s.connection.patience = patience
	err = body.Close()
	if _, answered := errors.AsType[*textproto.Error](err); err != nil && !answered {
		return doubtError{err}
	}
	return err
}

// quit is a courtesy: nothing that goes wrong now changes what became of the message.
func (s mailServer) quit(patience time.Duration) {
	if !s.connection.failed {
		s.connection.patience = patience
		_ = s.Quit()
	}
}

// patientConn gives each read and write a time limit of its own, as RFC 5321 asks.
type patientConn struct {
	net.Conn
	patience time.Duration
	failed   bool
}

func (c *patientConn) Read(data []byte) (int, error) { return c.within(c.Conn.Read, data) }

func (c *patientConn) Write(data []byte) (int, error) { return c.within(c.Conn.Write, data) }

func (c *patientConn) within(transfer func([]byte) (int, error), data []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.patience)) // It fails only once closed, which the transfer then reports.
	count, err := transfer(data)
	c.failed = c.failed || err != nil
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return count, silenceError(c.patience)
	}
	return count, err
}
