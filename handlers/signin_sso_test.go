package handlers_test

import (
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/belfry/belfry/internal/base/outbound"
	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/providertest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
)

type claims = providertest.Claims

// ann is in the provider's group staff, unless the changes say otherwise.
func ann(changes claims) claims {
	all := claims{"sub": "1001", "preferred_username": "ann", "groups": []string{"staff"}}
	for name, value := range changes {
		all[name] = value
	}
	return all
}

// withProvider starts a node on which the provider's staff are editors, and ann is the next to come.
func withProvider(t *testing.T, provider *providertest.Provider, options portaltest.Options) *portaltest.Portal {
	if options.SSO.Issuer == "" {
		options.SSO = provider.Settings()
	}
	p := portaltest.Start(t, options)
	_, err := p.Access.CreateMapping(p.As("dana"), rbac.Mapping{Claim: "groups", Value: "staff", Grant: rbac.Grant{Role: rbac.Editor}})
	p.Must(err)
	provider.Behave(providertest.Behaviour{Claims: ann(nil)})
	return p
}

// toProvider begins a sign-in, and gives the path that the provider sends the visitor back to.
func (v *visitor) toProvider(provider *providertest.Provider, query string) string {
	v.t.Helper()
	there := *v
	there.base, there.client = "", &http.Client{Transport: provider.Client().Transport, CheckRedirect: v.client.CheckRedirect}
	back := there.get(v.get("/login/oidc" + query).is(http.StatusSeeOther).header.Get("Location")).header.Get("Location")
	const callback = "/login/oidc/callback"
	_, answer, _ := strings.Cut(back, callback)
	return callback + answer
}

func (v *visitor) isSignedOut() {
	v.t.Helper()
	v.get("/account").is(http.StatusSeeOther)
}

func TestSingleSignOnBeginsOnOneNodeAndEndsOnAnother(t *testing.T) {
	provider := providertest.Start(t, false)
	options := portaltest.Options{BasePath: "/ops", PublicURL: "http://jobs.example.com/ops", SSO: provider.Settings()}
	p := withProvider(t, provider, options)
	options.Stores, options.Node, options.ReadOnly = p.Stores, "node-2", true
	other, v := portaltest.Start(t, options), stranger(t, p)

	v.get("/login?next=/ops/jobs").says(`href="http://jobs.example.com/ops/login/oidc?next=%2Fops%2Fjobs"`, "Password")
	firstTab, secondTab := v.toProvider(provider, "?next=/ops/jobs"), v.toProvider(provider, "?next=https://example.com/")
	v.on(other).get(firstTab).sets("Location", "/ops/jobs")
	v.get("/account").is(http.StatusOK).says("ann", "groups = staff", "Your API tokens work until").omits("Change password")
	provider.RotateKey()
	v.get(secondTab).sets("Location", "/ops/")
	signedIn(t, p, rbac.Admin).get("/users").says("From the claim", "groups = staff", "Claim mappings")
}

func TestEachFaultOfTheProviderGetsAClearPageAndNoSignIn(t *testing.T) {
	provider := providertest.Start(t, false)
	p := withProvider(t, provider, portaltest.Options{ProcessLog: io.Discard})
	type behaviour = providertest.Behaviour
	const down = "cannot be reached"
	for name, fault := range map[string]struct {
		behaviour
		says string
	}{
		"wrong nonce":       {behaviour{Claims: ann(claims{"nonce": "another"})}, "belongs to another sign-in"},
		"no nonce":          {behaviour{Claims: ann(claims{"nonce": nil})}, "belongs to another sign-in"},
		"wrong audience":    {behaviour{Claims: ann(claims{"aud": "wiki"})}, "another application"},
		"issued to another": {behaviour{Claims: ann(claims{"aud": []string{"wiki", "belfry"}, "azp": "wiki"})}, "another application"},
		"wrong issuer":      {behaviour{Claims: ann(claims{"iss": "https://example.com"})}, "is not valid"},
		"no subject":        {behaviour{Claims: ann(claims{"sub": ""})}, "is not valid"},
		"expired":           {behaviour{Claims: ann(claims{"exp": 1})}, "has expired"},
		"changed key":       {behaviour{Claims: ann(nil), ForeignKey: true}, "not signed with a key that the provider publishes"},
		"denied":            {behaviour{Denies: true}, "access_denied"},
		"tokens down":       {behaviour{Claims: ann(nil), Down: "/token"}, down},
		"keys down":         {behaviour{Claims: ann(nil), Down: "/keys"}, down},
		"user info down":    {behaviour{Claims: ann(claims{"groups": nil}), Down: "/userinfo"}, down},
		"another's info":    {behaviour{Claims: ann(claims{"groups": nil}), UserInfo: ann(claims{"sub": "1002"})}, "is not valid"},
	} {
		t.Run(name, func(t *testing.T) {
			provider.Behave(fault.behaviour)
			v, status := stranger(t, p), http.StatusForbidden
			if fault.says == down {
				status = http.StatusServiceUnavailable
			}
			v.get(v.toProvider(provider, "")).is(status).says(fault.says, "Try again")
			v.isSignedOut()
		})
	}
	if users, err := p.Access.Users(t.Context()); err != nil || len(users) > 0 {
		t.Errorf("the users are %v (%v)", users, err)
	}
}

