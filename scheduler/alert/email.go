package alert

import (
	"context"
	"crypto/tls"
	"errors"
	"net"

	"github.com/wneessen/go-mail"

	"github.com/belfry/belfry/internal/base/outbound"
)

// Over TLS there is no STARTTLS to find, but looking for it tells go-mail that a password is safe to send.
var tlsPolicies = map[Security]mail.TLSPolicy{StartTLS: mail.TLSMandatory, TLS: mail.TLSOpportunistic, NoTLS: mail.NoTLS}

func sendMail(ctx context.Context, settings Mail, password string, m message) error {
	email := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if err := errors.Join(email.From(settings.From), email.To(settings.To...)); err != nil {
		return err
	}
	email.Subject(m.title())
	email.SetGenHeader("Auto-Submitted", "auto-generated") // No out-of-office replies.
	email.SetBodyString(mail.TypeTextPlain, m.body(alertsListed))

	connection, err := outbound.Dialer().DialContext(ctx, "tcp", settings.server())
	if err != nil {
		return err
	}
	defer connection.Close()
	defer context.AfterFunc(ctx, func() { connection.Close() })() // go-mail heeds a context only while it dials.
	options := []mail.Option{
		mail.WithTLSPolicy(tlsPolicies[settings.Security]),
		mail.WithTLSConfig(outbound.NetworkOf(ctx).TLS(settings.Host)),
		mail.WithDialContextFunc(func(context.Context, string, string) (net.Conn, error) {
			if settings.Security == TLS {
				return tls.Client(connection, outbound.NetworkOf(ctx).TLS(settings.Host)), nil
			}
			return connection, nil
		}),
	}
	if settings.Username != "" {
		options = append(options, mail.WithSMTPAuth(mail.SMTPAuthAutoDiscover), mail.WithUsername(settings.Username), mail.WithPassword(password))
	}
	sender, err := mail.NewClient(settings.Host, options...)
	if err != nil {
		return err
	}
	server, err := sender.DialToSMTPClientWithContext(ctx)
	if err != nil {
		return err
	}
	err = sender.SendWithSMTPClient(server, email)
	_ = server.Quit()
	if email.IsDelivered() { // Whatever went wrong after that, sending again would repeat it.
		return nil
	}
	return err
}
