package alert

import (
	"cmp"
	"encoding/json"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/belfry/belfry/internal/base/outbound"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/seal"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/internal/runlog"
	"github.com/belfry/belfry/scheduler/params"
)

// credentials are the write-only part of a channel. Whoever has a chat's URL can post to it.
type credentials struct {
	URL    string `json:"url,omitempty"`
	Secret string `json:"secret,omitempty"`
	// AlsoDecoded gives a webhook whose secret is base64 a second signature. A secret that the first
	// release stored lacks it, since its receiver may compare the whole header.
	AlsoDecoded bool `json:"also_decoded,omitempty"`
}

func (s *Service) unseal(row *channelRow) (credentials, error) {
	c := credentials{URL: row.OpenURL}
	if row.Credentials == "" {
		return c, nil
	}
	plain, err := s.config.Stores.Sealer.Open(row.Credentials)
	if err != nil {
		return c, err
	}
	return c, json.Unmarshal(plain, &c)
}

var (
	// A path of any words can be a token: some receivers let people choose theirs.
	usualPath = regexp.MustCompile(`^(?:[/._-](?:api|v\d|(?:web)?hooks?|belfry|alerts?|events?|notify|notifications?|php)?)*$`)
	plainPath = regexp.MustCompile(`^(?:[/._-][a-z]{0,15}\d{0,2})*$`)
)

// mayHoldToken is false for a URL that anyone could guess, such as https://ops.example.com/hook,
// and for one of short words that is no use from another machine.
func mayHoldToken(address *url.URL) bool {
	if address.User != nil || address.RawQuery != "" || address.Fragment != "" || seal.LooksRandom(address.Host) {
		return true
	}
	if ip, _ := netip.ParseAddr(address.Hostname()); ip.IsLoopback() || address.Hostname() == "localhost" {
		return !plainPath.MatchString(address.Path)
	}
	return !usualPath.MatchString(address.Path)
}

// shownHost masks a label such as the first of a cloud function's host, which is all its secret.
func shownHost(address *url.URL) string {
	labels := strings.Split(address.Host, ".")
	for i, label := range labels {
		if seal.LooksRandom(label) {
			labels[i] = params.Mask
		}
	}
	return strings.Join(labels, ".")
}

// seal stores credentials in a row that has its settings. A cluster with no key can still have a
// plain webhook: one whose URL has no room for a token is then stored as it is.
func (s *Service) seal(row *channelRow, c credentials) error {
	address, err := url.Parse(c.URL)
	if err != nil {
		return err
	}
	row.Host, row.HasSecret, row.OpenURL, row.Credentials = shownHost(address), c.Secret != "", "", ""
	if row.Kind == Email {
		row.Host = row.Mail.server()
	}
	if c == (credentials{}) {
		return nil
	}
	plain, err := json.Marshal(c)
	if err != nil {
		return err
	}
	row.Credentials, err = s.config.Stores.Sealer.Seal(plain)
	if err != nil && row.Kind == Webhook && c.Secret == "" && !mayHoldToken(address) {
		row.OpenURL, err = c.URL, nil
	}
	return err
}

func (m Mail) server() string { return net.JoinHostPort(m.Host, strconv.Itoa(m.Port)) }

// resolve lays what was entered over what is stored. No stored credential follows a channel to
// another destination.
func (s *Service) resolve(wrong *problem.Fields, old *channelRow, d Definition) (credentials, error) {
	var c credentials
	if d.Kind != Email {
		c.URL = strings.TrimSpace(d.URL)
	}
	keepsURL := d.Kind != Email && c.URL == "" && d.Kind == old.Kind
	keepsSecret := d.Secret == nil && old.HasSecret && d.Kind == old.Kind && (d.Kind != Email || d.Mail.Username != "")
	var stored credentials
	if keepsURL || keepsSecret {
		var err error
		if stored, err = s.unseal(old); err != nil {
			return c, err
		}
	}
	if keepsURL {
		c.URL = stored.URL
	} else if d.Kind != Email {
		checkURL(wrong, c.URL)
	}

	switch was, is := old.Mail, d.Mail; {
	case !keepsSecret:
		c.Secret = *cmp.Or(d.Secret, new(""))
		checkSecret(wrong, d.Settings, &c.Secret)
		c.AlsoDecoded = d.Kind == Webhook && c.Secret != ""
	case c.URL == stored.URL && was.server() == is.server() && was.Security == is.Security && was.Username == is.Username:
		c.Secret, c.AlsoDecoded = stored.Secret, stored.AlsoDecoded
	default:
		wrong.Add("secret", "must be entered again, or removed, because the destination has changed")
	}
	return c, nil
}

func checkURL(wrong *problem.Fields, text string) {
	switch address, err := url.Parse(text); {
	case text == "":
		wrong.Add("url", "is required")
	case err != nil, address.Scheme != "http" && address.Scheme != "https", address.Hostname() == "", len(address.Host) > addressLimit:
		wrong.Add("url", "must be a whole address that starts with https:// or http://")
	default:
		typed.Line(wrong, "url", text, urlLimit)
	}
}

func checkSecret(wrong *problem.Fields, s Settings, secret *string) {
	if s.Kind != Email { // A password may end in a space; a pasted key does not.
		*secret = strings.TrimSpace(*secret)
	}
	typed.Line(wrong, "secret", *secret, secretLimit)
	switch _, unreadable := webhookKey(*secret); {
	case *secret != "" && !s.Kind.TakesSecret():
		wrong.Add("secret", "is not used by this kind of channel")
	case s.Kind == Webhook && unreadable != nil:
		wrong.Add("secret", "must be base64 after whsec_")
	case s.Kind == Email && *secret == "" && s.Mail.Username != "":
		wrong.Add("secret", "is required with a user name")
	case s.Kind == Email && *secret != "" && s.Mail.Username == "":
		wrong.Add("mail.username", "is required with a password")
	}
}

// shortestToken keeps a URL's everyday words, such as "send" and "hooks", readable in errors.
const shortestToken = 8

// cleaner removes the credentials from text, since a receiver may quote a request in its reply.
func (c credentials) cleaner(network outbound.Network) runlog.Cleaner {
	secrets := append(network.Secrets(), c.URL, c.Secret)
	if address, err := url.Parse(c.URL); err == nil {
		password, _ := address.User.Password()
		secrets = append(secrets, password)
		parts := strings.Split(address.Path+"/"+address.EscapedPath()+"/"+address.RawQuery, "/")
		if seal.LooksRandom(address.Host) {
			parts = append(parts, address.Hostname())
		}
		for _, values := range address.Query() {
			parts = append(parts, values...)
		}
		for _, part := range parts {
			if len(part) >= shortestToken {
				secrets = append(secrets, part)
			}
		}
	}
	return runlog.NewCleaner(secrets)
}
