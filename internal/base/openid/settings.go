package openid

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
	"time"
)

// How long the provider's word holds, unless the settings say otherwise.
const (
	DefaultSignInLifetime = 12 * time.Hour
	DefaultTokenLifetime  = 7 * 24 * time.Hour
)

// No sign-in lasts longer than this, however it was made.
const longestSignIn = 7 * 24 * time.Hour

// Settings are what the operator says about the provider. With no issuer there is none.
type Settings struct {
	Issuer       string
	ClientID     string
	ClientSecret string   // Empty for a public client.
	Scopes       []string // Asked for beside "openid", in place of the usual ones.

	SignInLifetime time.Duration
	TokenLifetime  time.Duration // How long after a sign-in the person's API tokens work.
	NoPasswords    bool
}

// Check reports every mistake at once. It does not ask the provider, which may be down.
func (s Settings) Check() error {
	var mistakes []error
	blame := func(wrong bool, flag, cause string) {
		if wrong {
			mistakes = append(mistakes, fmt.Errorf("--%s: %s", flag, cause))
		}
	}
	if s.Issuer == "" {
		blame(s.ClientID != "" || s.ClientSecret != "" || len(s.Scopes) > 0, "oidc-issuer", "is needed with the other --oidc flags")
		blame(s.NoPasswords, "no-passwords", "needs --oidc-issuer, or nobody could sign in")
		return errors.Join(mistakes...)
	}
	issuer, err := url.Parse(s.Issuer)
	blame(err != nil || !isPrivate(s.Issuer) || issuer.User != nil || issuer.RawQuery != "" || issuer.Fragment != "",
		"oidc-issuer", "must look like https://login.example.com; http:// is only for this machine")
	blame(strings.Contains(s.Issuer, "/.well-known/"), "oidc-issuer", "must end before /.well-known/")
	blame(strings.TrimSpace(s.ClientID) == "", "oidc-client-id", "is needed with --oidc-issuer")
	blame(s.SignInLifetime < 0 || s.SignInLifetime > longestSignIn, "oidc-sign-in-lifetime", "must be more than 0, and at most 7d")
	blame(s.TokenLifetime < 0, "oidc-token-lifetime", "must be more than 0")
	return errors.Join(mistakes...)
}

// isPrivate reports whether nobody on the network can read or change what is sent to an address.
func isPrivate(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" {
		return false
	}
	ip, _ := netip.ParseAddr(parsed.Hostname()) // A name gives the zero address, which is not loopback.
	return parsed.Scheme == "https" || parsed.Scheme == "http" && (ip.IsLoopback() || parsed.Hostname() == "localhost")
}
