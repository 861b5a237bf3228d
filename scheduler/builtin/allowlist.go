package builtin

import (
	"errors"
	"fmt"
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

type origin struct {
	scheme, host string
	port         uint64
}

// place is a URL in the form in which URLs are compared.
type place struct {
	origin
	segments []string
	climbs   bool
}

func placeOf(address string) (place, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return place{}, problem.New(problem.Invalid, "must be a URL that starts with http:// or https://")
	}
	if u.User != nil {
		return place{}, problem.New(problem.Invalid, "must not hold a user name or password")
	}
	p := place{origin: origin{u.Scheme, strings.ToLower(u.Hostname()), 80}, climbs: climb.MatchString(u.EscapedPath())}
	if u.Scheme == "https" {
		p.port = 443
	}
	if u.Port() != "" {
		if p.port, err = strconv.ParseUint(u.Port(), 10, 16); err != nil {
			return place{}, problem.New(problem.Invalid, "has a port above 65535")
		}
	}
	// Split before decoding, so that an encoded slash stays inside its segment.
	for _, escaped := range strings.Split(strings.TrimSuffix(u.EscapedPath(), "/"), "/")[1:] {
		segment, _ := url.PathUnescape(escaped) // EscapedPath is always well formed.
		p.segments = append(p.segments, segment)
	}
	return p, nil
}

func (p place) under(prefix place) bool {
	n := len(prefix.segments)
	return p.origin == prefix.origin && len(p.segments) >= n && slices.Equal(p.segments[:n], prefix.segments)
}

// allowList holds the prefixes under which requests may go.
type allowList []place

func newAllowList(prefixes []string) (allowList, error) {
	var list allowList
	var mistakes []error
	for i, prefix := range prefixes {
		p, err := placeOf(prefix)
		if err == nil && (p.climbs || strings.ContainsAny(prefix, "?#*")) {
			err = errors.New(`must not hold a query, a fragment, "*" or "..": all that is under the prefix is allowed`)
		}
		if err != nil {
			name := strconv.Quote(prefix)
			if strings.Contains(prefix, "@") { // It may hold a password.
				name = "number " + strconv.Itoa(i+1)
			}
			mistakes = append(mistakes, fmt.Errorf("allow-url %s: %w", name, err))
		}
		list = append(list, p)
	}
	return list, errors.Join(mistakes...)
}

// admit returns the origin of an allowed URL.
func (list allowList) admit(address string) (origin, error) {
	p, err := placeOf(address)
	switch {
	case err != nil:
		return origin{}, err
	case p.climbs:
		return origin{}, problem.New(problem.Invalid, "must not have a .. segment in its path")
	case len(list) == 0:
		return origin{}, problem.New(problem.Invalid, "is not allowed: no URL is, until Belfry is started with --allow-url")
	case !slices.ContainsFunc(list, p.under):
		return origin{}, problem.New(problem.Invalid, "is not under any prefix that --allow-url allows")
	}
	return p.origin, nil
}
