//go:build integration

package browsertest

import (
	"bufio"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/belfry/belfry/internal/base/openid"
	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/rbac"
)

func (c *cluster) mapping() rbac.Mapping {
	mapping, err := c.Access.CreateMapping(c.As("dana"), rbac.Mapping{Claim: "groups", Value: c.name("team"), Grant: rbac.Grant{Role: rbac.Support}})
	c.Must(err)
	return mapping
}

// startProvider runs the npm package oidc-provider until the test ends.
func startProvider(t *testing.T, portal string) openid.Settings {
	const secret = "a secret with + and %"
	provider := exec.CommandContext(t.Context(), "node", "../npmprovider/provider.js", portal+"/login/oidc/callback", secret)
	provider.Stderr = t.Output()
	output, err := provider.StdoutPipe()
	must(t, err)
	must(t, provider.Start())
	t.Cleanup(func() { _ = provider.Wait() }) // It is killed, which Wait calls an error.
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if issuer, found := strings.CutPrefix(lines.Text(), "issuer: "); found {
			return openid.Settings{Issuer: issuer, ClientID: "belfry", ClientSecret: secret}
		}
	}
	t.Fatal("the provider did not start: run `npm ci` in internal/harness/npmprovider")
	return openid.Settings{}
}

func (b *tab) signInAtProvider(name string) {
	b.t.Helper()
	b.fill("Employee", name)
	b.click("Continue")
}

func TestSigningInThroughARealProviderOnTwoNodes(t *testing.T) {
	balancer := httptest.NewUnstartedServer(nil)
	front := "http://" + balancer.Listener.Addr().String()
	clock, stores := clockwork.NewFakeClockAt(time.Now()), testserver.Stores(t)
	options := portaltest.Options{SSO: startProvider(t, front), Access: []rbac.Option{rbac.WithClock(clock)}}
	options.Node, options.Stores = "node-1", testserver.Connect(t, stores)
	first := portaltest.Start(t, options)
	options.Node = "node-2"
	if stores.MySQL != "" { // The embedded stores serve one process.
		options.Stores = testserver.Connect(t, stores)
	}
	second := portaltest.Start(t, options)
	// Every sign-in begins on the first node, and ends on the second.
	nodes := http.NewServeMux()
	nodes.Handle("/", first)
	nodes.Handle("/login/oidc/callback", second)
	balancer.Config.Handler = nodes
	balancer.Start()
	t.Cleanup(balancer.Close)

	first.AddUser("ann", rbac.Admin)
	admin := newTab(t, front)
	admin.open("/users")
	admin.audit("sso-sign-in")
	admin.signIn("ann", portaltest.Password)
	admin.click("Claim mappings")
	admin.click("New mapping")
	admin.fill("Value", "payments-team")
	admin.choose("Role", rbac.Editor)
	admin.fill("Groups", "payments")
	admin.audit("sso-mapping-form")
	admin.click("Create mapping")
	admin.see("“groups = payments-team” is saved")
	admin.audit("sso-mappings")

	b := newTab(t, front)
	b.expectErrors("status of 403")
	b.resize(375, 740)
	b.open("/account")
	b.click("Sign in with single sign-on")
	b.signInAtProvider("bob")
	b.see("You have no access to Belfry")
	b.see("sales")
	b.audit("sso-no-mapping")
	b.resize(1360, 860)
	b.click("Use another account")
	b.signInAtProvider("ann")
	b.seeAt("/account")
	b.see("Signed in as ann (2)")
	b.audit("sso-account")

	admin.open("/users")
	admin.see("From the claim groups = payments-team")
	admin.audit("sso-users")
	admin.eval(`() => { document.cookie = "belfry_theme=dark"; document.cookie = "belfry_language=zh" }`)
	admin.resize(375, 740)
	admin.open("/users/mappings")
	admin.see("声明映射")
	admin.audit("sso-mappings-narrow-dark-zh")

	// When the sign-in ends under a form, the next is made in another tab.
	b.fill("Name", "Typed before lunch")
	clock.Advance(openid.DefaultSignInLifetime)
	b.click("Create token")
	b.click("I have signed in: carry on")
	b.see("“ann (2)” is not signed in yet")
	b.audit("sso-sign-in-again")
	opened := b.page.WaitOpen()
	b.click("Use single sign-on in a new tab")
	page, err := opened()
	must(t, err)
	(&tab{t: t, page: page}).until("the new tab is signed in", `() => !!document.getElementById("sidebar")`)
	must(t, page.Close())
	b.click("I have signed in: carry on")
	b.see("Copy this token now")
	b.see("Typed before lunch")
}
