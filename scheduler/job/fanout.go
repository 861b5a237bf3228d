package job

import (
	"cmp"

	"github.com/belfry/belfry/scheduler/internal/definition"
)

// Label runs the job only on nodes that have this label. With several, a node must have them all.
func Label(key, value string) Option {
	return setting(func(d *definition.Definition) {
		if d.Labels == nil {
			d.Labels = map[string]string{}
		}
		d.Labels[key] = value
	})
}

// Items gives each execution a part for each item, which the handler finds in [Run.Item]. Each part
// has its own attempts, retries, log and [Run.IdempotencyKey]. There can be up to 10,000.
func Items(items ...string) Option {
	return setting(func(d *definition.Definition) { d.FanOut.Items = append(definition.Items{}, items...) })
}

// Shards gives each execution count parts, which the handler tells apart by [Run.Shard]. See [Items].
func Shards(count int) Option {
	return setting(func(d *definition.Definition) {
		d.FanOut.Shards = count
		if count == 0 {
			d.FanOut.Shards = -1 // Zero would mean no fan-out, and should be refused.
		}
	})
}

// ItemsFrom gives each execution a part for each element of the result of a job that it runs [After].
// That result must be a JSON array. See [Items].
func ItemsFrom(upstream *SystemJob) Option {
	from := "(nil)" // Start-up then reports it, with all the other mistakes.
	if upstream != nil && upstream.declaration != nil {
		from = cmp.Or(upstream.declaration.Definition.Group, definition.DefaultGroup) + "/" + upstream.declaration.Definition.Name
	}
	return setting(func(d *definition.Definition) { d.FanOut.From = from })
}

// Everywhere gives each execution a part on every live node that declares the job and has its labels. See [Items].
func Everywhere() Option {
	return setting(func(d *definition.Definition) { d.FanOut.Everywhere = true })
}

// Parallel bounds how many parts of one execution are under way at once, in the whole cluster.
func Parallel(limit int) Option {
	return setting(func(d *definition.Definition) { d.FanOut.Parallel = limit })
}
