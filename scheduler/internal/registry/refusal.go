package registry

import "github.com/belfry/belfry/scheduler/params"

// Refusal is why this node's own settings keep the handler from running with some params, or nil.
// A check that panics is no refusal: the attempt fails, and is stored with the stack.
func (h *Handler) Refusal(values params.Values) error {
	defer func() { _ = recover() }()
	return h.failure(h.Params.Refusal(values), values)
}
