package protocol

import (
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Prefix is where the API is, under the portal's address.
const Prefix = "/api/v1"

// ParseServers reads the values of --server, and gives each portal's address with no slash at its end.
func ParseServers(servers []string) ([]string, error) {
	var portals []string
	for _, server := range servers {
		address, err := url.Parse(strings.TrimSpace(server))
		if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "" ||
			address.User != nil || address.RawQuery != "" || address.Fragment != "" {
			return nil, errors.New("--server: must be the portal's address, such as https://belfry.example.com")
		}
		portals = append(portals, strings.TrimSuffix(strings.TrimRight(address.String(), "/"), Prefix))
	}
	return portals, nil
}

// dialer notices within a lease that a node's machine has gone. A poll would wait out all its time there,
// while the other nodes miss the due times of a worker that they no longer hear.
var dialer = net.Dialer{
	Timeout:         4 * time.Second,
	KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 2 * time.Second, Interval: time.Second, Count: 3},
}

// NewClient gives the HTTP client with which workers and commands call the nodes.
func NewClient(trust *tls.Config, connections int) *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			DialContext: dialer.DialContext,
			Proxy:       http.ProxyFromEnvironment, TLSClientConfig: trust, MaxIdleConnsPerHost: connections, IdleConnTimeout: time.Minute,
		},
		// Following one would turn a POST into a GET, and could take the token elsewhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}
