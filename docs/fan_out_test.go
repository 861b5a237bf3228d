package docs_test

import (
	"context"
	"testing"
	"time"

	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/jobtest"
)

var statements = job.NewHandler("statements.send", "Send a tenant's statements", func(ctx context.Context, _ struct{}) error {
	run := job.From(ctx)
	return sendStatements(ctx, run.Item, run.IdempotencyKey) // Your own code.
})

var monthly = statements.SystemJob("monthly-statements", job.Cron("0 6 1 * *", "Asia/Shanghai"), struct{}{},
	job.Items("acme", "globex", "initech"), job.Parallel(2), job.Retry(3, time.Minute), job.Label("region", "cn"))

func sendStatements(ctx context.Context, tenant, key string) error {
	job.From(ctx).SetResult(tenant + " under " + key)
	return nil
}

func TestAPartIsToldItsItemAndKey(t *testing.T) {
	part := jobtest.RunJob(t, statements, monthly, jobtest.Item("globex"), jobtest.Shard(1, 3), jobtest.ExecutionID("42"))
	if part.Text != "globex under 42-1" {
		t.Errorf("a part's result is %q", part.Text)
	}
	if whole := jobtest.Run(t, statements, struct{}{}, jobtest.ExecutionID("42")); whole.Text != " under 42" {
		t.Errorf("without a fan-out the result is %q", whole.Text)
	}
}
