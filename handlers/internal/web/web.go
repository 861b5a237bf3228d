// Package web is how the pages, the JSON API and the metrics alike read a request and refuse it.
package web

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/rbac"
)

// BodyLimit is in bytes, for every request but an import.
const BodyLimit = 1 << 20

// HistoryBatch is how many executions to read at a time, since each may hold a result of 1 MiB.
const HistoryBatch = 100

// Origin gives the scheme and host by which a request's sender reached the portal. A browser knows
// them better than a node behind a proxy does. No proxy need be trusted: a false header misleads
// only the cookies and links of its own sender.
func Origin(r *http.Request) string {
	scheme, origin := "http://", r.Header.Get("Origin")
	if r.TLS != nil || strings.HasPrefix(strings.ToLower(r.Header.Get("X-Forwarded-Proto")), "https") {
		scheme = "https://"
	}
	if strings.HasPrefix(origin, "https://") || strings.HasPrefix(origin, scheme) {
		return origin
	}
	return scheme + r.Host
}

// BearerToken gives the API token that a request carries.
func BearerToken(r *http.Request) (string, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return "", problem.New(problem.Unauthenticated, "send an API token in the header Authorization: Bearer TOKEN")
	}
	return strings.TrimSpace(token), nil
}

// Require refuses a token's user who lacks a permission, and names it.
func Require(principal rbac.Principal, permission rbac.Permission) error {
	if !principal.Can(permission) {
		return problem.New(problem.Forbidden, "this needs the permission %s", string(permission))
	}
	return nil
}

// Unreadable explains why a request's body could not be read.
func Unreadable(err error) error {
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return problem.New(problem.TooLarge, "the request is larger than the limit of %d MiB", tooLarge.Limit>>20)
	}
	return problem.New(problem.Invalid, "the request could not be read")
}

// Refusal gives what may be said of an error. One that was not foreseen belongs in the log.
func Refusal(err error) (refusal *problem.Error, foreseen bool) {
	if refusal, ok := errors.AsType[*problem.Error](err); ok {
		return refusal, true
	}
	return &problem.Error{Message: phrase.New("something went wrong; the node's log has the details")}, false
}

var statuses = map[problem.Kind]int{
	problem.Invalid:         http.StatusUnprocessableEntity,
	problem.Unauthenticated: http.StatusUnauthorized,
	problem.Forbidden:       http.StatusForbidden,
	problem.NotFound:        http.StatusNotFound,
	problem.Conflict:        http.StatusConflict,
	problem.TooLarge:        http.StatusRequestEntityTooLarge,
	problem.TooMany:         http.StatusTooManyRequests,
	problem.Unavailable:     http.StatusServiceUnavailable,
}

// Status gives the HTTP status of a refusal.
func Status(refusal *problem.Error) int {
	return cmp.Or(statuses[refusal.Kind], http.StatusInternalServerError)
}
