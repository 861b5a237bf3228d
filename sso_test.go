package belfry_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/harness/providertest"
)

func TestAMountedAppSendsPeopleToItsProvider(t *testing.T) {
	provider := providertest.Start(t, false)
	app, err := belfry.New(belfry.Config{
		DataDir: t.TempDir(), BasePath: "/jobs", PublicURL: "https://ops.example.com",
		OIDCIssuer: provider.URL, OIDCClientID: providertest.ClientID, OIDCScopes: []string{"roles"},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer app.Close()
	answer := httptest.NewRecorder()
	app.ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/jobs/login/oidc", nil))
	address, err := url.Parse(answer.Header().Get("Location"))
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"client_id": providertest.ClientID, "scope": "openid roles", "code_challenge_method": "S256",
		"redirect_uri": "https://ops.example.com/jobs/login/oidc/callback",
	} {
		if got := address.Query().Get(name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	if cookie, err := http.ParseSetCookie(answer.Header().Get("Set-Cookie")); err != nil || !cookie.Secure || !cookie.HttpOnly {
		t.Errorf("the cookie is %v (%v)", cookie, err)
	}
}
