// Package providertest is a small OpenID Connect provider that can be made to go wrong.
package providertest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"golang.org/x/oauth2"

	"github.com/belfry/belfry/internal/base/openid"
)

// The one client that the provider knows.
const (
	ClientID     = "belfry"
	ClientSecret = "the-client-s3cret"
)

// Claims are those of a token or of user info, as JSON has them.
type Claims = map[string]any

// Behaviour is what the provider does with whoever comes next. It asks them nothing, and accepts a
// code any number of times, so that tests see Belfry's own defences.
type Behaviour struct {
	Claims     Claims // They replace the ID token's usual ones of the same name.
	UserInfo   Claims
	Down       string // A path that answers 502.
	Denies     bool
	ForeignKey bool // It signs with a key that it does not publish.
}

// Provider is a running provider.
type Provider struct {
	*httptest.Server

	t         *testing.T
	mu        sync.Mutex
	behaviour Behaviour
	key       *ecdsa.PrivateKey
	requests  map[string]url.Values // By the code that answered each.
}

// Start runs a provider over HTTPS or not, until the test ends.
func Start(t *testing.T, https bool) *Provider {
	p := &Provider{t: t, requests: map[string]url.Values{}}
	p.RotateKey()
	p.Server = httptest.NewUnstartedServer(http.HandlerFunc(p.serve))
	if https {
		p.StartTLS()
	} else {
		p.Start()
	}
	t.Cleanup(p.Close)
	return p
}

// Settings are those of a node that uses the provider.
func (p *Provider) Settings() openid.Settings {
	return openid.Settings{Issuer: p.URL, ClientID: ClientID, ClientSecret: ClientSecret}
}

// Behave replaces the provider's behaviour.
func (p *Provider) Behave(behaviour Behaviour) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.behaviour = behaviour
}

// RotateKey publishes a new key in place of the old one, and signs with it.
func (p *Provider) RotateKey() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.key = p.newKey()
}

func (p *Provider) newKey() *ecdsa.PrivateKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		p.t.Error(err)
	}
	return key
}

func (p *Provider) serve(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch r.URL.Path {
	case p.behaviour.Down:
		http.Error(w, "Bad Gateway", http.StatusBadGateway)
	case "/.well-known/openid-configuration":
		p.answer(w, http.StatusOK, Claims{
			"issuer": p.URL, "authorization_endpoint": p.URL + "/auth", "token_endpoint": p.URL + "/token",
			"jwks_uri": p.URL + "/keys", "userinfo_endpoint": p.URL + "/userinfo", "id_token_signing_alg_values_supported": []string{oidc.ES256},
		})
	case "/auth":
		p.authorize(w, r)
	case "/token":
		p.exchange(w, r)
	case "/userinfo":
		info := Claims{"sub": p.behaviour.Claims["sub"]}
		maps.Copy(info, p.behaviour.UserInfo)
		p.answer(w, http.StatusOK, info)
	default:
		keys := oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: p.key.Public(), KeyID: "key", Algorithm: oidc.ES256}}}
		keys.ServeHTTP(w, r)
	}
}

func (p *Provider) authorize(w http.ResponseWriter, r *http.Request) {
	request, code := r.URL.Query(), rand.Text()
	p.requests[code] = request
	back := url.Values{"state": {request.Get("state")}, "code": {code}}
	if p.behaviour.Denies {
		back = url.Values{"state": {request.Get("state")}, "error": {"access_denied"}}
	}
	http.Redirect(w, r, request.Get("redirect_uri")+"?"+back.Encode(), http.StatusSeeOther)
}

func (p *Provider) exchange(w http.ResponseWriter, r *http.Request) {
	request := p.requests[r.PostFormValue("code")]
	if id, secret, _ := r.BasicAuth(); id != ClientID || secret != ClientSecret {
		p.answer(w, http.StatusUnauthorized, Claims{"error": "invalid_client", "error_description": secret + " is wrong"})
		return
	}
	if request.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(r.PostFormValue("code_verifier")) ||
		request.Get("redirect_uri") != r.PostFormValue("redirect_uri") {
		p.answer(w, http.StatusBadRequest, Claims{"error": "invalid_grant"})
		return
	}
	claims := Claims{"iss": p.URL, "aud": ClientID, "nonce": request.Get("nonce"), "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(claims, p.behaviour.Claims)
	payload, err := json.Marshal(claims)
	if err != nil {
		p.t.Error(err)
	}
	key := p.key
	if p.behaviour.ForeignKey {
		key = p.newKey()
	}
	p.answer(w, http.StatusOK, Claims{
		"token_type": "Bearer", "access_token": rand.Text(), "id_token": oidctest.SignIDToken(key, "key", oidc.ES256, string(payload)),
	})
}

func (p *Provider) answer(w http.ResponseWriter, status int, body Claims) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	if err := json.NewEncoder(w).Encode(body); err != nil {
		p.t.Error(err)
	}
}
