package builtin

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/placeholder"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/urlprefix"
	"github.com/belfry/belfry/scheduler/internal/templated"
	"github.com/belfry/belfry/scheduler/job"
)

// checkHost refuses a placeholder before a URL's path, with a better reason than that it is no URL.
func checkHost(address string) error {
	scheme, rest, _ := strings.Cut(address, "://")
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		rest = rest[:end]
	}
	if placeholder.Has(scheme) || placeholder.Has(rest) {
		return problem.New(problem.Invalid, "must have its host written out: a placeholder can stand only in the path or the query")
	}
	return nil
}

// filledIn gives the request with its placeholders filled in, each escaped for where it lands.
func (p Request) filledIn(scope *placeholder.Scope) Request {
	filled := p
	filled.URL = scope.Expand(p.URL, placeholder.InURL)
	filled.Authorization = job.Secret(scope.Expand(p.Authorization.Reveal(), placeholder.AsItIs))
	filled.Headers = make(map[string]string, len(p.Headers))
	contentType := ""
	for name, value := range p.Headers {
		filled.Headers[name] = scope.Expand(value, placeholder.AsItIs)
		if strings.EqualFold(name, "Content-Type") {
			contentType = filled.Headers[name]
		}
	}
	filled.Body = scope.Expand(p.Body, placeholder.InBody(contentType))
	return filled
}

// fillIn gives the request to send, and holds it to the rules that its template has passed.
func (r requester) fillIn(ctx context.Context, p Request) (Request, error) {
	scope := placeholder.ScopeOf(ctx)
	if scope == nil {
		return p, nil
	}
	filled := p.filledIn(scope)
	if err := r.check(filled); err != nil {
		return Request{}, fmt.Errorf("with its placeholders filled in, the request cannot be sent: %w", err)
	}
	return filled, checkSendTo(ctx, filled.URL)
}

// checkSendTo refuses an address that any of the request's named secrets may not go to. It holds
// for a redirect too, whose address or repeated body can carry the secret on.
func checkSendTo(ctx context.Context, address string) error {
	scope := placeholder.ScopeOf(ctx)
	if scope == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(scope.Secrets)) {
		if sendTo := scope.Secrets[name].SendTo; !urlprefix.Covers(sendTo, address) {
			return templated.NotSentThere(name, sendTo)
		}
	}
	return nil
}

// namedSecrets lists the request's named secrets in the forms in which they were sent.
func namedSecrets(ctx context.Context) []string {
	scope := placeholder.ScopeOf(ctx)
	if scope == nil {
		return nil
	}
	return scope.SecretForms()
}
