package openid

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/belfry/belfry/internal/base/problem"
)

// longestQuote is how many characters of the provider's own words reach a page or the log.
const longestQuote = 300

func shorten(text string) string {
	if characters := []rune(text); len(characters) > longestQuote {
		return string(characters[:longestQuote]) + "…"
	}
	return text
}

// because gives a refusal the cause that the operator needs.
func because(cause error, refusal *problem.Error) error {
	refusal.Cause = errors.New(shorten(cause.Error()))
	return refusal
}

func unreachable(cause error) error {
	return because(cause, problem.New(problem.Unavailable, "the sign-in provider cannot be reached, or is not answering properly"))
}

func exchangeRefusal(err error) error {
	answer, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return unreachable(err)
	}
	// The rest of the answer is left out: it may quote the request, with the client secret.
	cause := fmt.Errorf("the token endpoint answered %d %s", answer.Response.StatusCode, answer.ErrorCode)
	switch {
	case answer.ErrorCode == "invalid_grant":
		return because(cause, problem.New(problem.Forbidden, "the provider says that this sign-in was used already, or took too long"))
	case answer.ErrorCode == "invalid_client" || answer.ErrorCode == "unauthorized_client" || answer.Response.StatusCode == http.StatusUnauthorized:
		return because(cause, problem.New(problem.Unavailable, "the provider does not accept Belfry's client ID or secret"))
	}
	return unreachable(cause)
}

// tokenRefusal goes by the library's wording where it has no type of error. Each case is a refusal
// whatever the wording becomes.
func tokenRefusal(err error) error {
	_, expired := errors.AsType[*oidc.TokenExpiredError](err)
	switch {
	case expired:
		return because(err, problem.New(problem.Forbidden, "the provider's answer has expired: its clock or Belfry's may be wrong"))
	case strings.Contains(err.Error(), "fetching keys"):
		return unreachable(err)
	case strings.Contains(err.Error(), "failed to verify signature"):
		return because(err, problem.New(problem.Forbidden, "the answer is not signed with a key that the provider publishes, which may have just changed"))
	}
	return because(err, problem.New(problem.Forbidden, "the provider's answer is not valid; the node's log has the details"))
}
