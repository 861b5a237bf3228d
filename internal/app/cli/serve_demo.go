package cli

import (
	"context"
	"encoding/json"
	"time"

	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/app/node"
	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
)

// addSampleJobs adds them once for an installation, so that a deleted sample stays deleted. The
// audit trail remembers.
func addSampleJobs(ctx context.Context, n *node.Node) error {
	added := audit.Entry{Action: "demo.add", SubjectKind: "group", Subject: "demo"}
	earlier, err := audit.List(ctx, n.Stores.DB, audit.Filter{Action: added.Action, Limit: 1})
	if err != nil || len(earlier.Items) > 0 {
		return err
	}
	for _, sample := range sampleJobs() {
		created, err := n.Scheduler.CreateJob(ctx, sample)
		if problem.Is(err, problem.Conflict) {
			continue // Another node is adding them too.
		}
		if err != nil {
			return err
		}
		if _, err := n.Scheduler.EnableJob(ctx, created.ID); err != nil {
			return err
		}
	}
	return n.Stores.Transact(ctx, func(tx *gorm.DB) error { return audit.Record(ctx, tx, added) })
}

func sampleJobs() []scheduler.Definition {
	every := func(kind schedule.Kind, interval time.Duration) schedule.Spec {
		return schedule.Spec{Kind: kind, Every: interval, InitialDelay: 2 * time.Second}
	}
	cron := func(expression, zone string) schedule.Spec {
		return schedule.Spec{Kind: schedule.Cron, Cron: expression, Zone: zone}
	}

	flaky := sample("sync-inventory", "Fails now and then, and is retried.", "demo.flaky",
		every(schedule.Rate, 30*time.Second), params.Values{"percent": json.Number("40")})
	flaky.MaxRetries, flaky.RetryInterval = 2, 3*time.Second
	return append(sampleWorkflow(),
		sample("heartbeat", "Does nothing, punctually.", "demo.noop", cron("*/10 * * * * *", "UTC"), nil),
		sample("import-orders", "Open its running execution to watch a live log.", "demo.log",
			every(schedule.Delay, 10*time.Second), params.Values{"lines": json.Number("150"), "text": "imported an order"}),
		sample("rebuild-search-index", "Shows its progress as it goes.", "demo.progress",
			every(schedule.Rate, time.Minute), params.Values{"steps": json.Number("20"), "duration": "20s"}),
		flaky,
		sample("send-invoices", "Always fails, to show what a failure looks like.", "demo.fail",
			every(schedule.Rate, 5*time.Minute), params.Values{"message": "the mail server refused the connection"}),
		sample("morning-report", "Follows the clocks of New York.", "demo.log", cron("0 9 * * MON-FRI", "America/New_York"), nil),
		sample("month-end-close", "Runs on the last day of each month.", "demo.progress", cron("0 30 23 L * ?", "Asia/Shanghai"), nil),
		sample("clear-cache", "Runs only when someone presses Run now.", "demo.progress", schedule.Spec{Kind: schedule.Manual}, nil),
	)
}

func sample(name, description, handler string, when schedule.Spec, values params.Values) scheduler.Definition {
	d := scheduler.NewDefinition()
	d.Group, d.Name, d.Description, d.Handler, d.Schedule, d.Params = "demo", name, description, handler, when, values
	return d
}

// sampleWorkflow lists each job after those that it follows.
func sampleWorkflow() []scheduler.Definition {
	after := func(when schedule.Condition, names ...string) schedule.Spec {
		refs := make([]schedule.JobRef, len(names))
		for i, name := range names {
			refs[i].Name = name
		}
		return schedule.Spec{Kind: schedule.After, Jobs: schedule.ListJobs(refs...), When: when}
	}
	lasting := func(length string) params.Values { return params.Values{"steps": json.Number("5"), "duration": length} }
	statements := sample("send-statements", "Waits for both of the jobs before it, and has a part for each tenant.", "demo.progress",
		after(schedule.Succeeded, "export-usage", "reconcile-payments"), lasting("2s"))
	statements.FanOut = scheduler.FanOut{Items: []string{"acme", "globex", "initech", "hooli", "stark", "umbrella", "wayne", "wonka"}, Parallel: 3}
	return []scheduler.Definition{
		sample("close-billing", "Begins a workflow. Open its latest run to watch the steps.", "demo.progress",
			schedule.Spec{Kind: schedule.Rate, Every: time.Minute, InitialDelay: 2 * time.Second}, lasting("3s")),
		sample("export-usage", "Runs beside reconcile-payments.", "demo.progress", after(schedule.Succeeded, "close-billing"), lasting("6s")),
		sample("reconcile-payments", "Fails now and then, so that there is a run to resume.", "demo.flaky",
			after(schedule.Succeeded, "close-billing"), params.Values{"percent": json.Number("30")}),
		statements,
		sample("release-ledger", "Cleans up, however the others ended.", "demo.noop",
			after(schedule.Finished, "reconcile-payments", "send-statements"), nil),
	}
}
