package builtin

import (
	"errors"
	"net/url"

	"github.com/belfry/belfry/internal/base/outbound"
	"github.com/belfry/belfry/scheduler/job"
)

// withoutQuery names a URL in a log. A redirect's query is often a signed ticket.
func withoutQuery(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()
}

func transportFailure(err error) error {
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		err = quoting.Err
	}
	if errors.Is(err, outbound.ErrRefused) {
		return job.Permanent(err)
	}
	return err
}

// confidential lists the secrets that a server might echo.
func (p Request) confidential() []string {
	return requestSchema().Secrets(requestSchema().Encode(p))
}
