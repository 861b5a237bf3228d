package views

import (
	"slices"

	"github.com/belfry/belfry/scheduler"
)

// KeepWithin stops offering the handlers and pools that no job of the viewer's could use. What is chosen
// already stays, so that a refusal can be read beside it.
func (e *JobEditor) KeepWithin(allowance scheduler.Allowance) {
	e.Handlers = slices.DeleteFunc(slices.Clone(e.Handlers), func(handler scheduler.Handler) bool {
		return handler.Key != e.Form.Values.Get("handler") && !allowance.HasHandler(handler)
	})
	stored := len(e.Pools)
	e.Pools = slices.DeleteFunc(e.Pools, func(pool scheduler.Pool) bool {
		return pool.Name != e.Form.Values.Get("pool") && !allowance.HasPool(pool.Name)
	})
	e.hasOtherPools = len(e.Pools) < stored
}
