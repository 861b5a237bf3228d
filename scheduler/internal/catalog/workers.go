package catalog

import (
	"maps"
	"slices"

	"github.com/belfry/belfry/internal/base/label"
	"github.com/belfry/belfry/scheduler/internal/registry"
	"github.com/belfry/belfry/scheduler/internal/roster"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// handler finds one of this node's handlers, or the description of one that only workers have.
func (c *Catalog) handler(key string) (*registry.Handler, bool) {
	if version := c.Workers.View().Handlers[key]; version != nil {
		return version.Handler, true
	}
	return c.registry.Handler(key)
}

// Fires reports whether this node keeps timers for the jobs with a need: it meets the need, or only workers do.
func (c *Catalog) Fires(need string) bool { return c.Meets(need) || c.Workers.View().Knows(need) }

// HasRunner reports whether this node, or a worker that takes work, has a need and some labels.
func (c *Catalog) HasRunner(need string, labels label.Set) bool {
	return c.Meets(need) && labels.MetBy(c.Labels) || c.Workers.View().Serves(need, labels)
}

// LacksWorker reports whether a kept job is for workers, and none that suits it takes work. No node claims its due times then.
func (c *Catalog) LacksWorker(id store.ID, need string) bool {
	view := c.Workers.View()
	return view.Knows(need) && !view.Serves(need, c.LabelsOf(id))
}

// HasJobsFor reports whether an enabled job has one of the handlers of a kind of worker.
func (c *Catalog) HasJobsFor(kind *roster.Kind) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key := range kind.Handlers {
		if c.jobsByNeed[key] > 0 {
			return true
		}
	}
	return false
}

// Accepts reports whether an execution's params are valid for one version of its handler.
func (c *Catalog) Accepts(version *roster.Version, work *store.Work) bool {
	values, err := c.valuesToRun(work.Execution.Params, work.Secrets)
	if err == nil {
		_, err = version.Params.Resolve(values, nil)
	}
	return err == nil
}

// SealedTexts lists an execution's sealed params. They were secrets when they were typed, whatever a worker's schema says now.
func (c *Catalog) SealedTexts(work *store.Work) (texts []string) {
	sealed, _ := c.Values("{}", work.Secrets) // No attempt is made with secrets that cannot be opened.
	for _, name := range slices.Sorted(maps.Keys(sealed)) {
		if text, isText := sealed[name].(string); isText {
			texts = append(texts, text)
		}
	}
	return texts
}
