package scheduler

import (
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/params"
)

// fitted is a wanted job, made to fit the secrets that are stored and typed.
type fitted struct {
	Definition
	needs, lacks []params.Slot // As in PlanStep.
}

// fitSecrets fits a wanted job to the stored one, which is nil for none. It never erases a secret: what
// the stored job has is kept, or else the job is refused. A job goes without a secret that an export
// names, if it has none and nobody types it.
func (s *Scheduler) fitSecrets(w Wanted, old *store.Job, handlers handlerSet) (fitted, error) {
	result := fitted{Definition: w.Definition}
	handler, known := handlers.find(strings.TrimSpace(w.Handler))
	if !known || old != nil && old.System() {
		return result, nil
	}
	schema := handler.Params
	var stored params.Values
	if old != nil {
		var err error
		if stored, err = s.keepAll(&result.Definition, handler, old); err != nil {
			return result, err
		}
	}
	retype, unknown := schema.Unkept(result.Params, stored)
	// Only an export's own masks stand for secrets. Any other hides a value from its reader, and is refused.
	unknown = slices.DeleteFunc(unknown, func(slot params.Slot) bool { return !slices.Contains(w.LeftOut, slot.Param) })
	for _, name := range w.LeftOut {
		if field, _ := schema.Field(name); field.Type == params.TypeSecret && result.Params[name] == nil && stored[name] == nil {
			unknown = append(unknown, params.Slot{Param: name})
		}
	}
	result.needs = slices.Concat(retype, unknown)
	if len(result.needs) == 0 {
		return result, s.spareUnreadable(old, schema, result.Params)
	}
	params.SortSlots(result.needs)
	typed := map[params.Slot]string{}
	for _, slot := range result.needs {
		if w.Typed != nil {
			typed[slot] = w.Typed(slot)
		}
		if typed[slot] != "" {
			continue
		}
		result.lacks = append(result.lacks, slot)
		typed[slot] = ""
		if slices.Contains(retype, slot) {
			delete(typed, slot) // Checking the job refuses it, and says why.
		}
	}
	result.Params = schema.Fill(result.Params, typed)
	err := s.spareUnreadable(old, schema, result.Params)
	if err != nil && s.stores.Sealer.Ready() != nil { // What is missing is the key, and not the secrets.
		result.needs, result.lacks = nil, nil
	}
	return result, err
}

// spareUnreadable refuses to save over secrets that this process cannot open, and so cannot keep,
// unless the new params replace every one. The stored job is nil for none.
func (s *Scheduler) spareUnreadable(old *store.Job, schema *params.Schema, given params.Values) error {
	if old == nil || old.Secrets == "" {
		return nil
	}
	_, unreadable := s.stores.Sealer.Open(old.Secrets)
	if unreadable == nil {
		return nil
	}
	public, err := s.values(old.Handler, old.Params, "")
	if err != nil || schema.ReplacesAll(given, public, names(old.SecretNames)) {
		return err
	}
	return unreadable
}

// keepAll has a definition keep every secret of the stored job, and returns that job's params with them.
func (s *Scheduler) keepAll(d *Definition, handler Handler, old *store.Job) (params.Values, error) {
	if !slices.Contains(handler.Keys(), old.Handler) {
		if old.Secrets != "" || s.holdsUnsealed(old.Params) {
			return nil, problem.InField(problem.Invalid, "handler", "cannot change, because that would erase the job's secrets: change it in the job's form")
		}
		return nil, nil
	}
	stored, err := s.storedValues(old, d.Params)
	if err != nil {
		return nil, err
	}
	var lost []params.Slot
	d.Params, lost = handler.Params.KeepingAll(d.Params, stored)
	var wrong problem.Fields
	// A secret param that the handler no longer declares cannot be kept. The handler may be back with it soon,
	// as after a worker's deploy was rolled back, so only a person may drop it.
	for _, name := range names(old.SecretNames) {
		if _, declared := handler.Params.Field(name); !declared && d.Params[name] == nil {
			wrong.Add("params."+name, "is a stored secret that the handler no longer takes, and saving would erase it: to remove it, save the job in its form")
		}
	}
	for _, slot := range lost {
		wrong.Add("params."+slot.Param, "would erase the stored secret %.64q: give it as %s to keep it, or remove it in the job's form", slot.Part, params.Mask)
	}
	return stored, wrong.Err()
}
