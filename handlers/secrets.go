package handlers

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/views"
)

func (s *Server) secretRoutes() {
	s.handle(views.SecretsRoute, s.secrets)
	s.handle(views.SecretRoute, with(s.Scheduler.Secret, s.secret))
	s.handle(views.NewSecretRoute, withNew(s.editSecret))
	s.handle(views.CreateSecretRoute, s.createSecret)
	s.handle(views.EditSecretRoute, with(s.Scheduler.Secret, s.editSecret))
	s.handle(views.UpdateSecretRoute, with(s.Scheduler.Secret, s.updateSecret))
	s.handle(views.DeleteSecretRoute, with(s.Scheduler.Secret, s.deleteSecret))
}

func (s *Server) secrets(c *gin.Context) error {
	secrets, err := s.Scheduler.Secrets(c.Request.Context())
	if err != nil {
		return err
	}
	users, err := s.Scheduler.CountSecretUsers(c.Request.Context(), secrets)
	if err != nil {
		return err
	}
	return s.render(c, views.Secrets(secrets, users))
}

func (s *Server) secret(c *gin.Context, secret scheduler.Secret) error {
	users, err := s.Scheduler.SecretUsers(c.Request.Context(), secret.ID)
	if err != nil {
		return err
	}
	return s.render(c, views.Secret(secret, users))
}

func (s *Server) editSecret(c *gin.Context, secret scheduler.Secret) error {
	return s.renderSecretForm(c, views.SecretEditor{Secret: secret, Form: views.NewForm(url.Values{
		"name": {secret.Name}, "send_to": {strings.Join(secret.SendTo, "\n")}, "groups": {strings.Join(secret.Groups, "\n")},
		"handlers": secret.Handlers, "version": {strconv.Itoa(secret.Version)},
	})})
}

func (s *Server) renderSecretForm(c *gin.Context, editor views.SecretEditor) (err error) {
	executors, err := s.Executors.Executors(c.Request.Context())
	if err != nil {
		return err
	}
	editor.Apps = executorApps(executors)
	if editor.Handlers, err = s.Scheduler.Handlers(c.Request.Context()); err != nil {
		return err
	}
	return s.render(c, views.SecretForm(editor))
}

func readSecretForm(in *inputs) scheduler.SecretDefinition {
	return scheduler.SecretDefinition{
		Name: in.Get("name"), Value: params.Secret(in.Get("value")), Handlers: in.Values["handlers"],
		SendTo: strings.Split(in.Get("send_to"), "\n"), Groups: strings.Split(in.Get("groups"), "\n"),
	}
}

func (s *Server) createSecret(c *gin.Context) error {
	created, err := s.Scheduler.CreateSecret(c.Request.Context(), readSecretForm(formOf(c)))
	if err != nil {
		return s.renderSecretForm(c, views.SecretEditor{Form: s.refused(c, err)})
	}
	return s.goTo(c, views.SecretRoute.To(created.ID), phrase.New("“%s” is saved.", created.Name))
}

// updateSecret asks before an edit that would make jobs fail, and asks again if those are no longer the same jobs.
func (s *Server) updateSecret(c *gin.Context, secret scheduler.Secret) error {
	in, editor := formOf(c), views.SecretEditor{Secret: secret}
	definition := readSecretForm(in)
	var err error
	editor.ShutOut, err = s.Scheduler.ShutOutBy(c.Request.Context(), secret.ID, definition)
	if err == nil && len(editor.ShutOut) > 0 && in.Get(views.ShutOutInput) != editor.ShutOutMark() {
		err = problem.New(problem.Conflict, "nothing is saved yet: this edit shuts out jobs that use the secret")
	}
	if err == nil {
		secret, err = s.Scheduler.UpdateSecret(c.Request.Context(), secret.ID, in.version(), definition)
	}
	if err != nil {
		editor.Form = s.refused(c, err)
		return s.renderSecretForm(c, editor)
	}
	return s.goTo(c, views.SecretRoute.To(secret.ID), phrase.New("“%s” is saved.", secret.Name))
}

func (s *Server) deleteSecret(c *gin.Context, secret scheduler.Secret) error {
	if err := s.Scheduler.DeleteSecret(c.Request.Context(), secret.ID); err != nil {
		return err
	}
	return s.goTo(c, views.SecretsRoute.To(), phrase.New("“%s” is deleted.", secret.Name))
}
