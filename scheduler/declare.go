package scheduler

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/belfry/belfry/scheduler/internal/catalog"
	"github.com/belfry/belfry/scheduler/internal/registry"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// declarations reads the code's system jobs, by their needs.
func declarations(r *registry.Registry) (map[string]*catalog.Declared, error) {
	declared := map[string]*catalog.Declared{}
	for _, system := range r.SystemJobs() {
		stored, err := declaredDefinition(system).stored()
		if err != nil {
			return nil, err
		}
		whole, err := json.Marshal(stored)
		if err != nil {
			return nil, err
		}
		declared[store.SystemNeed(system.Group, system.Name)] = &catalog.Declared{
			SystemJob: system, Digest: store.Digest(string(whole)), ParamsJSON: stored.Params, ScheduleJSON: stored.Schedule,
		}
	}
	return declared, nil
}

// declaredDefinition leaves secrets out: a system job's stay in its code.
func declaredDefinition(system *registry.SystemJob) Definition {
	d := NewDefinition()
	d.Name, d.Group, d.Description, d.Handler = system.Name, system.Group, system.Description, system.Handler.Key
	d.Params, _ = system.Handler.Params.Split(system.Params)
	d.Schedule, d.Misfire, d.Takeover = system.Schedule.Spec(), Skip, !system.NoTakeover
	d.Timeout, d.ExpectedDuration = system.Timeout, system.ExpectedDuration
	if system.MaxRetries > 0 {
		d.MaxRetries, d.RetryInterval = system.MaxRetries, system.RetryInterval
	}
	if system.AllowOverlap {
		d.Overlap = Allow
	}
	if system.FireOnce {
		d.Misfire = FireOnce
	}
	if system.Exponential {
		d.Backoff = Exponential
	}
	return d
}

// declare makes this node's code the stored definition of some system jobs.
func (s *Scheduler) declare(ctx context.Context, needs []string) error {
	// Most starts change nothing, and those need not wait for the lock that an import may hold.
	session := s.store.Session(ctx)
	needs = slices.DeleteFunc(needs, func(need string) bool {
		code := s.declared[need]
		row, _ := named(session, code.Group, code.Name) // An error comes again below.
		return row != nil && row.Declaration == code.Digest
	})
	if len(needs) == 0 {
		return nil
	}
	return s.change(ctx, func(c *change) error {
		for _, need := range needs {
			if err := c.declareOne(s.declared[need]); err != nil {
				return fmt.Errorf("system job %s/%s: %w", s.declared[need].Group, s.declared[need].Name, err)
			}
		}
		return nil
	})
}

func (c *change) declareOne(code *catalog.Declared) error {
	row, err := named(c.session, code.Group, code.Name)
	switch {
	case err != nil:
		return err
	case row != nil && !row.System():
		return fmt.Errorf("the dynamic job %s has the same group and name: rename one of them", row.ID)
	case row != nil && row.Declaration == code.Digest:
		return nil
	}
	definition, d := declaredDefinition(code.SystemJob), c.fresh()
	if row != nil {
		if d, err = c.openOne(row.ID); err != nil {
			return err
		}
		// Once seen, the switch and the retry settings are the portal's.
		stored, err := c.definition(d.Definition)
		if err != nil {
			return err
		}
		definition.MaxRetries, definition.RetryInterval, definition.Backoff = stored.MaxRetries, stored.RetryInterval, stored.Backoff
	}
	if definition.MaxRetries > 0 {
		definition.Overlap = Forbid
	}
	rescheduled := d.Enabled && d.Schedule != code.ScheduleJSON
	// The old schedule is closed only if a catch-up of it is owed an outcome. Otherwise nodes that
	// still have it in their code go on firing it, and it is no longer checked for missed times.
	if rescheduled && d.mark.CatchUpAt != 0 {
		if err := c.stopSchedule(d); err != nil {
			return err
		}
	}
	if d.Definition, err = definition.stored(); err != nil {
		return err
	}
	d.Declaration = code.Digest
	switch {
	case row == nil && !code.Disabled:
		err = c.enable(d)
	case rescheduled:
		err = c.startSchedule(d)
	}
	c.save(d, Declared, "")
	return err
}
