package templated

import (
	"maps"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/placeholder"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/internal/base/urlprefix"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/params"
)

// Job is what decides whether a job may use a named secret.
type Job struct {
	Group  string
	Keys   []string // Its handler's key, and then the former ones.
	Schema *params.Schema
	Params params.Values // As templates, with the sealed ones.
}

// Use is a reference to a named secret in one param.
type Use struct{ Param, Secret string }

// Uses lists the job's references. With no schema, that of a missing handler, any param may be a secret one.
func (j Job) Uses() []Use {
	var uses []Use
	for _, param := range slices.Sorted(maps.Keys(j.Params)) {
		for _, name := range j.secretsIn(param) {
			if use := (Use{param, name}); !slices.Contains(uses, use) {
				uses = append(uses, use)
			}
		}
	}
	return uses
}

func (j Job) secretsIn(param string) (names []string) {
	if slices.Contains(selfFilled[j.Keys[0]], param) {
		for _, text := range texts(j.Params[param]) {
			names = append(names, placeholder.SecretsIn(text)...)
		}
		return names
	}
	text, _ := j.Params[param].(string)
	name, whole := placeholder.WholeSecret(text)
	if whole && (j.Schema == nil || j.field(param).Type == params.TypeSecret) {
		return []string{name}
	}
	return nil
}

func (j Job) field(param string) params.Field {
	if j.Schema == nil {
		return params.Field{}
	}
	field, _ := j.Schema.Field(param)
	return field
}

// Refusal says why the job may not use a secret, which is nil if there is none of that name. It is
// asked when a job is saved, and again before each attempt.
func (j Job) Refusal(use Use, secret *store.Secret) error {
	isGroup := func(group string) bool { return typed.Fold(group) == typed.Fold(j.Group) }
	isHandler := func(key string) bool { return slices.Contains(j.Keys, key) }
	switch {
	case secret == nil:
		return problem.New(problem.Invalid, "there is no secret named %q: an admin can add it under Secrets", use.Secret)
	case len(secret.Groups) > 0 && !slices.ContainsFunc(secret.Groups, isGroup):
		return problem.New(problem.Invalid, "the secret %q is not for the jobs of this group: an admin can change that under Secrets", secret.Name)
	case j.Keys[0] == RequestHandler && len(secret.SendTo) == 0:
		return problem.New(problem.Invalid, "the secret %q may not be sent to any URL", secret.Name)
	case j.Keys[0] == ExecutorHandler && slices.Contains(secret.Handlers, j.Recipient()):
	case j.Keys[0] == ExecutorHandler && slices.Contains(secret.Handlers, ExecutorHandler):
	case j.Keys[0] == ExecutorHandler:
		return problem.New(problem.Invalid, "the secret %q may not be given to the executors of the app %.128s", secret.Name, j.Recipient())
	case j.Keys[0] != RequestHandler && !slices.ContainsFunc(secret.Handlers, isHandler):
		return problem.New(problem.Invalid, "the secret %q may not be given to the handler %s", secret.Name, j.Keys[0])
	case len(secret.SendTo) > 0 && !j.staysWithin(use, secret.SendTo):
		return NotSentThere(secret.Name, secret.SendTo)
	}
	return nil
}

// Recipient is what a secret lists among its handlers for the job to be given it: the handler's key, or an executor's app.
func (j Job) Recipient() string {
	if app, _ := j.Params["app"].(string); j.Keys[0] == ExecutorHandler {
		return strings.TrimSpace(app)
	}
	return j.Keys[0]
}

// NotSentThere refuses an address that is not under a secret's prefixes.
func NotSentThere(name string, sendTo []string) error {
	return problem.New(problem.Invalid, "the secret %q may be sent only to URLs under: %s", name, strings.Join(sendTo, ", "))
}

// staysWithin checks a request's URL. For another handler it checks the texts that the param's sentto
// tag names, each of which must be a URL under a prefix, or the host of one.
func (j Job) staysWithin(use Use, prefixes []string) bool {
	if j.Keys[0] == RequestHandler {
		address, _ := j.Params["url"].(string)
		return urlprefix.Covers(prefixes, address)
	}
	for _, param := range j.field(use.Param).SentTo {
		if kind := j.field(param).Type; kind != params.TypeString && kind != params.TypeText {
			continue
		}
		address, _ := j.Params[param].(string)
		isItsHost := func(prefix string) bool {
			place, _ := urlprefix.Parse(prefix) // Only valid prefixes are stored.
			return strings.EqualFold(place.Host, address)
		}
		if address != "" && !urlprefix.Covers(prefixes, address) && !slices.ContainsFunc(prefixes, isItsHost) {
			return false
		}
	}
	return true
}
