// Package urlprefix says whether a URL is under a prefix, for the operator's allow-list and for the
// places that a named secret may be sent to. It compares whole hosts and whole path segments.
package urlprefix

import (
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/belfry/belfry/internal/base/problem"
)

// climb matches a ".." segment however a server might come to see one: encoded once or more,
// between encoded slashes or backslashes, or followed by something that gets stripped.
var climb = func() *regexp.Regexp {
	const dot, slash = `(\.|%(25)*2e)`, `(/|%(25)*(2f|5c))`
	return regexp.MustCompile(`(?i)` + slash + dot + dot + `($|;|%(25)*(00|09|20|23|3b|3f)|` + slash + `)`)
}()

// Origin is the server that a URL names.
type Origin struct {
	Scheme, Host string
	Port         uint64
}

// Place is a URL in the form in which URLs are compared.
type Place struct {
	Origin
	Climbs bool // Its path has a ".." segment.

	segments []string
}

// Parse reads a URL.
func Parse(address string) (Place, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return Place{}, problem.New(problem.Invalid, "must be a URL that starts with http:// or https://")
	}
	if u.User != nil {
		return Place{}, problem.New(problem.Invalid, "must not hold a user name or password")
	}
	p := Place{Origin: Origin{u.Scheme, strings.ToLower(u.Hostname()), 80}, Climbs: climb.MatchString(u.EscapedPath())}
	if u.Scheme == "https" {
		p.Port = 443
	}
	if u.Port() != "" {
		if p.Port, err = strconv.ParseUint(u.Port(), 10, 16); err != nil {
			return Place{}, problem.New(problem.Invalid, "has a port above 65535")
		}
	}
	// Split before decoding, so that an encoded slash stays inside its segment.
	for _, escaped := range strings.Split(strings.TrimSuffix(u.EscapedPath(), "/"), "/")[1:] {
		segment, _ := url.PathUnescape(escaped) // EscapedPath is always well formed.
		p.segments = append(p.segments, segment)
	}
	return p, nil
}

// ParsePrefix reads a URL that is to serve as a prefix.
func ParsePrefix(prefix string) (Place, error) {
	p, err := Parse(prefix)
	if err == nil && (p.Climbs || strings.ContainsAny(prefix, "?#*")) {
		err = problem.New(problem.Invalid, `must not hold a query, a fragment, "*" or "..": all that is under the prefix is allowed`)
	}
	return p, err
}

// Under reports whether the place is the prefix, or lies below it.
func (p Place) Under(prefix Place) bool {
	n := len(prefix.segments)
	return !p.Climbs && p.Origin == prefix.Origin && len(p.segments) >= n && slices.Equal(p.segments[:n], prefix.segments)
}

// Covers reports whether an address is a URL under one of the prefixes.
func Covers(prefixes []string, address string) bool {
	place, err := Parse(address)
	return err == nil && slices.ContainsFunc(prefixes, func(text string) bool {
		prefix, err := ParsePrefix(text)
		return err == nil && place.Under(prefix)
	})
}
