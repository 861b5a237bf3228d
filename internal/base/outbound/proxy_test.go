package outbound

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"testing"
)

// The route is only worked out, with a table for a resolver, so nothing is sent to these hosts.
func TestWhichWayARequestGoes(t *testing.T) {
	network, err := NewNetwork(Settings{Proxy: " proxy.test:3128/", NoProxy: []string{"*.Corp.test", " 10.0.0.0/8", "fd00::1", ""}})
	if err != nil {
		t.Fatal(err)
	}
	network.resolve = func(_ context.Context, _, host string) ([]netip.Addr, error) {
		if host == "alias.test" {
			return []netip.Addr{netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("169.254.0.1")}, nil
		}
		return nil, errors.New("no such host")
	}
	for want, hosts := range map[string][]string{
		"http://proxy.test:3128/": {"outside.test", "notcorp.test", "corp.test.outside.test", "192.0.2.1:8080", "1password.test"},
		"direct":                  {"corp.test", "App.CORP.test.:8443", "10.1.2.3", "[fd00::1]", "localhost:11434", "127.0.0.1", "[::1]", "0.0.0.0"},
		"refused":                 {"169.254.0.1", "[fe80::1]", "alias.test", "2851995649", "0xa9fe0001", "0251.0376.0.1", "metadata.google.internal."},
	} {
		for _, host := range hosts {
			request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+host+"/", nil)
			if err != nil {
				t.Fatal(err)
			}
			got := "direct"
			if proxy, err := network.proxyFor(request); errors.Is(err, ErrRefused) {
				got = "refused"
			} else if proxy != nil {
				got = proxy.String()
			}
			if got != want {
				t.Errorf("%s: got %s, want %s", host, got, want)
			}
		}
	}
}

func TestBadSettingsAreAllNamedWithoutThePassword(t *testing.T) {
	_, err := NewNetwork(Settings{Proxy: "http://ada:hunter/2@proxy.test", NoProxy: []string{"a.test:80"}, CAFile: "proxy.go"})
	for _, want := range []string{"--proxy: must look like", `--no-proxy: "a.test:80"`, "--outbound-ca: proxy.go holds no PEM"} {
		if text := fmt.Sprint(err); !strings.Contains(text, want) || strings.Contains(text, "hunter") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
