package scheduler

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/templated"
	"github.com/belfry/belfry/scheduler/params"
)

// Naming asks for a job's credentials to become named secrets.
type Naming struct {
	Name   string // The name of the first secret. The others get a number after it.
	SendTo string // A URL prefix. By default it is the job's own address.
}

// SaveJobNamingCredentials is UpdateJob, or CreateJob for id 0, that also moves the job's typed and
// stored credentials into new named secrets. It stores all of that or nothing.
func (s *Scheduler) SaveJobNamingCredentials(ctx context.Context, id ID, version int, definition Definition, naming Naming) (Job, error) {
	handlers, err := s.handlersFor(ctx, definition.Handler)
	if err != nil {
		return Job{}, err
	}
	var saved ID
	err = s.change(ctx, func(c *change) error {
		d, old, err := c.openForNaming(id, version)
		if err != nil {
			return err
		}
		if _, err := s.check(definition, old, handlers, c.guards, c.time()); err != nil {
			return err
		}
		named := definition
		if named.Params, err = c.nameCredentials(definition, old, handlers, naming); err != nil {
			return err
		}
		valid, err := s.check(named, old, handlers, c.guards, c.time())
		if err != nil {
			return err
		}
		if err := c.requireFreeName(d.ID, valid.Definition); err != nil {
			return err
		}
		saved = d.ID
		if old != nil {
			return c.edit(d, valid, Edited)
		}
		err = c.define(d, valid)
		c.save(d, Created, "")
		return err
	})
	if err != nil {
		return Job{}, err
	}
	return s.JobOrDeleted(ctx, saved)
}

// openForNaming gives the draft to save, and the stored job, which is nil for a new one.
func (c *change) openForNaming(id ID, version int) (*draft, *store.Job, error) {
	if id == 0 {
		return c.fresh(), nil, nil
	}
	d, err := c.openOne(id)
	switch {
	case err != nil:
		return nil, nil, err
	case d.DeletedIn != 0:
		return nil, nil, noSuchJob(id)
	case d.System():
		return nil, nil, problem.New(problem.Conflict, "a system job's params belong to its code")
	case version != 0 && version != d.Version:
		return nil, nil, problem.InField(problem.Conflict, "version", "someone else has edited this job since version %d, and it is now at version %d", version, d.Version)
	}
	return d, &d.Job, nil
}

// nameCredentials stores the secrets, and returns the valid definition's params with references to them.
func (c *change) nameCredentials(definition Definition, old *store.Job, handlers handlerSet, naming Naming) (params.Values, error) {
	var wrong problem.Fields
	wrong.Nest("secret.name", checkSecretName(naming.Name))
	if err := wrong.Err(); err != nil {
		return nil, err
	}
	handler, known := handlers.find(strings.TrimSpace(definition.Handler))
	if !known {
		return nil, handlers.unknown(definition.Handler)
	}
	values, err := c.wholeParams(definition.Params, handler, old)
	if err != nil {
		return nil, err
	}
	job := handler.templated(definition.Group, values)
	secret := SecretDefinition{SendTo: []string{cmp.Or(naming.SendTo, job.Destination())}}
	if handler.Key != templated.RequestHandler {
		secret.Handlers = []string{job.Recipient()}
	}
	values, named := templated.NameCredentials(*job, naming.Name)
	if len(named) == 0 {
		return nil, problem.InField(problem.Invalid, "secret.name", "the job has no credential that can become a named secret")
	}
	for _, credential := range named {
		secret.Name, secret.Value = credential.Name, params.Secret(credential.Value)
		_, err := c.saveSecret(secret, store.Secret{CreatedAt: c.now})
		if refusal, refused := errors.AsType[*problem.Error](err); refused && len(refusal.Fields) > 0 {
			wrong.Nest("secret", refusal)
			return nil, wrong.Err()
		}
		if err != nil {
			return nil, err
		}
	}
	// A param that is left out would keep its stored secret.
	for _, field := range handler.Params.Fields {
		if _, given := values[field.Name]; !given {
			values[field.Name] = nil
		}
	}
	return values, nil
}

// wholeParams are the given params with the stored secrets that they keep.
func (c *change) wholeParams(given params.Values, handler Handler, old *store.Job) (params.Values, error) {
	if old == nil || !slices.Contains(handler.Keys(), old.Handler) {
		return handler.Params.Resolve(given, nil)
	}
	stored, err := c.storedValues(old, given)
	if err != nil {
		return nil, err
	}
	return handler.Params.Resolve(given, stored)
}
