package scheduler

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/belfry/belfry/scheduler/internal/catalog"
	"github.com/belfry/belfry/scheduler/internal/registry"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/workflow"
)

// digestPrefix tells a declaration from one of the first release, which did not note whether a
// person had changed the job's retry settings.
const digestPrefix = "2:"

// declarations reads the code's system jobs, by their needs.
func declarations(r *registry.Registry) (map[string]*catalog.Declared, error) {
	if err := checkDeclaredWorkflows(r.SystemJobs()); err != nil {
		return nil, err
	}
	declared := map[string]*catalog.Declared{}
	for _, system := range r.SystemJobs() {
		stored, err := encode(system.Definition, nil)
		if err != nil {
			return nil, err
		}
		whole, err := json.Marshal(stored)
		if err != nil {
			return nil, err
		}
		declared[store.SystemNeed(system.Group, system.Name)] = &catalog.Declared{
			SystemJob: system, Digest: digestPrefix + store.Digest(string(whole)), ParamsJSON: stored.Params, ScheduleJSON: stored.Schedule,
		}
	}
	return declared, nil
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
		c.newIDs = map[string]ID{}
		for _, need := range workflow.UpstreamFirst(needs, func(need string) []string { return upstreamNeeds(s.declared[need]) }) {
			if err := c.providePool(ctx, s.declared[need].Definition); err != nil {
				return err
			}
			if err := c.declareOne(s.declared[need]); err != nil {
				return fmt.Errorf("system job %s/%s: %w", s.declared[need].Group, s.declared[need].Name, err)
			}
		}
		return c.detachBrokenFollowers()
	})
}

// newerCodeIsRunning reports whether a newer version stored a system job, and a live node still
// declares it so. Once none does, that version was rolled back, and this code's job is the truth again.
func (c *change) newerCodeIsRunning(row *store.Job) (bool, error) {
	if c.readable(row.Definition) == nil {
		return false, nil
	}
	members, err := c.membersIn(c.session)
	return slices.ContainsFunc(members, func(m member) bool { return m.Alive && m.Abilities[row.Need()] == row.Declaration }), err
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
	d := c.fresh()
	if row != nil {
		if newer, err := c.newerCodeIsRunning(row); newer || err != nil {
			return err
		}
		drafts, err := c.open(row.ID)
		if err != nil {
			return err
		}
		d = drafts[0]
	}
	stored, err := c.withEditedRetries(code.Definition, row)
	if err != nil {
		return err
	}
	if stored.Schedule, err = c.giveWorkingDays(stored.Schedule); err != nil {
		return err
	}
	if err := resolveUpstream(&stored, c.findJob); err != nil {
		return err
	}
	c.newIDs[keyOf(code.Group, code.Name)] = d.ID
	// What has come due under the old schedule gets its outcome now. Nodes that still have that
	// schedule in their code go on firing it, but it is no longer checked for missed times.
	rescheduled := d.Enabled && d.Schedule != stored.Schedule
	if rescheduled {
		if err := c.stopSchedule(d); err != nil {
			return err
		}
	}
	d.Definition = stored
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

// withEditedRetries encodes the code's definition of a system job, with the stored retry settings
// if a person has changed them. The row is nil for a job that is new.
func (c *change) withEditedRetries(code Definition, row *store.Job) (store.Definition, error) {
	if row == nil {
		return encode(code, nil)
	}
	present, err := c.decode(row.Definition)
	edited := present.inCode != nil
	if err == nil && !edited && !strings.HasPrefix(row.Declaration, digestPrefix) {
		edited, err = c.retriesWereEdited(row.ID)
	}
	switch {
	case err != nil:
		return store.Definition{}, err
	case edited:
		return encode(code.WithRetriesOf(present.Definition), &code)
	}
	return encode(code, nil)
}
