package builtin

import (
	"bytes"
	"errors"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/outbound"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
)

const (
	quotedBytes = 1 << 10
	// Hiding a value as short as "1" would garble the text around it, and protect nothing.
	shortestHidden = 6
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

// confidential lists what a server might echo, and a reader of the error may not see.
func (p Request) confidential() []string {
	values := slices.Concat([]string{p.Authorization.Reveal()}, params.CredentialsIn(p.URL), params.CredentialsIn(p.Body))
	for name, value := range p.Headers {
		if !strings.EqualFold(name, "Content-Type") && len(value) >= shortestHidden {
			values = append(values, value)
		}
	}
	for _, value := range values {
		if _, token, _ := strings.Cut(value, " "); len(token) >= shortestHidden {
			values = append(values, token) // Without its "Bearer".
		}
	}
	return slices.DeleteFunc(values, func(value string) bool { return value == "" })
}

// bodyStart quotes the start of a body. It reads on past the cut, to recognise a hidden value that
// the cut would halve.
func bodyStart(body io.Reader, hidden []string) string {
	slices.SortFunc(hidden, func(a, b string) int { return len(b) - len(a) })
	limit := quotedBytes + 1
	if len(hidden) > 0 {
		limit += len(hidden[0])
	}
	text, _ := io.ReadAll(io.LimitReader(body, int64(limit))) // Whatever did arrive is worth quoting.

	var quote strings.Builder
	at := 0
	for at < min(len(text), quotedBytes) {
		if i := slices.IndexFunc(hidden, func(value string) bool { return bytes.HasPrefix(text[at:], []byte(value)) }); i >= 0 {
			quote.WriteString(params.Mask)
			at += len(hidden[i])
		} else {
			quote.WriteByte(text[at])
			at++
		}
	}
	if at < len(text) {
		quote.WriteString("…")
	}
	return strings.TrimSpace(strings.ToValidUTF8(quote.String(), "\uFFFD"))
}
