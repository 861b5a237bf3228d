package cli

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/belfry/belfry/internal/app/remote"
)

const progressPause = 500 * time.Millisecond

type backfillCommand struct {
	jobArgument
	From     string      `required:"" placeholder:"TIME" help:"The start of the period, in the job's zone."`
	To       string      `required:"" placeholder:"TIME" help:"Its end, which is included. A date alone includes that whole day."`
	Which    string      `enum:"missing,unsuccessful,all" default:"missing" help:"The due times to run: missing, unsuccessful or all."`
	Parallel int         `default:"1" help:"How many may run at once, if the job allows overlap."`
	DryRun   bool        `help:"Print the due times, and start nothing."`
	Follow   bool        `short:"f" help:"Wait for the end, and exit 0 only if every due time succeeded."`
	Client   clientFlags `embed:""`
}

type backfillAnswer struct {
	ID    string
	Count int
	Times []time.Time
}

type backfillProgress struct {
	Status                                             string
	Count, Done, Succeeded, Failed, Skipped, Cancelled int
}

func (p backfillProgress) String() string {
	return fmt.Sprintf("%d of %d done: %d succeeded, %d failed, %d skipped, %d cancelled", p.Done, p.Count, p.Succeeded, p.Failed, p.Skipped, p.Cancelled)
}

func (c *backfillCommand) Run(ctx context.Context) error {
	return c.Client.withJob(ctx, c.Job, func(ctx context.Context, client *remote.Client, job remote.Job) error {
		answer, err := c.send(ctx, client, job)
		if err != nil {
			return err
		}
		backfill := answer.Fields
		if !c.DryRun {
			fmt.Fprintf(os.Stderr, "belfry: backfill %s of %s has begun; due times: %d\n", backfill.ID, job, backfill.Count)
		}
		switch {
		case c.Follow && !c.DryRun:
			return c.follow(ctx, client, backfill.ID)
		case c.Client.JSON:
			return printJSON(answer)
		case !c.DryRun:
			_, err = fmt.Println(backfill.ID)
			return err
		}
		for _, due := range backfill.Times {
			fmt.Println(showTime(due, job.Zone()))
		}
		fmt.Fprintf(os.Stderr, "belfry: nothing was started; due times: %d, of which %d are listed\n", backfill.Count, len(backfill.Times))
		return nil
	})
}

func (c *backfillCommand) send(ctx context.Context, client *remote.Client, job remote.Job) (answer remote.Whole[backfillAnswer], err error) {
	from, err := parseTime("--from", c.From, job.Zone())
	if err != nil {
		return answer, err
	}
	to, err := parseEnd("--to", c.To, job.Zone())
	if err != nil {
		return answer, err
	}
	err = client.Call(ctx, remote.Request{
		Method: http.MethodPost, Path: "/jobs/" + job.ID + "/backfill", Query: newIdempotencyKey(), Repeatable: true, Slow: true,
		Body: map[string]any{"from": from, "to": to, "which": c.Which, "parallel": c.Parallel, "dry_run": c.DryRun},
	}, &answer)
	return answer, err
}

func (c *backfillCommand) follow(ctx context.Context, client *remote.Client, id string) error {
	var answer remote.Whole[backfillProgress]
	for shown := 0; ; {
		err := client.Get(ctx, "/backfills/"+id, nil, &answer)
		if err == nil && remote.Ended(answer.Fields.Status) {
			return c.report(id, answer)
		}
		if err == nil {
			if answer.Fields.Done != shown {
				shown = answer.Fields.Done
				fmt.Fprintln(os.Stderr, "belfry:", answer.Fields)
			}
			err = remote.Sleep(ctx, progressPause)
		}
		if err != nil {
			return fmt.Errorf(`%w; the backfill goes on, unless "belfry cancel %s" stops it`, err, id)
		}
	}
}

func (c *backfillCommand) report(id string, answer remote.Whole[backfillProgress]) error {
	if c.Client.JSON {
		if err := printJSON(answer); err != nil {
			return err
		}
	}
	progress := answer.Fields
	words := fmt.Sprintf("backfill %s has ended, with %s", id, progress)
	switch {
	case progress.Status != remote.Success:
		return exitFor(progress.Status, words)
	case progress.Skipped > 0:
		return exitFor(remote.Skipped, words)
	}
	fmt.Fprintln(os.Stderr, "belfry:", words)
	return nil
}
