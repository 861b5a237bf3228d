package scheduler

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// CreateJob stores a new dynamic job, disabled.
func (s *Scheduler) CreateJob(ctx context.Context, definition Definition) (Job, error) {
	handlers, err := s.handlersFor(ctx, definition.Handler)
	if err != nil {
		return Job{}, err
	}
	var id ID
	err = s.change(ctx, func(c *change) error {
		valid, err := s.check(definition, nil, handlers, c.guards, c.time())
		if err != nil {
			return err
		}
		d := c.fresh()
		if err := c.requireFreeName(d.ID, valid.Definition); err != nil {
			return err
		}
		if err := c.define(d, valid); err != nil {
			return err
		}
		id = d.ID
		c.save(d, Created, "")
		return nil
	})
	if err != nil {
		return Job{}, err
	}
	return s.JobOrDeleted(ctx, id)
}

// UpdateJob replaces a job's definition, unless it has been edited since the given version. Version
// 0 replaces whatever is there. Of a system job only the retry settings can change.
func (s *Scheduler) UpdateJob(ctx context.Context, id ID, version int, definition Definition) (Job, error) {
	handlers, err := s.handlersFor(ctx, definition.Handler)
	if err != nil {
		return Job{}, err
	}
	return s.changeJob(ctx, id, func(c *change, d *draft) error {
		if version != 0 && version != d.Version {
			return problem.InField(problem.Conflict, "version", "someone else has edited this job since version %d, and it is now at version %d", version, d.Version)
		}
		var valid checked
		var err error
		if d.System() {
			valid, err = s.checkSystem(definition, &d.Job, Edited)
		} else {
			valid, err = s.check(definition, &d.Job, handlers, c.guards, c.time())
		}
		if err != nil {
			return err
		}
		if err := c.requireFreeName(d.ID, valid.Definition); err != nil {
			return err
		}
		return c.edit(d, valid, Edited)
	})
}

// edit saves a checked definition, unless the job has it already. The note names what changed.
func (c *change) edit(d *draft, valid checked, action Action) error {
	before := d.Job
	if err := c.define(d, valid); err != nil || d.Job == before {
		return err
	}
	was, err := c.definition(before.Definition)
	if err != nil {
		return err
	}
	is, err := c.definition(d.Definition)
	var fields []string
	for _, difference := range Diff(was, is) {
		fields = append(fields, difference.Field)
	}
	if c.changesSecrets(&before, valid) {
		fields = append(fields, "secrets")
	}
	c.save(d, action, strings.Join(fields, ", "))
	return err
}

// changesSecrets reports whether an edit gives a job other secrets than it has. Sealing them anew
// does not, and neither does a change to the text around a credential.
func (s *Scheduler) changesSecrets(old *store.Job, valid checked) bool {
	before, err := s.values(old.Handler, old.Params, old.Secrets)
	if err != nil || valid.schema == nil {
		return !valid.keepsSecrets && (old.Secrets != "" || len(valid.secrets) > 0)
	}
	after, _ := s.values(valid.Handler, valid.Params, "") // They were encoded a moment ago.
	maps.Copy(after, valid.secrets)
	dropsParam := slices.ContainsFunc(names(old.SecretNames), func(name string) bool { return after[name] == nil })
	return dropsParam || !maps.Equal(valid.schema.SecretsBySlot(before), valid.schema.SecretsBySlot(after))
}
