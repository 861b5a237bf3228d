package migrations_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/base/protocol"
	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/params"
)

const bucketKey = "bucket-key-钥"

// worker makes a worker's calls by hand.
type worker struct {
	id    string
	token scheduler.WorkerToken
}

func registerWorker(t *testing.T, p *portaltest.Portal, name, secret string) worker {
	caller := got(p.Access.ByToken(t.Context(), secret))(t)
	token := scheduler.WorkerToken{ID: caller.TokenID, MayServe: caller.Handlers.Allow, StillAllowed: func() error { return nil }}
	welcome := got(p.Scheduler.RegisterWorker(t.Context(), token, protocol.Registration{
		Name: name, Concurrency: 1, Handlers: []protocol.Announcement{{
			Key: "images.resize", ParamsSchema: json.RawMessage(`{"properties": {"key": {"type": "string", "writeOnly": true}}}`),
		}},
	}))(t)
	return worker{id: welcome.ID, token: token}
}

func (w worker) take(t *testing.T, p *portaltest.Portal) protocol.Assignment {
	given := got(p.Scheduler.Poll(t.Context(), w.token, w.id, protocol.Poll{Wait: "50s"}))(t).Items
	if len(given) != 1 {
		t.Fatalf("the worker was given %d attempts, want 1", len(given))
	}
	return given[0]
}

// fillWorkers leaves an attempt, which was given a named secret, with a worker that is never heard of again.
func fillWorkers(t *testing.T, p *portaltest.Portal) {
	ctx := p.As("ann")
	fleet := got(p.Access.AddUser(ctx, rbac.NewUser{Name: "fleet", ServiceAccount: true, Grants: []rbac.Grant{{Role: rbac.Worker}}}))(t)
	_, token, err := p.Access.IssueToken(ctx, rbac.NewToken{UserID: fleet.ID, Name: "resizers", Handlers: rbac.HandlerPatterns{"images.*"}})
	must(t, err)
	first := registerWorker(t, p, "worker-1", token)
	got(p.Scheduler.CreateSecret(ctx, scheduler.SecretDefinition{Name: "bucket", Value: bucketKey, Handlers: []string{"images.resize"}}))(t)
	// The token is stored only as a hash, so a description carries it to the test.
	resize := p.AddJob("resize", "images.resize", params.Values{"key": "${secret:bucket}"}, func(d *scheduler.Definition) {
		d.Description = "Its workers use " + token
	})
	p.Begin(resize.ID)
	first.take(t, p)
}

func checkWorkers(t *testing.T, p *portaltest.Portal) {
	resize := jobsByName(t, p)["resize"]
	same(t, "a job whose handler only workers have announced", resize.OnWorkers, true)
	secret := got(p.Scheduler.Secrets(t.Context()))(t)[0]
	same(t, "a named secret", []any{secret.Name, secret.Handlers}, []any{"bucket", []string{"images.resize"}})

	second := registerWorker(t, p, "worker-2", strings.TrimPrefix(resize.Description, "Its workers use "))
	same(t, "the handlers of its token", []bool{second.token.MayServe("images.crop"), second.token.MayServe("mail.send")}, []bool{true, false})
	given := second.take(t, p)
	same(t, "the attempt that it takes over", []any{given.Attempt, given.Params["key"]}, []any{2, bucketKey})
	finish := protocol.Finish{AttemptReport: protocol.AttemptReport{Token: given.Token}, Status: "SUCCESS", Result: json.RawMessage(`"resized"`)}
	must(t, p.Scheduler.Finish(t.Context(), second.token, second.id, finish))

	resized := outcomeOf(t, p, latestExecution(t, p, "resize").ID)
	same(t, "its outcome", summaryOf(resized), "SUCCESS resized")
	same(t, "the first attempt", []any{resized.Attempts[0].Node, resized.Attempts[0].Status}, []any{"worker-1", scheduler.Lost})
}
