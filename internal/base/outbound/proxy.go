package outbound

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

func parseProxy(text string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return nil, nil
	}
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	proxy, err := url.Parse(text)
	if err != nil || proxy.Hostname() == "" || strings.Trim(proxy.Path, "/")+proxy.RawQuery+proxy.Fragment != "" ||
		!slices.Contains([]string{"http", "https", "socks5", "socks5h"}, proxy.Scheme) {
		// The text is not quoted, since it may hold a password.
		return nil, errors.New("--proxy: must look like http://proxy.example.com:3128, or start with https:// or socks5://; percent-encode any of / ? # % in a password")
	}
	return proxy, nil
}

// Secrets lists what a proxy's error page might quote of its credentials.
func (n Network) Secrets() []string {
	if n.proxy == nil {
		return nil
	}
	if password, _ := n.proxy.User.Password(); password != "" {
		return []string{password, n.proxy.User.Username() + ":" + password}
	}
	return nil
}

// directHosts are reached without the proxy.
type directHosts struct {
	domains []string
	ranges  []netip.Prefix
}

var domainName = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`)

func parseDirectHosts(entries []string) (directHosts, error) {
	var hosts directHosts
	var mistakes []error
	for _, entry := range entries {
		text := strings.ToLower(strings.TrimSpace(entry))
		domain := strings.Trim(strings.TrimPrefix(text, "*."), ".")
		if addresses, err := netip.ParsePrefix(text); err == nil {
			hosts.ranges = append(hosts.ranges, addresses)
		} else if ip, err := netip.ParseAddr(text); err == nil {
			hosts.ranges = append(hosts.ranges, netip.PrefixFrom(ip, ip.BitLen()))
		} else if domainName.MatchString(domain) {
			hosts.domains = append(hosts.domains, domain)
		} else if text != "" {
			mistakes = append(mistakes, fmt.Errorf("--no-proxy: %q must be a host or domain with no port, an IP address, or a range such as 10.0.0.0/8", entry))
		}
	}
	return hosts, errors.Join(mistakes...)
}

func (d directHosts) has(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return slices.ContainsFunc(d.ranges, func(addresses netip.Prefix) bool { return addresses.Contains(ip.Unmap()) })
	}
	return slices.ContainsFunc(d.domains, func(domain string) bool { return strings.HasSuffix("."+host, "."+domain) })
}

func hostOf(address *url.URL) string {
	return strings.TrimSuffix(strings.ToLower(address.Hostname()), ".")
}

func isThisMachine(host string) bool {
	ip, _ := netip.ParseAddr(host) // A name gives the zero address, which is neither of these.
	return ip.IsLoopback() || ip.IsUnspecified() || strings.HasSuffix("."+host, ".localhost")
}

// proxyFor gives the proxy that a request goes through, or nil.
func (n Network) proxyFor(request *http.Request) (*url.URL, error) {
	host := hostOf(request.URL)
	switch {
	case n.proxy == nil, n.direct.has(host):
		return nil, nil
	case isThisMachine(host) && !isThisMachine(hostOf(n.proxy)): // The proxy would take it for its own machine.
		return nil, nil
	}
	if err := n.guardName(request.Context(), host); err != nil {
		return nil, err
	}
	return n.proxy, nil
}

// longestLookup bounds the wait for a resolver that, behind a proxy, may know no outside name.
const longestLookup = 2 * time.Second

// looseAddress ends as only an IPv4 address does. The C library reads one in octal, in hex or as a single number.
var looseAddress = regexp.MustCompile(`(^|\.)(\d+|0x[0-9a-f]*)$`)

// guardName stands in for the dialer's guard, which sees only the proxy's address. A name that
// this node cannot resolve is left to the proxy.
func (n Network) guardName(ctx context.Context, host string) error {
	if ip, err := netip.ParseAddr(host); err == nil {
		return guardAddress(ip)
	}
	if looseAddress.MatchString(host) || host == "metadata.google.internal" {
		return fmt.Errorf("%s: %w", host, ErrRefused)
	}
	ctx, cancel := context.WithTimeout(ctx, longestLookup)
	defer cancel()
	addresses, _ := n.resolve(ctx, "ip", host)
	for _, ip := range addresses {
		if err := guardAddress(ip); err != nil {
			return err
		}
	}
	return nil
}

// checkTunnel names the proxy as the one who refused, where net/http would say only "Forbidden".
func checkTunnel(_ context.Context, _ *url.URL, connect *http.Request, answer *http.Response) error {
	if answer.StatusCode == http.StatusOK {
		return nil
	}
	return fmt.Errorf("the proxy refused to connect to %s: HTTP %d %s", connect.Host, answer.StatusCode, http.StatusText(answer.StatusCode))
}
