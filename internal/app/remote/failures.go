package remote

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/belfry/belfry/internal/base/protocol"
	"github.com/belfry/belfry/internal/base/terminal"
)

// Refusal is a node's own answer that is not a success.
type Refusal struct {
	Status int
	Detail string
	Errors []struct{ Location, Message string }
}

func (r *Refusal) Error() string {
	if r.Status == http.StatusUnauthorized {
		return "BELFRY_TOKEN: " + terminal.Line(r.Detail)
	}
	return terminal.Line(r.Detail)
}

// Refused reports whether a node refused a call with a status.
func Refused(err error, status int) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return ok && refusal.Status == status
}

// outage is a failure that may pass.
type outage struct {
	cause    error
	answered bool // A proxy or a node answered, so the address is likely right.
	unsent   bool // The request cannot have arrived.
	lasting  bool // A node met something unforeseen, which waiting seldom cures.
}

func (o *outage) Error() string { return o.cause.Error() }

func unreachable(server string, err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("%s: %s; --outbound-ca names other certificates to trust", server, terminal.Line(err.Error()))
	}
	cause := terminal.Line(err.Error())
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		cause = "it took too long"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		cause = "the connection was closed"
	}
	operation, ok := errors.AsType[*net.OpError](err)
	return &outage{cause: fmt.Errorf("no answer from %s: %s", server, cause), unsent: ok && operation.Op == "dial"}
}

func failureIn(server string, response *http.Response) error {
	if isRedirect(response) {
		return redirected(server, response)
	}
	cause := fmt.Errorf("%s answers %s", server, statusOf(response))
	var refusal Refusal
	fromNode := strings.HasPrefix(response.Header.Get("Content-Type"), "application/problem+json") &&
		json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&refusal) == nil
	if fromNode {
		refusal.Status, refusal.Detail = response.StatusCode, cmp.Or(refusal.Detail, statusOf(response))
		cause = &refusal
	}
	// While no node is up, a proxy may have no route at all.
	if isPassing(response.StatusCode) || !fromNode && (response.StatusCode == http.StatusNotFound || response.StatusCode == http.StatusTooManyRequests) {
		return &outage{cause: cause, answered: true, lasting: fromNode && response.StatusCode == http.StatusInternalServerError}
	}
	return cause
}

func isPassing(status int) bool { return status >= http.StatusInternalServerError }

func isRedirect(response *http.Response) bool {
	return response.StatusCode/100 == 3 && response.Header.Get("Location") != ""
}

func redirected(server string, response *http.Response) error {
	target, err := response.Location()
	if err != nil {
		return fmt.Errorf("%s answers %s", server, statusOf(response))
	}
	path, _, _ := strings.Cut(target.Path, protocol.Prefix+"/")
	shown := url.URL{Scheme: target.Scheme, Host: target.Host, Path: path} // A sign-in page's query is long, and may be private.
	return fmt.Errorf("%s redirects to %s, which is not followed; give --server the portal's own address", server, terminal.Line(shown.String()))
}

// statusOf leaves out the server's own words for the status, which could be anything.
func statusOf(response *http.Response) string {
	return strings.TrimSpace(fmt.Sprintf("%d %s", response.StatusCode, http.StatusText(response.StatusCode)))
}
