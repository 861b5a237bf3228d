package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"

	"github.com/belfry/belfry/internal/app/remote"
	"github.com/belfry/belfry/internal/app/tail"
)

type logsCommand struct {
	Target string      `arg:"" name:"job-or-execution" completes:"job" help:"An execution's id, or a job as GROUP/NAME for its present or last run."`
	Follow bool        `short:"f" help:"Print lines as they come, and exit 0 only on success."`
	Client clientFlags `embed:""`
}

func (c *logsCommand) Run(ctx context.Context) error {
	return c.Client.withClient(ctx, func(ctx context.Context, client *remote.Client) error {
		id, err := c.executionID(ctx, client)
		if err != nil {
			return err
		}
		if c.Follow {
			return c.Client.follow(ctx, client, id)
		}
		printer := c.Client.printer()
		outcome, err := tail.New(client, printer, id).Print(ctx)
		if err != nil {
			return err
		}
		fmt.Fprintln(os.Stderr, "belfry:", outcomeWords(outcome))
		return printer.Outcome(outcome)
	})
}

// executionsSearched is enough to look past the rows that a long run has caused to be skipped.
const executionsSearched = 200

func (c *logsCommand) executionID(ctx context.Context, client *remote.Client) (string, error) {
	if remote.IsID(c.Target) {
		if err := client.Get(ctx, "/executions/"+c.Target, nil, nil); !remote.Refused(err, http.StatusNotFound) {
			return c.Target, err
		}
	}
	job, err := client.FindJobEvenIfDeleted(ctx, c.Target)
	if err != nil {
		return "", orNoSuchID(err, c.Target, "execution or job")
	}
	executions, err := latestExecutions(ctx, client, job, executionsSearched)
	if err != nil {
		return "", err
	}
	if len(executions) == 0 {
		return "", fmt.Errorf("%s has no executions", job)
	}
	return pickForLog(executions).ID, nil
}

// pickForLog prefers what is running, then what is next to run, and then the last that ran. The newest comes first.
func pickForLog(executions []remote.Execution) remote.Execution {
	var next, ran *remote.Execution
	for _, execution := range executions {
		switch {
		case execution.Status == remote.Running, execution.Status == remote.Retrying:
			return execution
		case execution.Status == remote.Queued:
			next = &execution
		case ran == nil && !execution.StartedAt.IsZero():
			ran = &execution
		}
	}
	return *cmp.Or(next, ran, &executions[0])
}

func latestExecutions(ctx context.Context, client *remote.Client, job remote.Job, limit int) ([]remote.Execution, error) {
	var page remote.Page[remote.Execution]
	err := client.Get(ctx, "/executions", url.Values{"job_id": {job.ID}, "limit": {strconv.Itoa(limit)}}, &page)
	return page.Items, err
}

// orNoSuchID rewords the failure to find a job, if the text had first been tried as an id of other things.
func orNoSuchID(err error, text, things string) error {
	if remote.IsID(text) && errors.Is(err, remote.ErrNoSuchJob) {
		return fmt.Errorf("%s: there is no such %s that this token may see", text, things)
	}
	return err
}
