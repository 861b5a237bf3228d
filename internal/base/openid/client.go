package openid

import (
	"errors"
	"net/http"
	"time"

	"github.com/belfry/belfry/internal/base/outbound"
)

const (
	requestTimeout = 10 * time.Second
	answerLimit    = 1 << 20 // In bytes.
)

// newClient follows no redirect, which could take the client secret elsewhere.
func newClient(network outbound.Network) *http.Client {
	return &http.Client{
		Transport: transport{network}, Timeout: requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// transport sets the network itself, since the libraries make some requests under contexts of their own.
type transport struct{ network outbound.Network }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if !isPrivate(request.URL.String()) {
		return nil, errors.New("the provider names an address that is not https://")
	}
	response, err := outbound.Transport().RoundTrip(request.WithContext(outbound.WithNetwork(request.Context(), t.network)))
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, answerLimit)
	}
	return response, err
}
