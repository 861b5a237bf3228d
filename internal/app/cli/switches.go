package cli

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/belfry/belfry/internal/app/remote"
	"github.com/belfry/belfry/internal/base/duration"
	"github.com/belfry/belfry/internal/base/terminal"
)

type enableCommand struct {
	jobArgument
	Client clientFlags `embed:""`
}

func (c *enableCommand) Run(ctx context.Context) error {
	return c.Client.withJob(ctx, c.Job, func(ctx context.Context, client *remote.Client, job remote.Job) error {
		return c.Client.switchJob(ctx, client, "/jobs/"+job.ID+"/enable", nil)
	})
}

type disableCommand struct {
	jobArgument
	Reason string      `placeholder:"TEXT" help:"Why, for whoever finds it disabled."`
	Until  string      `placeholder:"TIME" help:"When it enables itself again: a time in the job's zone, or a duration such as 2h."`
	Client clientFlags `embed:""`
}

func (c *disableCommand) Run(ctx context.Context) error {
	return c.Client.withJob(ctx, c.Job, func(ctx context.Context, client *remote.Client, job remote.Job) error {
		pause := map[string]any{"reason": c.Reason}
		if c.Until != "" {
			until, err := c.until(job.Zone())
			if err != nil {
				return err
			}
			pause["until"] = until
		}
		return c.Client.switchJob(ctx, client, "/jobs/"+job.ID+"/disable", pause)
	})
}

func (c *disableCommand) until(zone *time.Location) (time.Time, error) {
	if length, err := duration.Parse(c.Until); err == nil {
		return time.Now().Add(length).Truncate(time.Second), nil
	}
	until, err := parseTime("--until", c.Until, zone)
	if err != nil {
		return until, fmt.Errorf("%w, or a duration such as 2h", err)
	}
	return until, nil
}

// switchJob prints how the job stands afterwards, which for one that was paused already is not always as asked.
func (f clientFlags) switchJob(ctx context.Context, client *remote.Client, path string, body any) error {
	var answer remote.Whole[remote.Job]
	if err := client.Call(ctx, remote.Request{Method: http.MethodPost, Path: path, Body: body, Repeatable: true}, &answer); err != nil {
		return err
	}
	if f.JSON {
		return printJSON(answer)
	}
	_, err := fmt.Println(switchWords(answer.Fields))
	return err
}

func switchWords(job remote.Job) string {
	if job.Enabled && job.NextDueAt.IsZero() {
		return job.String() + " is enabled."
	}
	if job.Enabled {
		return fmt.Sprintf("%s is enabled, and next due at %s.", job, showTime(job.NextDueAt, job.Zone()))
	}
	words := job.String() + " is disabled"
	if job.DisabledBy != "" {
		words += " by " + terminal.Line(job.DisabledBy)
	}
	if !job.DisabledUntil.IsZero() {
		words += " until " + showTime(job.DisabledUntil, job.Zone())
	}
	return words + thenReason(job.DisabledReason)
}

// thenReason ends a sentence, with someone's reason if they gave one.
func thenReason(reason string) string {
	if reason == "" {
		return "."
	}
	return ": " + terminal.Line(reason)
}
