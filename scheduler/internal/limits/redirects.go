package limits

import "context"

// A job's own URL is judged when it is saved, but where a server redirects it is known only while it runs.

// RedirectRule refuses an address that the running job's group may not call.
type RedirectRule func(ctx context.Context, address string) error

type redirectRuleKey struct{}

// WithRedirectRule gives the rule to the handler that is called under the context.
func WithRedirectRule(ctx context.Context, rule RedirectRule) context.Context {
	return context.WithValue(ctx, redirectRuleKey{}, rule)
}

// CheckRedirect applies the context's rule, if it has one.
func CheckRedirect(ctx context.Context, address string) error {
	if rule, given := ctx.Value(redirectRuleKey{}).(RedirectRule); given {
		return rule(ctx, address)
	}
	return nil
}
