package xxl

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"

	"github.com/belfry/belfry/internal/base/outbound"
)

const addressLimit = 255

// Networks are where executors may be.
type Networks []netip.Prefix

// ParseNetworks takes CIDR ranges and single addresses.
func ParseNetworks(texts []string) (Networks, error) {
	var networks Networks
	for _, text := range texts {
		text = strings.TrimSpace(text)
		network, err := netip.ParsePrefix(text)
		if ip, notOne := netip.ParseAddr(text); notOne == nil {
			network, err = ip.Unmap().Prefix(ip.Unmap().BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("%.64q is not an address or a CIDR range, such as 10.0.0.0/8", text)
		}
		networks = append(networks, network)
	}
	return networks, nil
}

func (n Networks) allow(ip netip.Addr) error {
	ip = ip.WithZone("").Unmap()
	if !slices.ContainsFunc(n, func(network netip.Prefix) bool { return network.Contains(ip) }) {
		return fmt.Errorf("%s is not in a network that --xxl-job-network allows", ip)
	}
	return nil
}

// guard judges the resolved "IP:port" that is about to be dialled. No network opens a link-local address.
func (n Networks) guard(network, address string, conn syscall.RawConn) error {
	target, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	if err := n.allow(target.Addr()); err != nil {
		return err
	}
	return outbound.Dialer().Control(network, address, conn)
}

// Admit tidies an address that an executor registers, and refuses one that could not be dialled.
func (n Networks) Admit(ctx context.Context, given string) (string, error) {
	address, err := ParseAddress(given)
	if err != nil {
		return "", err
	}
	ips, err := net.DefaultResolver.LookupNetIP(ctx, "ip", address.Hostname())
	if err != nil {
		return "", fmt.Errorf("its host cannot be resolved: %w", err)
	}
	for _, ip := range ips {
		if err = n.guard("tcp", netip.AddrPortFrom(ip, 0).String(), nil); err == nil {
			break // The dialler passes over the host's other addresses.
		}
	}
	return address.String(), err
}

// ParseAddress gives an executor's address in its one spelling, which has no final slash.
func ParseAddress(given string) (*url.URL, error) {
	given = strings.TrimRight(strings.TrimSpace(given), "/")
	if !strings.Contains(given, "://") {
		given = "http://" + given // The npm executor leaves it out when it is given an IP and a port.
	}
	address, err := url.Parse(given)
	switch {
	case err != nil, address.Scheme != "http" && address.Scheme != "https", address.Hostname() == "":
		return nil, errors.New("its address must be an http or https URL")
	case address.User != nil, strings.ContainsAny(given, "?#"):
		return nil, errors.New("its address must have no user, query or fragment")
	case len(address.String()) > addressLimit:
		return nil, fmt.Errorf("its address must have at most %d characters", addressLimit)
	}
	return address, nil
}
