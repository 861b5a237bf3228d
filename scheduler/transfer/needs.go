package transfer

import (
	"fmt"
	"slices"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/params"
)

// Need is a secret that an entry calls for, and that neither the file nor the stored job can give.
type Need struct {
	Slot params.Slot
	// ID names it in Options.Secrets. It follows from the entry, so a secret that was typed for one
	// file is never sent where another says.
	ID    string
	Typed bool
}

// Needs lists the entry's needs, whether or not they have been typed.
func (item Item) Needs() (needs []Need) {
	if item.step == nil {
		return nil
	}
	for _, slot := range item.step.Needs {
		needs = append(needs, Need{Slot: slot, ID: item.needID(slot), Typed: !slices.Contains(item.step.Lacks, slot)})
	}
	return needs
}

// Handler is the entry's handler, or zero if no live node has it.
func (item Item) Handler() scheduler.Handler { return item.plan.handlers[item.entry.Handler] }

func (item Item) publicParams() params.Values { return item.Handler().Params.Public(item.entry.Params) }

func (item Item) needID(slot params.Slot) string {
	return store.Digest(fmt.Sprintf("%q %q %#v %q", item.entry.Key(), item.entry.Handler, item.publicParams(), slot))
}

func (item Item) typed(slot params.Slot) string { return item.plan.options.Secrets[item.needID(slot)] }
