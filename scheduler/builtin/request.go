// Package builtin has the stock handlers: HTTP requests, the operator's commands, and the demo.
package builtin

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/belfry/belfry/internal/base/outbound"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/tracing"
	"github.com/belfry/belfry/scheduler/internal/limits"
	"github.com/belfry/belfry/scheduler/job"
)

const (
	maxRedirects = 10
	dueLayout    = "2006-01-02T15:04:05.999Z07:00"
)

// Host would reach a site that the allow-list does not name. Belfry sets the rest.
var reservedHeaders = []string{
	"Host", "Connection", "Content-Length", "Transfer-Encoding", "Upgrade",
	"Idempotency-Key", "Belfry-Attempt", "Belfry-Scheduled-At",
}

// HTTPRequest returns the handler http.request, which calls only URLs under the prefixes.
func HTTPRequest(prefixes []string) (*job.Handler[Request], error) {
	allowed, err := newAllowList(prefixes)
	if err != nil {
		return nil, err
	}
	r := requester{allowed, outbound.Transport()}
	return job.NewHandler("http.request", "Send an HTTP request", r.send, job.Check(r.check)), nil
}

type requester struct {
	allowed   allowList
	transport http.RoundTripper
}

func (r requester) check(p Request) error {
	var wrong problem.Fields
	_, err := r.allowed.admit(p.URL)
	wrong.Nest("url", cmp.Or(checkHost(p.URL), err))
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(p.Headers)) {
		canonical := http.CanonicalHeaderKey(name)
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			wrong.Add("headers", "%.64q is not a valid header name", name)
		case !httpguts.ValidHeaderFieldValue(p.Headers[name]):
			wrong.Add("headers", "the value of %.64q must be one line of text", name)
		case slices.Contains(reservedHeaders, canonical):
			wrong.Add("headers", "cannot set %s: Belfry sets it", canonical)
		case seen[canonical]:
			wrong.Add("headers", "has %.64q twice", canonical)
		case canonical == "Authorization" && p.Authorization != "":
			wrong.Add("headers", "cannot set Authorization as well as the secret")
		}
		seen[canonical] = true
	}
	if !httpguts.ValidHeaderFieldValue(p.Authorization.Reveal()) {
		wrong.Add("authorization", "must not contain a line break")
	}
	_, err = parseStatuses(p.SuccessStatuses)
	wrong.Nest("success_statuses", err)
	return wrong.Err()
}

func (r requester) send(ctx context.Context, p Request) error {
	run := job.From(ctx)
	p, err := r.fillIn(ctx, p)
	if err != nil {
		return job.Permanent(err)
	}
	request, err := http.NewRequestWithContext(ctx, p.Method, strings.TrimSpace(p.URL), strings.NewReader(p.Body))
	if err != nil {
		return job.Permanent(err)
	}
	request.Header.Set("User-Agent", "Belfry")
	tracing.SetHeader(request)
	for name, value := range p.Headers {
		request.Header.Set(name, value)
	}
	// A header copied from a browser asks for compression, which net/http undoes only if it asked itself.
	if !strings.EqualFold(request.Header.Get("Accept-Encoding"), "identity") {
		request.Header.Del("Accept-Encoding")
	}
	if p.Authorization != "" {
		request.Header.Set("Authorization", p.Authorization.Reveal())
	}
	request.Header.Set("Idempotency-Key", run.IdempotencyKey)
	request.Header.Set("Belfry-Attempt", strconv.Itoa(run.Attempt))
	request.Header.Set("Belfry-Scheduled-At", run.ScheduledAt.UTC().Format(dueLayout))

	run.Log.Info(p.Method + " " + withoutQuery(request.URL))
	client := http.Client{Transport: r.transport, CheckRedirect: r.redirectRule(p)}
	response, err := client.Do(request)
	if err != nil {
		return transportFailure(err)
	}
	defer func() { _ = response.Body.Close() }()
	return p.judge(ctx, response)
}

// redirectRule holds a redirect to the allow-list. Once a chain has left the first origin it
// carries neither the secret nor the job's headers, which may be credentials too.
func (r requester) redirectRule(p Request) func(*http.Request, []*http.Request) error {
	home, _ := r.allowed.admit(p.URL)
	left := false
	return func(next *http.Request, via []*http.Request) error {
		if p.succeedsWith(next.Response.StatusCode) {
			return http.ErrUseLastResponse
		}
		if err := p.checkNothingDropped(next); err != nil {
			return job.Permanent(err)
		}
		if len(via) > maxRedirects {
			return fmt.Errorf("stopped after %d redirects", maxRedirects)
		}
		target, err := r.allowed.admit(next.URL.String())
		if err != nil {
			return job.Permanent(fmt.Errorf("redirected to %s, which %w", withoutQuery(next.URL), err))
		}
		if err := checkSendTo(next.Context(), next.URL.String()); err != nil {
			return job.Permanent(fmt.Errorf("redirected to %s, but %w", withoutQuery(next.URL), err))
		}
		if err := limits.CheckRedirect(next.Context(), next.URL.String()); err != nil {
			return fmt.Errorf("redirected to %s, but %w", withoutQuery(next.URL), err)
		}
		next.Header.Del("Referer")
		left = left || target != home
		if left {
			next.Header.Del("Authorization")
			for name := range p.Headers {
				if !strings.EqualFold(name, "Content-Type") {
					next.Header.Del(name)
				}
			}
		}
		job.From(next.Context()).Log.Info("redirected: " + next.Method + " " + withoutQuery(next.URL))
		return nil
	}
}

// checkNothingDropped refuses a redirect after which the receiver would not get what the job sends.
// It usually leads to a sign-in page, whose 200 would pass for success.
func (p Request) checkNothingDropped(next *http.Request) error {
	redirect := statusOf(next.Response) + ": redirected to " + withoutQuery(next.URL)
	switch {
	case next.Method != p.Method:
		return fmt.Errorf("%s, which would turn the %s into a %s", redirect, p.Method, next.Method)
	case p.Body != "" && next.Body == nil:
		return fmt.Errorf("%s, which would drop the body", redirect)
	}
	return nil
}
