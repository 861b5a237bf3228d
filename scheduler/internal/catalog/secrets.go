package catalog

import (
	"github.com/belfry/belfry/scheduler/internal/registry"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/templated"
	"github.com/belfry/belfry/scheduler/params"
)

const noKeyForNamedSecret = "the node has no secret key, and the job uses a named secret"

// valuesToRun reads stored params with their text as it was stored.
func (c *Catalog) valuesToRun(public, sealed string) (params.Values, error) {
	values, err := c.Values(public, sealed)
	templated.Unmark(values)
	return values, err
}

// Templated describes a job of one of this node's handlers for the rules of named secrets.
func Templated(handler *registry.Handler, group string, templates params.Values) templated.Job {
	return templated.Job{Group: group, Keys: append([]string{handler.Key}, handler.Formerly...), Schema: handler.Params, Params: templates}
}

// cannotOpenSecretsOf reports whether some params refer to a named secret that this node could not open.
func (c *Catalog) cannotOpenSecretsOf(handler *registry.Handler, templates params.Values) bool {
	return c.sealer.Ready() != nil && len(Templated(handler, "", templates).Uses()) > 0
}

// systemRefusal is Refusal for a system job, whose own secrets are in its code and need no key.
func (c *Catalog) systemRefusal(code *Declared) string {
	if code != nil && c.cannotOpenSecretsOf(code.Handler, code.Params) {
		return noKeyForNamedSecret
	}
	return ""
}

// OpenSecret gives a named secret's value.
func (c *Catalog) OpenSecret(secret *store.Secret) (string, error) {
	value, err := c.sealer.Open(secret.Value)
	return string(value), err
}
