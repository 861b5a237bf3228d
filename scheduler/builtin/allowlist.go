package builtin

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/urlprefix"
)

// allowList holds the prefixes under which requests may go.
type allowList []urlprefix.Place

func newAllowList(prefixes []string) (allowList, error) {
	var list allowList
	var mistakes []error
	for i, prefix := range prefixes {
		p, err := urlprefix.ParsePrefix(prefix)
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
func (list allowList) admit(address string) (urlprefix.Origin, error) {
	p, err := urlprefix.Parse(address)
	switch {
	case err != nil:
		return urlprefix.Origin{}, err
	case p.Climbs:
		return urlprefix.Origin{}, problem.New(problem.Invalid, "must not have a .. segment in its path")
	case len(list) == 0:
		return urlprefix.Origin{}, problem.New(problem.Invalid, "is not allowed: no URL is, until Belfry is started with --allow-url")
	case !slices.ContainsFunc(list, p.Under):
		return urlprefix.Origin{}, problem.New(problem.Invalid, "is not under any prefix that --allow-url allows")
	}
	return p.Origin, nil
}
