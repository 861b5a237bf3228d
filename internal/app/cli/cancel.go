package cli

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/belfry/belfry/internal/app/remote"
)

type cancelCommand struct {
	Target string      `arg:"" name:"job-or-id" completes:"job" help:"The id of an execution or a backfill, or a job as GROUP/NAME."`
	All    bool        `env:"-" help:"Cancel all of a job's unfinished executions, if it has several."`
	Client clientFlags `embed:""`
}

type cancelled = remote.Whole[remote.Execution]

func (c *cancelCommand) Run(ctx context.Context) error {
	return c.Client.withClient(ctx, func(ctx context.Context, client *remote.Client) error {
		if remote.IsID(c.Target) {
			for _, kind := range []string{"execution", "backfill"} {
				if answer, err := c.cancel(ctx, client, kind, c.Target); !remote.Refused(err, http.StatusNotFound) {
					return c.report([]cancelled{answer}, err)
				}
			}
		}
		job, err := client.FindJob(ctx, c.Target)
		if err != nil {
			return orNoSuchID(err, c.Target, "execution, backfill or job")
		}
		return c.report(c.cancelRunsOf(ctx, client, job))
	})
}

func (c *cancelCommand) report(answers []cancelled, err error) error {
	if err != nil || !c.Client.JSON {
		return err
	}
	return printJSON(answers)
}

func (c *cancelCommand) cancel(ctx context.Context, client *remote.Client, kind, id string) (answer cancelled, err error) {
	err = client.Call(ctx, remote.Request{Method: http.MethodPost, Path: "/" + kind + "s/" + id + "/cancel", Repeatable: true}, &answer)
	if err == nil && !c.Client.JSON {
		fmt.Printf("Asked %s %s to stop.\n", kind, id)
	}
	return answer, err
}

func (c *cancelCommand) cancelRunsOf(ctx context.Context, client *remote.Client, job remote.Job) ([]cancelled, error) {
	ids, err := unfinishedOf(ctx, client, job)
	switch {
	case err != nil:
		return nil, err
	case len(ids) == 0:
		return nil, fmt.Errorf("%s has no unfinished execution", job)
	case len(ids) > 1 && !c.All:
		return nil, fmt.Errorf("%s has %d unfinished executions: give the id of one, such as %s, or --all", job, len(ids), ids[len(ids)-1])
	}
	answers := []cancelled{}
	for _, id := range ids {
		answer, err := c.cancel(ctx, client, "execution", id)
		if remote.Refused(err, http.StatusConflict) && len(ids) > 1 { // It has ended meanwhile.
			continue
		} else if err != nil {
			return nil, err
		}
		answers = append(answers, answer)
	}
	return answers, nil
}

// recentRuns is how many of a root's finished executions are asked whether their workflow's run goes on.
const recentRuns = 20

// unfinishedOf puts those that wait first, or else each would start as the one before it was cancelled.
func unfinishedOf(ctx context.Context, client *remote.Client, job remote.Job) (ids []string, err error) {
	for _, status := range []string{remote.Queued, remote.Retrying, remote.Running} {
		found, err := remote.List[remote.Execution](ctx, client, "/executions", url.Values{"job_id": {job.ID}, "status": {status}})
		if err != nil {
			return nil, err
		}
		for _, execution := range found {
			if !slices.Contains(ids, execution.ID) {
				ids = append(ids, execution.ID)
			}
		}
	}
	latest, err := latestExecutions(ctx, client, job, recentRuns)
	for _, execution := range latest {
		if slices.Contains(ids, execution.ID) {
			continue
		}
		run := remote.Run{Status: execution.Status}
		if execution.RootID == execution.ID {
			if err := client.Get(ctx, "/executions/"+execution.ID+"/run", nil, &run); err != nil && !remote.Refused(err, http.StatusNotFound) {
				return nil, err
			}
		}
		if !remote.Ended(run.Status) {
			ids = append(ids, execution.ID)
		}
	}
	return ids, err
}