func TestAStateWorksOnceAndOnlyInItsOwnBrowser(t *testing.T) {
	provider := providertest.Start(t, false)
	p := withProvider(t, provider, portaltest.Options{})
	v, other := stranger(t, p), stranger(t, p)
	back := v.toProvider(provider, "")
	address, err := url.Parse(p.URL)
	p.Must(err)
	kept := v.client.Jar.Cookies(address)

	othersBack := other.toProvider(provider, "")
	for _, path := range []string{back, "/login/oidc/callback", "/login/oidc/callback?state=%3B%20%22&code=1", othersBack + "x"} {
		other.get(path).is(http.StatusForbidden).says("not begun in this browser")
	}
	// A code is no use under another state, since the PKCE verifier differs.
	code, _, _ := strings.Cut(back, "&")
	_, state, _ := strings.Cut(other.toProvider(provider, ""), "&")
	other.get(code + "&" + state).is(http.StatusForbidden).says("The provider says")
	other.get(other.toProvider(provider, "") + "&iss=https://example.com").is(http.StatusForbidden).says("another provider")

	v.get(back).is(http.StatusSeeOther)
	v.get(back).is(http.StatusForbidden).says("used already")
	other.client.Jar.SetCookies(address, kept)
	other.get(back).is(http.StatusForbidden).says("This sign-in was used already")
	other.isSignedOut()
}

func TestSomeoneWhoMatchesNoMappingSeesTheirClaims(t *testing.T) {
	provider := providertest.Start(t, false)
	v := stranger(t, withProvider(t, provider, portaltest.Options{}))
	provider.Behave(providertest.Behaviour{Claims: ann(claims{"groups": nil}), UserInfo: claims{"groups": []string{"staff"}}})
	v.get(v.toProvider(provider, "")).is(http.StatusSeeOther)

	provider.Behave(providertest.Behaviour{Claims: ann(claims{"groups": []string{"<b>sales"}, "org": claims{"id": 9007199254740993}})})
	v.get(v.toProvider(provider, "")).is(http.StatusForbidden).says("no access", "<b>sales", "org.id", "9007199254740993").omits("<b>sales", "nonce")
	v.isSignedOut()
}

func TestAnAddressCountsOnlyIfTheProviderVerifiedThatOne(t *testing.T) {
	provider := providertest.Start(t, false)
	p := withProvider(t, provider, portaltest.Options{})
	const boss, own = "boss@example.com", "ann@example.com"
	_, err := p.Access.CreateMapping(p.As("dana"), rbac.Mapping{Claim: "email", Value: boss, Grant: rbac.Grant{Role: rbac.Admin}})
	p.Must(err)
	for _, c := range []struct {
		token, info claims
		status      int
	}{
		{claims{"sub": "1", "email": boss}, claims{"email": own, "email_verified": true}, http.StatusForbidden},
		{claims{"sub": "1", "email_verified": true}, claims{"email": boss}, http.StatusForbidden},
		{claims{"sub": "1", "email": boss}, claims{"email": boss, "email_verified": true}, http.StatusSeeOther},
	} {
		provider.Behave(providertest.Behaviour{Claims: c.token, UserInfo: c.info})
		v := stranger(t, p)
		v.get(v.toProvider(provider, "")).is(c.status)
	}
}

