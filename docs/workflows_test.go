package docs_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/jobtest"
)

var exportOrders = job.NewHandler("orders.export", "Export the orders", func(ctx context.Context, _ struct{}) error {
	job.From(ctx).SetResult("orders.csv")
	return nil
})

var export = exportOrders.SystemJob("export", job.Cron("0 2 * * *", "Asia/Shanghai"), struct{}{})
var mail = mailReport.SystemJob("mail", job.After(export), struct{}{})

var mailReport = job.NewHandler("report.mail", "Mail the report", func(ctx context.Context, _ struct{}) error {
	file, _ := job.From(ctx).Result("export")
	return send(ctx, file) // Your own code.
})

func TestMail(t *testing.T) {
	if result := jobtest.RunJob(t, mailReport, mail, jobtest.Upstream("export", "orders.csv")); result.Err != nil {
		t.Error(result.Err)
	}
}

func send(_ context.Context, file string) error {
	if file != "orders.csv" {
		return fmt.Errorf("there is no file %q", file)
	}
	return nil
}
