//go:build integration

package main

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/harness/providertest"
)

func TestTheCommandLineIsTheWayInWithoutPasswordsOrTheProvider(t *testing.T) {
	provider := providertest.Start(t, false)
	provider.Behave(providertest.Behaviour{Down: "/.well-known/openid-configuration"})
	s := newShell(t)
	s.refuses("--no-passwords: needs --oidc-issuer", "serve", "--listen", "127.0.0.1:0", "--no-passwords")
	s.refuses("must look like groups=", "mapping", "add", "staff", "--role", "editor")
	s.run("", "mapping", "add", "groups=cn=pay,dc=example", "--role", "editor", "--group", "payments")
	if got := s.run("", "mapping", "list"); !strings.Contains(got, "groups = cn=pay,dc=example  editor  payments") {
		t.Errorf("the list is\n%s", got)
	}
	s.run("", "mapping", "delete", "1")
	s.refuses("no such mapping", "mapping", "delete", "1")

	srv := s.serve("--oidc-issuer", provider.URL, "--oidc-client-id", providertest.ClientID, "--no-passwords")
	s.run("a long password\n", "user", "add", "rescue", "--role", "admin")
	if srv.signsIn("rescue", "a long password") {
		t.Error("a password signed someone in")
	}
	address, token, _ := strings.Cut(strings.TrimSpace(s.run("", "user", "link", "rescue", "--public-url", srv.url+"/")), "?token=")
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.PostForm(address, url.Values{"token": {token}})
	s.must(err)
	defer response.Body.Close()
	if !strings.HasPrefix(response.Header.Get("Set-Cookie"), "belfry_sign_in=") {
		t.Errorf("the link answered %s", response.Status)
	}
}
