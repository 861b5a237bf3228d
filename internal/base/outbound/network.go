package outbound

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
)

// Settings are what the operator says about the node's network.
type Settings struct {
	Proxy   string   // The URL of a proxy for HTTP.
	NoProxy []string // The hosts, domains and address ranges that are reached without it.
	CAFile  string   // PEM certificates to trust beside the system's.
}

// Network is how a node reaches other servers. The zero value connects directly, and trusts the
// system's authorities.
type Network struct {
	proxy   *url.URL
	direct  directHosts
	roots   *x509.CertPool
	resolve func(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// NewNetwork reports every mistake in the settings at once.
func NewNetwork(settings Settings) (Network, error) {
	proxy, proxyErr := parseProxy(settings.Proxy)
	direct, directErr := parseDirectHosts(settings.NoProxy)
	roots, rootsErr := loadRoots(settings.CAFile)
	if rootsErr != nil {
		rootsErr = fmt.Errorf("--outbound-ca: %w", rootsErr)
	}
	network := Network{proxy: proxy, direct: direct, roots: roots, resolve: net.DefaultResolver.LookupNetIP}
	return network, errors.Join(proxyErr, directErr, rootsErr)
}

func loadRoots(path string) (*x509.CertPool, error) {
	if path == "" {
		return nil, nil
	}
	certificates, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("%s holds no PEM certificate", path)
	}
	return roots, nil
}

// TLS verifies a server by the network's authorities. With no name, net/http takes the URL's.
func (n Network) TLS(serverName string) *tls.Config {
	return &tls.Config{ServerName: serverName, RootCAs: n.roots}
}

type networkKey struct{}

// WithNetwork makes the connections under a context use a network. It travels there because
// handlers are made before the node that runs them, and one process may have several nodes.
func WithNetwork(ctx context.Context, network Network) context.Context {
	return context.WithValue(ctx, networkKey{}, network)
}

// NetworkOf returns the context's network, or else the zero one.
func NetworkOf(ctx context.Context) Network {
	network, _ := ctx.Value(networkKey{}).(Network)
	return network
}
