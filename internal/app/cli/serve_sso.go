package cli

import (
	"time"

	"github.com/alecthomas/kong"

	"github.com/belfry/belfry/internal/base/duration"
	"github.com/belfry/belfry/internal/base/openid"
)

var ssoDefaults = kong.Vars{
	"ssoSignInLifetime": duration.Format(openid.DefaultSignInLifetime),
	"ssoTokenLifetime":  duration.Format(openid.DefaultTokenLifetime),
}

type ssoFlags struct {
	Issuer         string        `name:"oidc-issuer" placeholder:"URL" help:"Let people sign in through this OpenID Connect provider."`
	ClientID       string        `name:"oidc-client-id" placeholder:"ID" help:"What the provider knows Belfry as."`
	ClientSecret   string        `name:"oidc-client-secret" placeholder:"SECRET" help:"The client's secret, if it has one. Prefer the variable: other users can see a flag."`
	Scope          []string      `name:"oidc-scope" placeholder:"SCOPE" help:"Ask for this scope beside openid (default: profile, email and, where offered, groups). Repeatable."`
	SignInLifetime time.Duration `name:"oidc-sign-in-lifetime" default:"${ssoSignInLifetime}" help:"How long a sign-in through the provider lasts."`
	TokenLifetime  time.Duration `name:"oidc-token-lifetime" default:"${ssoTokenLifetime}" help:"How long after such a sign-in that person's API tokens work."`
	NoPasswords    bool          `help:"Let nobody sign in with a password. \"belfry user link\" is then the way in without the provider."`
}

func (f ssoFlags) settings() openid.Settings {
	return openid.Settings{
		Issuer: f.Issuer, ClientID: f.ClientID, ClientSecret: f.ClientSecret, Scopes: f.Scope,
		SignInLifetime: f.SignInLifetime, TokenLifetime: f.TokenLifetime, NoPasswords: f.NoPasswords,
	}
}
