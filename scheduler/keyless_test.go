package scheduler_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/seal"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
)

func TestANodeWithNoKeyNeverTakesAJobWithASecret(t *testing.T) {
	type login struct {
		Password job.Secret `json:"password"`
	}
	failsFirst := job.NewHandler("login", "", func(ctx context.Context, _ login) error {
		if job.From(ctx).Attempt == 1 {
			return errors.New("the retry waits in the queue, where any node can see it")
		}
		return nil
	})
	c := newCluster(t)
	withoutKey := *c.stores
	withoutKey.Sealer = &seal.Sealer{}
	keyless := (&cluster{T: t, ctx: c.ctx, stores: &withoutKey}).start(scheduler.Config{Node: "keyless"}, failsFirst)
	j := c.idle(defaults, failsFirst).create(define("secret", "login", everySecond, retries(1, time.Millisecond), func(d *scheduler.Definition) {
		d.Params = params.Values{"password": "hunter2"}
	}))
	_, err := keyless.RunNow(c.ctx, j.ID, nil)
	c.refused(err, problem.Conflict, "no secret key")

	c.start(scheduler.Config{Node: "keyed"}, failsFirst)
	same(c, "a manual run", keyless.outcome(keyless.runNow(j.ID).ID).Status, scheduler.Success)
	_, err = keyless.EnableJob(c.ctx, j.ID)
	c.ok(err)
	for _, ran := range keyless.awaitCount(j.ID, scheduler.Success, 3) {
		for _, attempt := range keyless.outcome(ran.ID).Attempts {
			same(c, "the node", attempt.Node, "keyed")
		}
	}
	same(c, "failures", len(keyless.with(j.ID, scheduler.Failed)), 0)
}

func TestAClusterWithNoKeyStoresNoCredentialInATask(t *testing.T) {
	c := newCluster(t)
	c.ok(c.stores.DB.Exec("UPDATE belfry_installation SET key_check = ''").Error)
	withoutKey := *c.stores
	withoutKey.Sealer = &seal.Sealer{}
	n := (&cluster{T: t, ctx: c.ctx, stores: &withoutKey}).idle(defaults, new(postbox).handler())
	_, err := n.Enqueue(c.ctx, post("https://shop.test/?token=abcdefgh123"))
	c.refused(err, problem.Invalid, "params.text: secrets cannot be stored without a key")
	n.addTask(post("https://shop.test/?page=2"))
	same(c, "executions", c.rows("belfry_executions"), 1)
}
