// Package outbound makes the connections whose address a user chose: requests, agents and alerts.
package outbound

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"syscall"
)

// ErrRefused is behind the error of a connection that the guard did not allow.
var ErrRefused = errors.New("link-local and cloud metadata addresses are refused")

// Clouds hand out credentials on link-local addresses, and on these.
var otherMetadata = map[netip.Addr]bool{
	netip.MustParseAddr("fd00:ec2::254"):   true, // AWS
	netip.MustParseAddr("100.100.100.200"): true, // Alibaba Cloud
}

var nat64 = netip.MustParsePrefix("64:ff9b::/96")

// guard judges the resolved "IP:port" that is about to be dialled, so no DNS answer gets round it.
func guard(_, address string, _ syscall.RawConn) error {
	target, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	return guardAddress(target.Addr())
}

func guardAddress(ip netip.Addr) error {
	ip = ip.WithZone("").Unmap()
	if nat64.Contains(ip) {
		ip = netip.AddrFrom4([4]byte(ip.AsSlice()[12:]))
	}
	if ip.IsLinkLocalUnicast() || ip.IsLinkLocalMulticast() || otherMetadata[ip] {
		return fmt.Errorf("%s: %w", ip, ErrRefused)
	}
	return nil
}

// Dialer refuses link-local addresses. It has no time limit but its context's.
func Dialer() *net.Dialer { return &net.Dialer{Control: guard} }

// Transport sends each request once, over Dialer, by the [Network] in the request's context. It
// reuses no connection, because net/http silently resends a request when a reused one breaks.
func Transport() http.RoundTripper { return transport{} }

type transport struct{}

func (transport) RoundTrip(request *http.Request) (*http.Response, error) {
	network := NetworkOf(request.Context())
	once := &http.Transport{
		DialContext: Dialer().DialContext, DisableKeepAlives: true, TLSClientConfig: network.TLS(""),
		Proxy: network.proxyFor, OnProxyConnectResponse: checkTunnel,
	}
	return once.RoundTrip(request)
}
