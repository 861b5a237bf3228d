package migrations_test

import (
	"context"
	"fmt"
	"strings"

	"go.opentelemetry.io/otel/trace"

	"github.com/belfry/belfry/scheduler/job"
)

const (
	postKey = "ledger.post"
	// earlyItem is the one item of a fan-out that is done before the dump.
	earlyItem = "north"
)

type invoices struct {
	Region   string     `json:"region"`
	Password job.Secret `json:"password"`
}

type entries struct {
	Password job.Secret `json:"password"`
}

// handlersThatHang leave their work unfinished when the node that fills an installation stops.
var handlersThatHang = []job.Definition{
	job.NewHandler("invoices.send", "Send invoices", func(ctx context.Context, _ invoices) error {
		job.From(ctx).Log.Warn("sending 发票 🧾", "customer", `O'Brien \ Sons`)
		<-ctx.Done()
		return ctx.Err()
	}),
	job.NewHandler(postKey, "Post to the ledger", func(ctx context.Context, _ entries) error {
		if run := job.From(ctx); run.Item == earlyItem {
			run.SetResult("posted before the dump")
			return nil
		}
		<-ctx.Done()
		return ctx.Err()
	}),
}

// handlersThatFinish complete that work, and say in their results what they were given.
var handlersThatFinish = []job.Definition{
	job.NewHandler("invoices.send", "Send invoices", func(ctx context.Context, given invoices) error {
		job.From(ctx).SetResult(fmt.Sprint(given.Region, " ", given.Password.Reveal() == ledgerPassword))
		return nil
	}),
	job.NewHandler(postKey, "Post to the ledger", func(ctx context.Context, given entries) error {
		run, words := job.From(ctx), []string{"posted"}
		if run.Item != "" {
			words = append(words, run.Item)
		}
		for _, upstream := range run.Upstream() {
			words = append(words, "after", upstream.Result)
		}
		if given.Password.Reveal() == ledgerPassword {
			words = append(words, "with the password")
		}
		if trace.SpanContextFromContext(ctx).TraceID().String() == callersTrace {
			words = append(words, "in the caller's trace")
		}
		run.SetResult(strings.Join(words, " "))
		return nil
	}),
}
