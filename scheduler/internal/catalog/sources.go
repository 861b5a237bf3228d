package catalog

import (
	"encoding/json"
	"slices"

	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/params"
)

// ResultRepeatsParams reports whether an execution's result has a part that not every reader may see.
func (c *Catalog) ResultRepeatsParams(x *store.Execution) bool {
	return x.Result != "" && slices.ContainsFunc(x.AllSources(), func(source store.Source) bool { return c.conceal(source, x.Result) != x.Result })
}

// conceal gives a text that was written with some params as anyone may see it.
func (c *Catalog) conceal(source store.Source, text string) string {
	var schema *params.Schema
	if handler, known := c.registry.Handler(source.Handler); known {
		schema = handler.Params
	}
	values, _ := c.valuesToRun(source.Params, "") // If these cannot be read, no handler was called with them.
	return schema.Conceal(values, text)
}

// WithoutCredentials masks the credentials that params hold in the clear for want of a key. Nothing
// would seal them in a copy once there is one.
func (c *Catalog) WithoutCredentials(sources []store.Source) []store.Source {
	var anyHandler *params.Schema
	for i, source := range sources {
		values, _ := c.valuesToRun(source.Params, "") // As in conceal.
		encoded, _ := json.Marshal(anyHandler.Public(values))
		sources[i].Params = string(encoded)
	}
	return sources
}
