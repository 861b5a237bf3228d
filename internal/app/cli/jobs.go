package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/app/remote"
	"github.com/belfry/belfry/internal/base/terminal"
	"github.com/belfry/belfry/internal/base/typed"
)

const longestSchedule = 60

type jobsCommand struct {
	Search []string    `arg:"" optional:"" name:"word" help:"List only the jobs that have each word in their name, group or handler."`
	Group  []string    `sep:"none" placeholder:"GROUP" help:"List only this group's jobs. Repeatable."`
	State  string      `placeholder:"STATE" help:"enabled, disabled, failing, missed, past_deadline, handler_missing, finished or deleted."`
	Client clientFlags `embed:""`
}

func (c *jobsCommand) Run(ctx context.Context) error {
	if slices.ContainsFunc(c.Group, func(group string) bool { return strings.TrimSpace(group) == "" }) {
		return errors.New("--group: is empty")
	}
	return c.Client.withClient(ctx, func(ctx context.Context, client *remote.Client) error {
		jobs, err := c.list(ctx, client)
		switch {
		case err != nil:
			return err
		case c.Client.JSON:
			return printJSON(jobs)
		case len(jobs) == 0:
			fmt.Fprintln(os.Stderr, "No job matches.")
			return nil
		}
		rows := [][]string{{"JOB", "STATE", "NEXT", "HANDLER", "SCHEDULE"}}
		for _, whole := range jobs {
			job := whole.Fields
			schedule := terminal.Shorten(terminal.Line(job.ScheduleDescription), longestSchedule)
			if job.Schedule.Kind == "cron" {
				schedule += " (" + job.Schedule.Zone + ")"
			}
			rows = append(rows, []string{job.String(), job.State, showTime(job.NextDueAt, time.Local), job.Handler, schedule})
		}
		return terminal.WriteTable(os.Stdout, rows)
	})
}

// list gives the jobs by group, and then by name.
func (c *jobsCommand) list(ctx context.Context, client *remote.Client) ([]remote.Whole[remote.Job], error) {
	groups := c.Group
	if len(groups) == 0 {
		groups = []string{""}
	}
	jobs := []remote.Whole[remote.Job]{}
	for _, group := range groups {
		filter := url.Values{"search": {strings.Join(c.Search, " ")}, "group": {group}, "state": {c.State}}
		found, err := remote.List[remote.Whole[remote.Job]](ctx, client, "/jobs", filter)
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, found...)
	}
	slices.SortStableFunc(jobs, func(a, b remote.Whole[remote.Job]) int {
		return strings.Compare(typed.Fold(a.Fields.Group), typed.Fold(b.Fields.Group))
	})
	return jobs, nil
}
