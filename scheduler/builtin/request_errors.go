package builtin

import (
	"errors"
	"io"
	"net/url"
	"strings"

	"github.com/belfry/belfry/internal/base/outbound"
	"github.com/belfry/belfry/internal/base/redact"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
)

const (
	quotedBytes = 1 << 10
	// longestEscape is how many bytes a reply may spend on one byte of a value.
	longestEscape = 12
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

// bodyStart quotes the start of a body. It reads on past the cut, to recognise a hidden value that
// the cut would halve.
func bodyStart(body io.Reader, hidden []string) string {
	limit := quotedBytes + 1
	for _, value := range hidden {
		limit = max(limit, quotedBytes+longestEscape*len(value))
	}
	text, _ := io.ReadAll(io.LimitReader(body, int64(limit))) // Whatever did arrive is worth quoting.
	quote, cut := redact.NewSecrets(hidden).ReplaceInStart(string(text), params.Mask, quotedBytes)
	if cut {
		quote += "…"
	}
	return strings.TrimSpace(strings.ToValidUTF8(quote, "\uFFFD"))
}
