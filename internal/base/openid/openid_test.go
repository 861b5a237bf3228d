package openid

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/outbound"
)

func TestSettingsNameTheirMistakes(t *testing.T) {
	const issuer = "https://login.example.com"
	for _, c := range []struct {
		Settings
		says string
	}{
		{Settings{}, ""},
		{Settings{Issuer: issuer + "/realms/a/", ClientID: "belfry", NoPasswords: true}, ""},
		{Settings{Issuer: "http://localhost:9000", ClientID: "belfry"}, ""},
		{Settings{ClientSecret: "x"}, "--oidc-issuer: is needed"},
		{Settings{NoPasswords: true}, "--no-passwords: needs"},
		{Settings{Issuer: issuer}, "--oidc-client-id"},
		{Settings{Issuer: "http://login.example.com", ClientID: "belfry"}, "must look like"},
		{Settings{Issuer: "::", ClientID: "belfry"}, "must look like"},
		{Settings{Issuer: issuer + "/.well-known/openid-configuration", ClientID: "belfry"}, "must end before"},
		{Settings{Issuer: issuer, ClientID: "belfry", SignInLifetime: 8 * 24 * time.Hour}, "at most 7d"},
		{Settings{Issuer: issuer, ClientID: "belfry", TokenLifetime: -1}, "--oidc-token-lifetime"},
	} {
		if err := c.Check(); (err == nil) != (c.says == "") || err != nil && !strings.Contains(err.Error(), c.says) {
			t.Errorf("%+v: got %v, want %q", c.Settings, err, c.says)
		}
	}
}

func TestClaimsMatchExactly(t *testing.T) {
	for payload, want := range map[string]bool{
		`{"email": "ann@example.com", "email_verified": true}`:   true,
		`{"email": "ann@example.com", "email_verified": "true"}`: true,
		`{"email": "ann@example.com", "email_verified": false}`:  false,
		`{"email": "ann@example.com"}`:                           false,
		`{"realm": {"roles": ["a", "staff"]}}`:                   true,
		`{"realm": {"roles": ["Staff", "staff ", "staffer"]}}`:   false,
		`{"roles": "staff"}`:                                     false,
	} {
		var claims Claims
		if err := json.Unmarshal([]byte(payload), &claims); err != nil {
			t.Fatal(err)
		}
		if got := claims.Match("email", "ann@example.com") || claims.Match("realm.roles", "staff"); got != want {
			t.Errorf("%s matches: %t", payload, got)
		}
	}
}

func TestAFlowLastsABoundedTime(t *testing.T) {
	began := time.Unix(1_800_000_000, 0)
	provider, flow := New(Settings{Issuer: "https://login.example.com"}, outbound.Network{}), NewFlow(began)
	for after, works := range map[time.Duration]bool{-time.Minute: true, FlowLifetime - time.Second: true, FlowLifetime: false} {
		err := provider.checkReturn(Return{Flow: flow, Query: url.Values{"state": {flow.State()}}, At: began.Add(after)})
		if (err == nil) != works {
			t.Errorf("after %s: %v", after, err)
		}
	}
}
