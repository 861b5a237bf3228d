package placeholder

import (
	"context"
	"time"
)

// Scope is what the placeholders of one attempt stand for.
type Scope struct {
	Due       time.Time // In the schedule's zone.
	Execution string
	// Results holds every upstream result that the attempt's params refer to, by the name that they use.
	Results map[string]string
	// These say which part of a fan-out it is.
	Item          string
	Shard, Shards int
	// Secrets holds every secret that the attempt's params refer to, by the name that they use.
	Secrets map[string]Secret
}

// Secret is a named secret, with the URL prefixes that it may be sent to.
type Secret struct {
	Value  string
	SendTo []string
}

type scopeKey struct{}

// WithScope tells a handler that its params are templates, and what to fill them in with.
func WithScope(ctx context.Context, scope *Scope) context.Context {
	return context.WithValue(ctx, scopeKey{}, scope)
}

// ScopeOf returns the attempt's scope. It is nil if the params are to be taken as they are.
func ScopeOf(ctx context.Context) *Scope {
	scope, _ := ctx.Value(scopeKey{}).(*Scope)
	return scope
}
