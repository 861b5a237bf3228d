package rbac

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/problem"
)

// mostPatterns is how many patterns of handler keys one token may have.
const mostPatterns = 20

var handlerPattern = regexp.MustCompile(`^[A-Za-z0-9._*-]{1,128}$`)

// HandlerPatterns limit the handler keys that a token's workers may serve. In a pattern, * stands for
// any text. A token with no patterns may serve any key.
type HandlerPatterns []string

// Allow reports whether a worker may serve a key.
func (patterns HandlerPatterns) Allow(key string) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, key) // Only valid patterns are stored.
		return matches
	})
}

func (patterns HandlerPatterns) String() string { return strings.Join(patterns, " ") }

func (patterns HandlerPatterns) check(wrong *problem.Fields) {
	if len(patterns) > mostPatterns {
		wrong.Add("handlers", "must be at most %d patterns", mostPatterns)
		return
	}
	for _, pattern := range patterns {
		if !handlerPattern.MatchString(pattern) {
			wrong.Add("handlers", "%.130q must be a handler's key, in which * may stand for any text, such as billing.*", pattern)
		}
	}
}
