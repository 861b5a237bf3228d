package running

import (
	"context"
	"fmt"
	"time"

	"github.com/belfry/belfry/internal/base/placeholder"
	"github.com/belfry/belfry/scheduler/internal/catalog"
	"github.com/belfry/belfry/scheduler/internal/loop"
	"github.com/belfry/belfry/scheduler/internal/registry"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/templated"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
)

const readingSecrets = "reading a named secret"

// scopeOf gathers what an attempt's placeholders stand for. It reads each secret from SQL, so that
// a new value or a narrower rule holds for the next attempt on every node.
func (r *Runner) scopeOf(a *attempt, job templated.Job, due time.Time) (*placeholder.Scope, error) {
	scope := &placeholder.Scope{Due: due, Secrets: map[string]placeholder.Secret{}}
	setPartInScope(scope, &a.work.Execution)
	read := map[string]*store.Secret{}
	for _, use := range job.Uses() {
		if read[use.Secret] == nil {
			read[use.Secret] = r.secretNamed(a.ctx, use.Secret)
		}
		secret := read[use.Secret]
		if err := job.Refusal(use, secret); err != nil {
			return nil, err
		}
		value, err := r.Catalog.OpenSecret(secret)
		if err != nil {
			return nil, fmt.Errorf("the secret %q: %w", secret.Name, err)
		}
		scope.Secrets[use.Secret] = placeholder.Secret{Value: value, SendTo: secret.SendTo}
	}
	return scope, nil
}

// secretNamed keeps asking until the database answers, since an outage is no fault of the job's and
// must not use up its retries. It returns nil if there is no such secret, or if the context ends.
func (r *Runner) secretNamed(ctx context.Context, name string) *store.Secret {
	for {
		var secret *store.Secret
		err := r.Cluster.CallSQL(ctx, func(ctx context.Context) (err error) {
			secret, err = r.Cluster.Store.Session(ctx).SecretNamed(name)
			return err
		})
		if err == nil {
			return secret
		}
		r.Cluster.Report(readingSecrets, err)
		if !loop.Pause(ctx, r.clock, loop.RetryPause, nil) {
			return nil
		}
	}
}

// prepared is an attempt's handler, with what it is to be given.
type prepared struct {
	handler *registry.Handler
	values  params.Values
	scope   *placeholder.Scope // It is nil unless the handler has placeholders to fill in.
	hidden  []string           // What must stay out of its log, its error and its result.
}

func (r *Runner) prepare(a *attempt, due time.Time, upstream []job.Upstream) (prepared, error) {
	handler, values, areTemplates, err := r.Catalog.Prepare(a.work)
	if err != nil {
		return prepared{}, err
	}
	p := prepared{handler: handler, values: values}
	if areTemplates {
		scope, err := r.scopeOf(a, catalog.Templated(handler, a.work.Execution.JobGroup, values), due)
		if err != nil {
			return prepared{}, err
		}
		if scope.Results, err = resultsFor(templated.ResultUses(handler.Key, values), upstream); err != nil {
			return prepared{}, err
		}
		p.hidden = scope.SecretForms()
		if templated.FillsItself(handler.Key) {
			p.scope = scope
		} else {
			p.values = templated.FillSecrets(handler.Params, values, scope)
		}
	}
	p.hidden = append(p.hidden, handler.Params.Secrets(p.values)...)
	return p, nil
}
