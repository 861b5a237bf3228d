package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/belfry/belfry/internal/app/remote"
)

type runCommand struct {
	jobArgument
	Follow       bool              `short:"f" help:"Print the log as it comes, and exit 0 only on success. Ctrl-C leaves the job running."`
	Param        map[string]string `env:"-" mapsep:"none" placeholder:"NAME=VALUE" help:"Give a param another value for this run. Repeatable."`
	Alone        bool              `env:"-" help:"Leave out the jobs that run after this one."`
	IgnoreFreeze bool              `env:"-" help:"Run it even if its group is frozen."`
	Client       clientFlags       `embed:""`
}

func (c *runCommand) Run(ctx context.Context) error {
	return c.Client.withJob(ctx, c.Job, func(ctx context.Context, client *remote.Client, job remote.Job) error {
		if c.Follow { // A token that may not read logs is refused before it has started anything.
			if _, err := latestExecutions(ctx, client, job, 1); err != nil {
				return err
			}
		}
		started, err := c.start(ctx, client, job)
		if err != nil {
			return err
		}
		execution := started.Fields
		if c.Follow {
			if !remote.Ended(execution.Status) {
				fmt.Fprintf(os.Stderr, "belfry: following %s, execution %s\n", job, execution.ID)
			}
			return c.Client.follow(ctx, client, execution.ID)
		}
		if c.Client.JSON {
			err = printJSON(started)
		} else {
			_, err = fmt.Println(execution.ID)
		}
		if err == nil && remote.Ended(execution.Status) && execution.Status != remote.Success {
			return exitFor(execution.Status, execution.Job()+" "+execution.Standing())
		}
		return err
	})
}

func (c *runCommand) start(ctx context.Context, client *remote.Client, job remote.Job) (started remote.Whole[remote.Execution], err error) {
	query := newIdempotencyKey()
	if c.IgnoreFreeze {
		query.Set("ignore_freeze", "true")
	}
	body := map[string]any{"followers": !c.Alone}
	if len(c.Param) > 0 {
		body["params"] = c.Param
	}
	err = client.Call(ctx, remote.Request{Method: http.MethodPost, Path: "/jobs/" + job.ID + "/run", Query: query, Body: body, Repeatable: true}, &started)
	if remote.Refused(err, http.StatusConflict) {
		err = errors.New(strings.Replace(err.Error(), "?ignore_freeze=true", "--ignore-freeze", 1))
	}
	return started, err
}
