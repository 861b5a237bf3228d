package builtin

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/seal"
	"github.com/belfry/belfry/internal/base/urlprefix"
	"github.com/belfry/belfry/scheduler/params"
)

// allowList holds the prefixes under which requests may go.
type allowList []allowedPrefix

type allowedPrefix struct {
	urlprefix.Place
	shown string
}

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
		list = append(list, allowedPrefix{p, withoutTokens(prefix)})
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
		return urlprefix.Origin{}, problem.New(problem.Invalid, "is not allowed: no URL is yet. Ask whoever runs Belfry to allow it")
	case !slices.ContainsFunc(list, func(prefix allowedPrefix) bool { return p.Under(prefix.Place) }):
		return urlprefix.Origin{}, problem.New(problem.Invalid, "is not under any allowed URL. Use one under %s, or ask whoever runs Belfry to allow it", list.inWords(p.Origin))
	}
	return p.Origin, nil
}

// withoutTokens masks what looks like one, since an operator may allow a webhook by its whole URL.
func withoutTokens(prefix string) string {
	segments := strings.Split(strings.TrimSpace(prefix), "/")
	const firstOfPath = 3
	for i := firstOfPath; i < len(segments); i++ {
		if seal.LooksRandom(segments[i]) {
			segments[i] = params.Mask
		}
	}
	return strings.Join(segments, "/")
}

const prefixesShown = 10

// inWords lists the prefixes. Those on the server that was asked for come first, as the likeliest to be meant.
func (list allowList) inWords(asked urlprefix.Origin) string {
	var near, others []string
	for _, prefix := range list {
		if prefix.Host == asked.Host {
			near = append(near, prefix.shown)
		} else {
			others = append(others, prefix.shown)
		}
	}
	shown := slices.Concat(near, others)
	if len(shown) > prefixesShown {
		shown = append(shown[:prefixesShown], "…")
	}
	return strings.Join(shown, ", ")
}