func TestWithoutPasswordsOrTheProviderJobsRunAndALinkSignsIn(t *testing.T) {
	provider := providertest.Start(t, false)
	provider.Behave(providertest.Behaviour{Down: "/.well-known/openid-configuration"})
	settings := provider.Settings()
	settings.NoPasswords = true
	p := portaltest.Start(t, portaltest.Options{SSO: settings, ProcessLog: io.Discard})
	if status := p.Run(p.AddJob("report", "demo.noop", nil).ID).Status; status != scheduler.Success {
		t.Errorf("the job ended as %s", status)
	}
	v, rescue := stranger(t, p), p.AddUser("rescue", rbac.Admin)
	v.get("/login").says("single sign-on").omits(`type="password"`)
	v.get("/login/oidc").is(http.StatusServiceUnavailable).says("cannot be reached")
	v.post("/login", url.Values{"username": {"rescue"}, "password": {portaltest.Password}}).is(http.StatusForbidden).says("switched off")
	v.isSignedOut()

	token, err := p.Access.SignInLink(p.As("dana"), rescue.ID)
	p.Must(err)
	v.get("/login/link?token=" + token).says("signs you in as “rescue”")
	v.post("/login/link", url.Values{"token": {token}}).is(http.StatusSeeOther)
	v.get("/users").is(http.StatusOK)
	stranger(t, p).post("/login/link", url.Values{"token": {token}}).is(http.StatusForbidden).says("used already")

	provider.Behave(providertest.Behaviour{})
	v.get("/login/oidc").is(http.StatusSeeOther)
}

// processLog is read while a node may be writing to it.
type processLog struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *processLog) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(line)
}

func (l *processLog) has(text string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Contains(l.text.String(), text)
}

func TestWrongSettingsAreNamedAndTheSecretIsNot(t *testing.T) {
	provider, log := providertest.Start(t, false), &processLog{}
	settings := provider.Settings()
	settings.ClientSecret = "mistyped-s3cret"
	v := stranger(t, withProvider(t, provider, portaltest.Options{SSO: settings, ProcessLog: log}))
	v.get(v.toProvider(provider, "")).says("does not accept Belfry's client ID or secret").omits("s3cret")
	if !log.has("invalid_client") || log.has("s3cret") {
		t.Error("the log must have the cause, and not the secret")
	}
	settings.Issuer += "/"
	stranger(t, portaltest.Start(t, portaltest.Options{SSO: settings, ProcessLog: log})).get("/login/oidc").says("calls itself “" + provider.URL + "”")
}

func TestTheProviderIsReachedThroughTheProxyAndTrustedByThePrivateCA(t *testing.T) {
	provider := providertest.Start(t, true)
	var tunnels atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		tunnels.Add(1)
		far, err := new(net.Dialer).DialContext(r.Context(), "tcp", provider.Listener.Addr().String())
		if err != nil {
			t.Error(err)
			return
		}
		defer far.Close()
		near, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		defer near.Close()
		// The node reports a tunnel that breaks.
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(far, near) }()
		_, _ = io.Copy(near, far)
	}))
	defer proxy.Close()
	untrusting := withProvider(t, provider, portaltest.Options{ProcessLog: io.Discard})
	stranger(t, untrusting).get("/login/oidc").is(http.StatusServiceUnavailable)

	authority := filepath.Join(t.TempDir(), "ca.pem")
	untrusting.Must(os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: provider.Certificate().Raw}), 0o600))
	v := stranger(t, withProvider(t, provider, portaltest.Options{Outbound: outbound.Settings{Proxy: proxy.URL, CAFile: authority}}))
	v.get(v.toProvider(provider, "")).is(http.StatusSeeOther)
	if got := tunnels.Load(); got != 4 {
		t.Errorf("%d requests went through the proxy, want two discoveries, the token and the keys", got)
	}
}

func TestAnInstallationWithoutAProviderSeesNothingOfIt(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	stranger(t, p).get("/login").omits("single sign-on")
	stranger(t, p).get("/login/oidc").is(http.StatusNotFound)
	signedIn(t, p, rbac.Admin).get("/users").omits("mappings")
}
