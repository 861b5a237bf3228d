package scheduler

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/placeholder"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/templated"
	"github.com/belfry/belfry/scheduler/params"
)

// SecretDefinition is all that an admin says about a named secret.
type SecretDefinition struct {
	Name string
	// Value is never read back. An edit that leaves it empty keeps the stored one.
	Value    params.Secret
	SendTo   []string // The URL prefixes that it may be sent to.
	Handlers []string // Those besides http.request that may be given it.
	Groups   []string // Whose jobs may use it. None is all.
}

// Secret is a value that is stored once, and that jobs refer to as ${secret:NAME}.
type Secret struct {
	SecretDefinition
	ID             ID
	Version        int
	ValueChangedBy string
	ValueChangedAt time.Time
	CreatedAt      time.Time
	UpdatedAt      time.Time
}

// Reference is what a job says in place of the value.
func (s Secret) Reference() string { return placeholder.Reference(s.Name) }

func secretOf(row store.Secret) Secret {
	return Secret{
		SecretDefinition: SecretDefinition{Name: row.Name, SendTo: row.SendTo, Handlers: row.Handlers, Groups: row.Groups},
		ID:               row.ID, Version: row.Version, ValueChangedBy: row.ValueChangedBy, ValueChangedAt: instant(row.ValueChangedAt),
		CreatedAt: instant(row.CreatedAt), UpdatedAt: instant(row.UpdatedAt),
	}
}

// Secrets lists the named secrets by name.
func (s *Scheduler) Secrets(ctx context.Context) ([]Secret, error) {
	rows, err := s.store.Session(ctx).Secrets()
	secrets := make([]Secret, len(rows))
	for i, row := range rows {
		secrets[i] = secretOf(row)
	}
	return secrets, err
}

// SecretsFor lists the named secrets that some job of a handler could use.
func (s *Scheduler) SecretsFor(ctx context.Context, handler Handler) ([]Secret, error) {
	allowance, err := s.Allowance(ctx)
	if err != nil {
		return nil, err
	}
	secrets, err := s.Secrets(ctx)
	return slices.DeleteFunc(secrets, func(secret Secret) bool {
		if !allowance.hasSecret(secret) {
			return true
		}
		if handler.Key == templated.RequestHandler {
			return len(secret.SendTo) == 0
		}
		if handler.Key == templated.ExecutorHandler {
			return len(secret.Handlers) == 0 // Any of them may be an app.
		}
		return !slices.ContainsFunc(handler.Keys(), func(key string) bool { return slices.Contains(secret.Handlers, key) })
	}), err
}

// Secret returns one named secret.
func (s *Scheduler) Secret(ctx context.Context, id ID) (Secret, error) {
	row, err := findSecret(s.store.Session(ctx), id)
	return secretOf(row), err
}

func findSecret(session *store.Session, id ID) (store.Secret, error) {
	row, err := session.Secret(id)
	switch {
	case err != nil:
		return store.Secret{}, err
	case row == nil:
		return store.Secret{}, problem.New(problem.NotFound, "there is no secret %s", id.String())
	}
	return *row, nil
}

// CreateSecret stores a new named secret.
func (s *Scheduler) CreateSecret(ctx context.Context, definition SecretDefinition) (Secret, error) {
	var row store.Secret
	err := s.change(ctx, func(c *change) (err error) {
		row, err = c.saveSecret(definition, store.Secret{CreatedAt: c.now})
		return err
	})
	return secretOf(row), err
}

// UpdateSecret replaces a secret's definition, unless it has been edited since the given version.
// Version 0 replaces whatever is there. The change holds from each job's next attempt.
func (s *Scheduler) UpdateSecret(ctx context.Context, id ID, version int, definition SecretDefinition) (Secret, error) {
	var row store.Secret
	err := s.change(ctx, func(c *change) error {
		old, err := findSecret(c.session, id)
		if err != nil {
			return err
		}
		if version != 0 && version != old.Version {
			return problem.New(problem.Conflict, "someone else has edited this secret meanwhile: open it again to see their changes")
		}
		row, err = c.saveSecret(definition, old)
		return err
	})
	return secretOf(row), err
}

// saveSecret stores what a definition makes of old, which has no id for a new secret.
func (c *change) saveSecret(definition SecretDefinition, old store.Secret) (store.Secret, error) {
	row, err := c.checkSecret(c.session, definition, old)
	if err != nil {
		return old, err
	}
	action, changed := "secret.create", ""
	if old.ID != 0 {
		action, changed = "secret.edit", changedSecretFields(old, row)
		if changed == "" {
			return old, nil
		}
	}
	if row.Value != old.Value {
		row.ValueChangedBy, row.ValueChangedAt = c.actor, c.now
	}
	row.Version, row.UpdatedAt = old.Version+1, c.now
	if err := c.session.SaveSecret(&row); err != nil {
		return old, err
	}
	c.entries = append(c.entries, secretEntry(action, row, changed))
	return row, nil
}

func changedSecretFields(was, is store.Secret) string {
	var fields []string
	for field, same := range map[string]bool{
		"name": was.Name == is.Name, "value": was.Value == is.Value, "send_to": slices.Equal(was.SendTo, is.SendTo),
		"handlers": slices.Equal(was.Handlers, is.Handlers), "groups": slices.Equal(was.Groups, is.Groups),
	} {
		if !same {
			fields = append(fields, field)
		}
	}
	slices.Sort(fields)
	return strings.Join(fields, ", ")
}

// DeleteSecret removes a named secret that no job uses.
func (s *Scheduler) DeleteSecret(ctx context.Context, id ID) error {
	return s.change(ctx, func(c *change) error {
		row, err := findSecret(c.session, id)
		if err != nil {
			return err
		}
		users, err := s.usersOf(c.session, nil, row)
		if err != nil {
			return err
		}
		if len(users) > 0 {
			return &problem.Error{Kind: problem.Conflict, Message: phrase.Count(len(users),
				"%d job uses this secret, so change or delete it first: %s", "%d jobs use this secret, so change or delete them first: %s",
				len(users), someNames(users))}
		}
		task, err := s.taskUsing(c.session, row)
		if err != nil {
			return err
		}
		if task != 0 {
			return problem.New(problem.Conflict, "the task %s uses this secret, so cancel it or let it finish first", task.String())
		}
		c.entries = append(c.entries, secretEntry("secret.delete", row, ""))
		return c.session.DeleteSecret(id)
	})
}

func secretEntry(action string, row store.Secret, detail string) audit.Entry {
	return audit.Entry{Action: action, SubjectKind: "secret", SubjectID: row.ID.String(), Subject: row.Name, Detail: detail}
}
