package scheduler

import (
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/templated"
	"github.com/belfry/belfry/scheduler/params"
)

// This file keeps the params that are stored in step with their marker, which package templated explains.

// FillsPlaceholders reports whether a handler's text params may hold placeholders. Those of any other
// handler hold one only as the whole value of a secret param.
func FillsPlaceholders(handler string) bool { return templated.FillsItself(handler) }

// asTemplates marks stored params as templates. Their policy says so too, which keeps a node that
// knows no placeholders from running the job.
func asTemplates(encoded string, policy store.Policy) (string, store.Policy) {
	return templated.Mark(encoded), policy.WithTemplates()
}

// markSecrets finishes a checked definition whose placeholders may all be in its sealed params.
// Params that no node can check stay as they were stored, since the sealed ones do.
func (c *checked) markSecrets(old *store.Job) {
	switch {
	case c.schema == nil && templated.IsMarked(old.Params):
		c.Params, c.Policy = asTemplates(old.Params, c.Policy)
	case c.schema == nil:
		c.Params = old.Params
	case templated.HasSyntax(c.Handler, c.secrets):
		c.Params, c.Policy = asTemplates(c.Params, c.Policy)
	}
}

// secretsJudge holds jobs to the rules of the named secrets that they use. It reads each secret once.
type secretsJudge struct {
	session *store.Session
	read    map[string]*store.Secret
}

func (j *secretsJudge) judge(job *templated.Job) error {
	if job == nil {
		return nil
	}
	var wrong problem.Fields
	for _, use := range job.Uses() {
		secret, known := j.read[use.Secret]
		if !known {
			var err error
			if secret, err = j.session.SecretNamed(use.Secret); err != nil {
				return err
			}
			j.read[use.Secret] = secret
		}
		wrong.Nest("params."+use.Param, job.Refusal(use, secret))
	}
	return wrong.Err()
}

// templated describes a job of this handler for the rules of named secrets.
func (h Handler) templated(group string, values params.Values) *templated.Job {
	return &templated.Job{Group: group, Keys: h.Keys(), Schema: h.Params, Params: values}
}
