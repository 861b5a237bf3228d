// Package openid asks an OpenID Connect provider who someone is, by the code flow with PKCE.
//
// Nothing of the provider is kept between sign-ins. So a node starts without it, an outage is seen
// before anyone is sent there, and a key stops working as soon as the provider withdraws it.
package openid

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"golang.org/x/sync/singleflight"

	"github.com/belfry/belfry/internal/base/outbound"
	"github.com/belfry/belfry/internal/base/problem"
)

// Provider is the one that an installation's people sign in through.
type Provider struct {
	Settings
	client      *http.Client
	discoveries singleflight.Group // A flood of visitors makes one request at a time.
}

// New gives nil if the settings name no provider.
func New(settings Settings, network outbound.Network) *Provider {
	if settings.Issuer == "" {
		return nil
	}
	settings.SignInLifetime = cmp.Or(settings.SignInLifetime, DefaultSignInLifetime)
	settings.TokenLifetime = cmp.Or(settings.TokenLifetime, DefaultTokenLifetime)
	return &Provider{Settings: settings, client: newClient(network)}
}

// Begin gives the address at which a browser signs in, to be sent back to callback. With afresh, the
// provider asks who it is even if it knows.
func (p *Provider) Begin(ctx context.Context, flow Flow, callback string, afresh bool) (string, error) {
	_, client, err := p.discover(ctx, callback)
	if err != nil {
		return "", err
	}
	options := []oauth2.AuthCodeOption{oidc.Nonce(flow.nonce()), oauth2.S256ChallengeOption(flow.verifier())}
	if afresh {
		options = append(options, oauth2.SetAuthURLParam("prompt", "login"))
	}
	return client.AuthCodeURL(flow.State(), options...), nil
}

// Return is a browser that has come back from the provider.
type Return struct {
	Flow     Flow       // As the browser kept it. Empty if it has none.
	Callback string     // As given to Begin.
	Query    url.Values // What the provider sent with it.
	At       time.Time
}

// Finish says who has come back. Wanted claims that the ID token lacks are looked for in the user info.
func (p *Provider) Finish(ctx context.Context, back Return, wanted []string) (Identity, error) {
	if err := p.checkReturn(back); err != nil {
		return Identity{}, err
	}
	ctx = oidc.ClientContext(ctx, p.client)
	discovered, client, err := p.discover(ctx, back.Callback)
	if err != nil {
		return Identity{}, err
	}
	tokens, err := client.Exchange(ctx, back.Query.Get("code"), oauth2.VerifierOption(back.Flow.verifier()))
	if err != nil {
		return Identity{}, exchangeRefusal(err)
	}
	identity, err := p.verify(ctx, discovered, tokens, back.Flow)
	if err != nil {
		return Identity{}, err
	}
	incomplete := identity.Claims.lackAny(wanted)
	if discovered.UserInfoEndpoint() != "" && (incomplete || len(wanted) == 0 || len(identity.Claims.Names()) == 0) {
		// Going on without a wanted claim would take someone's grants away over an outage.
		if err := addUserInfo(ctx, discovered, tokens, identity); err != nil && incomplete {
			return Identity{}, err
		}
	}
	return identity, nil
}

func (p *Provider) checkReturn(back Return) error {
	switch {
	case back.Flow == "" || back.Flow.State() != back.Query.Get("state"):
		return problem.New(problem.Forbidden, "this sign-in was not begun in this browser, was used already, or took too long")
	case !back.Flow.isCurrent(back.At):
		return problem.New(problem.Forbidden, "this sign-in took too long")
	case back.Query.Has("iss") && back.Query.Get("iss") != p.Issuer:
		return problem.New(problem.Forbidden, "the answer came from another provider than the one that Belfry asked")
	case back.Query.Has("error"):
		return problem.New(problem.Forbidden, "the provider did not sign you in, and says: %s",
			shorten(cmp.Or(back.Query.Get("error_description"), back.Query.Get("error"))))
	}
	return nil
}

func (p *Provider) discover(ctx context.Context, callback string) (*oidc.Provider, *oauth2.Config, error) {
	shared, err, _ := p.discoveries.Do("", func() (any, error) {
		return oidc.NewProvider(oidc.ClientContext(context.WithoutCancel(ctx), p.client), p.Issuer)
	})
	if mismatch, ok := errors.AsType[*oidc.IssuerMismatchError](err); ok {
		return nil, nil, because(err, problem.New(problem.Unavailable,
			"the provider calls itself “%s”, but Belfry is set up for “%s”", shorten(mismatch.Discovered), p.Issuer))
	} else if err != nil {
		return nil, nil, unreachable(err)
	}
	discovered := shared.(*oidc.Provider)
	var offers struct {
		Scopes      []string `json:"scopes_supported"`
		AuthMethods []string `json:"token_endpoint_auth_methods_supported"`
	}
	if err := discovered.Claims(&offers); err != nil {
		return nil, nil, unreachable(err)
	}
	endpoint := discovered.Endpoint()
	if !isPrivate(endpoint.AuthURL) {
		return nil, nil, unreachable(errors.New("the provider's authorization_endpoint is not https://"))
	}
	// Left to guess, the library would send a refused code a second time.
	endpoint.AuthStyle = oauth2.AuthStyleInParams
	if p.ClientSecret != "" && (len(offers.AuthMethods) == 0 || slices.Contains(offers.AuthMethods, "client_secret_basic")) {
		endpoint.AuthStyle = oauth2.AuthStyleInHeader
	}
	return discovered, &oauth2.Config{
		ClientID: p.ClientID, ClientSecret: p.ClientSecret, Endpoint: endpoint, RedirectURL: callback, Scopes: p.scopes(offers.Scopes),
	}, nil
}

// scopes has "groups" only where it is offered, since other providers refuse a scope that they do not know.
func (p *Provider) scopes(offered []string) []string {
	if len(p.Scopes) > 0 {
		return slices.Compact(slices.Sorted(slices.Values(append([]string{oidc.ScopeOpenID}, p.Scopes...))))
	}
	scopes := []string{oidc.ScopeOpenID, oidc.ScopeProfile, oidc.ScopeEmail}
	if slices.Contains(offered, "groups") {
		scopes = append(scopes, "groups")
	}
	return scopes
}
