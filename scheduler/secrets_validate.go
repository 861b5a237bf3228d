package scheduler

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/belfry/belfry/internal/base/placeholder"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/internal/base/urlprefix"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/params"
)

const (
	secretValueLimit = 16384
	secretListLimit  = 100
	prefixLimit      = 2048
)

// checkSecret gives the row that a definition makes of old, which has no id for a new secret.
func (s *Scheduler) checkSecret(session *store.Session, d SecretDefinition, old store.Secret) (store.Secret, error) {
	var wrong problem.Fields
	row := old
	row.Name = strings.TrimSpace(d.Name)
	row.FoldedName = typed.Fold(row.Name)
	wrong.Nest("name", checkSecretName(row.Name))
	row.SendTo = checkLines(&wrong, "send_to", d.SendTo, prefixLimit)
	for i, prefix := range row.SendTo {
		_, err := urlprefix.ParsePrefix(prefix)
		if refused, ok := errors.AsType[*problem.Error](err); ok {
			wrong.Add("send_to", "prefix %d %s", i+1, refused.Message)
		}
	}
	row.Handlers = checkLines(&wrong, "handlers", d.Handlers, NameLimit)
	row.Groups = checkLines(&wrong, "groups", d.Groups, NameLimit)
	if len(row.SendTo)+len(row.Handlers) == 0 {
		wrong.Add("send_to", "needs at least one prefix, unless the secret is for a handler")
	}
	switch {
	case d.Value != "":
		row.Value = s.sealSecretValue(&wrong, d.Value.Reveal())
	case old.ID == 0:
		wrong.Add("value", "is required")
	case len(wrong) == 0 && reachesFurther(row, old):
		// Otherwise whoever manages secrets could read one, by sending it to a server of their own.
		wrong.Add("value", "must be entered again, because the secret may now go somewhere new")
	}
	if err := wrong.Err(); err != nil {
		return old, err
	}
	if row.FoldedName == old.FoldedName {
		return row, nil
	}
	return row, s.checkNewSecretName(session, row, old)
}

func checkSecretName(name string) error {
	switch {
	case name == "":
		return problem.New(problem.Invalid, "is required")
	case !placeholder.IsSecretName(name):
		return problem.New(problem.Invalid, "must be at most 64 ASCII letters, digits, dots, dashes and underscores, and start with a letter or a digit")
	}
	return nil
}

func (s *Scheduler) checkNewSecretName(session *store.Session, row, old store.Secret) error {
	other, err := session.SecretNamed(row.Name)
	switch {
	case err != nil:
		return err
	case other != nil:
		return problem.InField(problem.Conflict, "name", "is already taken")
	case old.ID == 0:
		return nil
	}
	users, err := s.usersOf(session, nil, old)
	if len(users) > 0 {
		return problem.InField(problem.Conflict, "name", "cannot change while jobs refer to it: %s", someNames(users))
	}
	if err != nil {
		return err
	}
	task, err := s.taskUsing(session, old)
	if task != 0 {
		return problem.InField(problem.Conflict, "name", "cannot change until the task %s, which uses it, has finished", task.String())
	}
	return err
}

// checkLines gives a list without blanks and repeats.
func checkLines(wrong *problem.Fields, field string, given []string, limit int) []string {
	lines := []string{}
	if len(given) > secretListLimit {
		wrong.Add(field, "must have at most %s entries", strconv.Itoa(secretListLimit))
		return lines
	}
	for _, line := range given {
		line = strings.TrimSpace(line)
		typed.Line(wrong, field, line, limit)
		if line != "" && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines
}

func (s *Scheduler) sealSecretValue(wrong *problem.Fields, value string) string {
	typed.Text(wrong, "value", value, secretValueLimit)
	if value == params.Mask {
		wrong.Add("value", "holds a mask, not the real value: enter it again")
	}
	sealed, err := s.stores.Sealer.Seal([]byte(value))
	wrong.Nest("value", err)
	return sealed
}

// reachesFurther reports whether an edit lets a secret go anywhere that it could not go before.
func reachesFurther(is, was store.Secret) bool {
	isNewPrefix := func(prefix string) bool { return !urlprefix.Covers(was.SendTo, prefix) }
	isNewHandler := func(key string) bool { return !slices.Contains(was.Handlers, key) }
	// With no prefix, a handler may send it wherever the job's params say.
	freesHandlers := len(is.SendTo) == 0 && len(was.SendTo) > 0
	return freesHandlers || slices.ContainsFunc(is.SendTo, isNewPrefix) || slices.ContainsFunc(is.Handlers, isNewHandler)
}
