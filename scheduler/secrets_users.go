package scheduler

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/templated"
)

// SecretUser is a job that refers to a named secret.
type SecretUser struct {
	ID          ID
	Name, Group string
	Enabled     bool
	Params      []string // Those that hold the reference.
	// Refusal says why the secret's rules do not let the job use it. Its attempts then fail.
	Refusal *problem.Error
}

// eachSecretUser visits the jobs that refer to any named secret. The handlers may be nil if only
// the references matter.
func (s *Scheduler) eachSecretUser(session *store.Session, handlers handlerSet, visit func(*store.Job, templated.Job)) error {
	for after := ID(0); ; {
		rows, err := session.JobsThatMayUseSecrets(after)
		if err != nil || len(rows) == 0 {
			return err
		}
		for i := range rows {
			row := &rows[i]
			values, err := s.values(row.Handler, row.Params, row.Secrets)
			if err != nil { // This node lacks the key, so it goes by what is not sealed.
				values, err = s.values(row.Handler, row.Params, "")
			}
			if err != nil {
				return err
			}
			handler, known := slices.Concat(s.handlers, handlers).find(row.Handler)
			if !known {
				handler.Key = row.Handler
			}
			visit(row, *handler.templated(row.Group, values))
		}
		after = rows[len(rows)-1].ID
	}
}

// usersOf lists the jobs that refer to a secret, by group and name, each judged by the secret's rules.
func (s *Scheduler) usersOf(session *store.Session, handlers handlerSet, secret store.Secret) ([]SecretUser, error) {
	var users []SecretUser
	err := s.eachSecretUser(session, handlers, func(row *store.Job, job templated.Job) {
		user := SecretUser{ID: row.ID, Name: row.Name, Group: row.Group, Enabled: row.Enabled}
		for _, use := range job.Uses() {
			if typed.Fold(use.Secret) != secret.FoldedName {
				continue
			}
			user.Params = append(user.Params, use.Param)
			if refusal, refused := errors.AsType[*problem.Error](job.Refusal(use, &secret)); refused {
				user.Refusal = refusal
			}
		}
		if len(user.Params) > 0 {
			users = append(users, user)
		}
	})
	slices.SortFunc(users, func(a, b SecretUser) int { return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Name, b.Name)) })
	return users, err
}

// SecretUsers lists the jobs that refer to a named secret.
func (s *Scheduler) SecretUsers(ctx context.Context, id ID) ([]SecretUser, error) {
	handlers, err := s.Handlers(ctx)
	if err != nil {
		return nil, err
	}
	session := s.store.Session(ctx)
	row, err := findSecret(session, id)
	if err != nil {
		return nil, err
	}
	return s.usersOf(session, handlers, row)
}

// CountSecretUsers counts the jobs that refer to each of some secrets.
func (s *Scheduler) CountSecretUsers(ctx context.Context, secrets []Secret) (map[ID]int64, error) {
	handlers, err := s.Handlers(ctx)
	if err != nil {
		return nil, err
	}
	byName := map[string]int64{}
	err = s.eachSecretUser(s.store.Session(ctx), handlers, func(_ *store.Job, job templated.Job) {
		used := map[string]bool{}
		for _, use := range job.Uses() {
			used[typed.Fold(use.Secret)] = true
		}
		for name := range used {
			byName[name]++
		}
	})
	counts := make(map[ID]int64, len(secrets))
	for _, secret := range secrets {
		counts[secret.ID] = byName[typed.Fold(secret.Name)]
	}
	return counts, err
}

// ShutOutBy checks an edit of a secret, stores nothing, and lists the jobs that may use the secret
// now and could not afterwards.
func (s *Scheduler) ShutOutBy(ctx context.Context, id ID, definition SecretDefinition) ([]SecretUser, error) {
	handlers, err := s.Handlers(ctx)
	if err != nil {
		return nil, err
	}
	session := s.store.Session(ctx)
	old, err := findSecret(session, id)
	if err != nil {
		return nil, err
	}
	edited, err := s.checkSecret(session, definition, old)
	if err != nil {
		return nil, err
	}
	before, err := s.usersOf(session, handlers, old)
	if err != nil {
		return nil, err
	}
	allowed := map[ID]bool{}
	for _, user := range before {
		allowed[user.ID] = user.Refusal == nil
	}
	after, err := s.usersOf(session, handlers, edited)
	return slices.DeleteFunc(after, func(user SecretUser) bool { return user.Refusal == nil || !allowed[user.ID] }), err
}

// someNames names the first few of some jobs.
func someNames(users []SecretUser) string {
	const most = 5
	var listed []string
	for _, user := range users[:min(len(users), most)] {
		listed = append(listed, user.Group+"/"+user.Name)
	}
	if len(users) > most {
		listed = append(listed, "…")
	}
	return strings.Join(listed, ", ")
}
