package api

import (
	"context"
	"net/http"

	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/params"
)

// Secret is a value that jobs refer to as ${secret:NAME}. Calls that take one ignore its read-only fields.
type Secret struct {
	ID             string   `json:"id" readOnly:"true"`
	Name           string   `json:"name" doc:"Up to 64 ASCII letters, digits, dots, dashes and underscores. Unique, ignoring case."`
	Value          string   `json:"value,omitempty" writeOnly:"true" doc:"It never comes back. Left out of a PUT, the stored one is kept, unless the secret may now go somewhere new."`
	SendTo         []string `json:"send_to" required:"false" doc:"The URL prefixes that it may be sent to."`
	Handlers       []string `json:"handlers" required:"false" doc:"The handlers besides http.request that may be given it."`
	Groups         []string `json:"groups" required:"false" doc:"The groups whose jobs may use it. None is all."`
	Version        int      `json:"version" required:"false" minimum:"0" doc:"PUT is refused if the secret has been edited since this version."`
	ValueChangedBy string   `json:"value_changed_by" readOnly:"true"`
	ValueChangedAt Time     `json:"value_changed_at" readOnly:"true"`
	CreatedAt      Time     `json:"created_at" readOnly:"true"`
	UpdatedAt      Time     `json:"updated_at" readOnly:"true"`
}

func presentSecret(s scheduler.Secret) Secret {
	return Secret{
		ID: s.ID.String(), Name: s.Name, SendTo: s.SendTo, Handlers: s.Handlers, Groups: s.Groups, Version: s.Version,
		ValueChangedBy: s.ValueChangedBy, ValueChangedAt: Time{s.ValueChangedAt}, CreatedAt: Time{s.CreatedAt}, UpdatedAt: Time{s.UpdatedAt},
	}
}

func (s Secret) parse() scheduler.SecretDefinition {
	return scheduler.SecretDefinition{Name: s.Name, Value: params.Secret(s.Value), SendTo: s.SendTo, Handlers: s.Handlers, Groups: s.Groups}
}

// SecretUser is a job that refers to a named secret.
type SecretUser struct {
	ID      string   `json:"id"`
	Name    string   `json:"name"`
	Group   string   `json:"group"`
	Enabled bool     `json:"enabled"`
	Params  []string `json:"params" doc:"The params that hold the reference."`
	Refusal string   `json:"refusal,omitempty" doc:"Why the secret's rules do not let the job use it. Its attempts then fail."`
}

func presentSecretUser(u scheduler.SecretUser) SecretUser {
	user := SecretUser{ID: u.ID.String(), Name: u.Name, Group: u.Group, Enabled: u.Enabled, Params: u.Params}
	if u.Refusal != nil {
		user.Refusal = u.Refusal.Error()
	}
	return user
}

func (s *server) secretOperations() {
	const needs = rbac.SecretManage
	serve(s, operation{"listSecrets", "GET /secrets", "List named secrets", needs, http.StatusOK}, s.listSecrets)
	serve(s, operation{"createSecret", "POST /secrets", "Create a named secret", needs, http.StatusCreated}, s.createSecret)
	serve(s, operation{"getSecret", "GET /secrets/{id}", "Get a named secret, without its value", needs, http.StatusOK}, withID(idOnly(s.getSecret)))
	serve(s, operation{"updateSecret", "PUT /secrets/{id}", "Replace or rotate a named secret", needs, http.StatusOK}, withID(s.updateSecret))
	serveDelete(s, operation{"deleteSecret", "DELETE /secrets/{id}", "Delete a named secret that no job uses", needs, http.StatusNoContent}, s.Scheduler.DeleteSecret)
	serve(s, operation{"listSecretJobs", "GET /secrets/{id}/jobs", "List the jobs that use a named secret", needs, http.StatusOK}, withID(s.listSecretJobs))
}

func (s *server) listSecrets(ctx context.Context, in Paging) (List[Secret], error) {
	all, err := s.Scheduler.Secrets(ctx)
	if err != nil {
		return List[Secret]{}, err
	}
	secrets, err := pageOf(all, in)
	return listOf(secrets, presentSecret), err
}

func (s *server) createSecret(ctx context.Context, in struct{ Body Secret }) (Secret, error) {
	created, err := s.Scheduler.CreateSecret(ctx, in.Body.parse())
	return presentSecret(created), err
}

func (s *server) getSecret(ctx context.Context, id scheduler.ID) (Secret, error) {
	found, err := s.Scheduler.Secret(ctx, id)
	return presentSecret(found), err
}

type secretEdit struct {
	ByID
	Body Secret
}

func (s *server) updateSecret(ctx context.Context, id scheduler.ID, in secretEdit) (Secret, error) {
	updated, err := s.Scheduler.UpdateSecret(ctx, id, in.Body.Version, in.Body.parse())
	return presentSecret(updated), err
}

func (s *server) listSecretJobs(ctx context.Context, id scheduler.ID, in pageOfOne) (List[SecretUser], error) {
	if err := requireForAllGroups(ctx, rbac.JobList); err != nil {
		return List[SecretUser]{}, err
	}
	all, err := s.Scheduler.SecretUsers(ctx, id)
	if err != nil {
		return List[SecretUser]{}, err
	}
	users, err := pageOf(all, in.Paging)
	return listOf(users, presentSecretUser), err
}
