package scheduler

import (
	"context"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/params"
)

// Retyped stands in for the secrets of a version that has lost them.
type Retyped struct {
	Secrets     map[string]string // By the paths of their slots.
	KeepPresent bool              // For the rest, use the job's present secrets. Otherwise it goes without.
}

// earlier is a version to go back to.
type earlier struct {
	Definition // Its params have the secrets that are known.
	handlers   handlerSet
	handler    Handler // Zero if no live node has it.
	lost       []params.Slot
}

func (s *Scheduler) earlier(ctx context.Context, id ID, number int) (e earlier, err error) {
	if err := requireJob(s.store.Session(ctx), id, noSuchJob(id)); err != nil {
		return e, err
	}
	rows, err := s.store.Session(ctx).JobVersions(id, number, 1)
	if err != nil {
		return e, err
	}
	if len(rows) == 0 || rows[0].Number != number {
		return e, problem.New(problem.NotFound, "the job has no version %d", number)
	}
	// Its secrets are not lost just because this node has no key, so nobody is asked to do without them.
	if rows[0].Secrets != "" && s.stores.Sealer.Ready() != nil {
		return e, problem.New(problem.Conflict, "this version has secrets, and this node has no secret key: restore it on a node that has the key")
	}
	if e.Definition, err = s.definition(rows[0].Definition); err != nil {
		return e, err
	}
	if e.handlers, err = s.handlersFor(ctx, e.Handler); err != nil {
		return e, err
	}
	var known, lost bool
	e.handler, known = e.handlers.find(e.Handler)
	if !known {
		return e, nil
	}
	if e.Params, lost, err = s.valuesOfVersion(&rows[0]); err != nil || !lost {
		return e, err
	}
	// Masks show where its credentials were. Any secret param may have been set.
	e.lost = e.handler.Params.MaskedSlots(e.Params)
	for _, field := range e.handler.Params.Fields {
		if field.Type == params.TypeSecret && e.Params[field.Name] == nil {
			e.lost = append(e.lost, params.Slot{Param: field.Name})
		}
	}
	return e, nil
}

// LostSecrets lists where a version may have had secrets that are no longer known, and gives its handler.
func (s *Scheduler) LostSecrets(ctx context.Context, id ID, number int) (Handler, []params.Slot, error) {
	e, err := s.earlier(ctx, id, number)
	return e.handler, e.lost, err
}

// RestoreVersion makes an earlier definition, with the secrets that it had, the job's next version.
// The switch stays as it is. A version that has lost its secrets is refused unless retyped is given.
// So is any, if the job has been edited since the version seen; 0 stands for whatever is there.
func (s *Scheduler) RestoreVersion(ctx context.Context, id ID, number, seen int, retyped *Retyped) (Job, error) {
	e, err := s.earlier(ctx, id, number)
	if err != nil {
		return Job{}, err
	}
	return s.changeJob(ctx, id, func(c *change, d *draft) error {
		if seen != 0 && seen != d.Version {
			return problem.New(problem.Conflict, "someone else has edited this job meanwhile, so nothing was restored: read their change first")
		}
		valid, err := c.checkRestored(e, retyped, &d.Job)
		if err != nil {
			return err
		}
		if err := c.requireFreeName(d.ID, valid.Definition); err != nil {
			return err
		}
		return c.edit(d, valid, Restored)
	})
}

func (c *change) checkRestored(e earlier, retyped *Retyped, row *store.Job) (checked, error) {
	schema := e.handler.Params
	switch {
	case row.System():
		return c.checkSystem(e.Definition, row, Restored)
	case schema == nil:
		return c.check(e.Definition, row, e.handlers, c.guards, c.time())
	case len(e.lost) > 0 && retyped == nil:
		return checked{}, problem.InField(problem.Invalid, "secrets",
			"this version's secrets were not kept: enter them, or say that the job keeps its present ones. It may have had: %s", pathsOf(e.lost))
	}
	typed, err := c.standIns(e, retyped, row)
	if err != nil {
		return checked{}, err
	}
	e.Params = schema.Fill(e.Params, typed)
	// A param that is left out would keep the present secrets, which the version did not have.
	for _, field := range schema.Fields {
		_, mentioned := e.Params[field.Name]
		if !mentioned && (field.Credentials || field.Type == params.TypeSecret && !slices.Contains(e.lost, params.Slot{Param: field.Name})) {
			e.Params[field.Name] = nil
		}
	}
	return c.check(e.Definition, row, e.handlers, c.guards, c.time())
}

// standIns gives what to put in each slot whose secret is lost. It leaves out those that keep the job's present secret.
func (c *change) standIns(e earlier, retyped *Retyped, row *store.Job) (map[params.Slot]string, error) {
	if len(e.lost) == 0 {
		return nil, nil
	}
	for path := range retyped.Secrets {
		if !slices.ContainsFunc(e.lost, func(slot params.Slot) bool { return slot.String() == path }) {
			return nil, problem.InField(problem.Invalid, "secrets", "%.64q must be one of: %s", path, pathsOf(e.lost))
		}
	}
	var present params.Values
	if retyped.KeepPresent && slices.Contains(e.handler.Keys(), row.Handler) {
		var err error
		if present, err = c.values(row.Handler, row.Params, row.Secrets); err != nil {
			return nil, err
		}
	}
	keepable, typed := e.handler.Params.SecretsBySlot(present), map[params.Slot]string{}
	for _, slot := range e.lost {
		secret := retyped.Secrets[slot.String()]
		isPresent := keepable[slot] != "" || slot.Part == "" && present[slot.Param] != nil
		if secret != "" || !isPresent {
			typed[slot] = secret
		}
	}
	return typed, nil
}

func pathsOf(slots []params.Slot) string {
	paths := make([]string, len(slots))
	for i, slot := range slots {
		paths[i] = slot.String()
	}
	return strings.Join(paths, ", ")
}
