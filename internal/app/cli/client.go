package cli

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"os/signal"
	"syscall"

	"github.com/belfry/belfry/internal/app/remote"
)

// clientCommands need a URL and a token, and no stores.
type clientCommands struct {
	Jobs     jobsCommand     `cmd:"" help:"List jobs."`
	RunJob   runCommand      `cmd:"" name:"run" help:"Run a job now. With --follow, print its log and exit with its outcome."`
	Logs     logsCommand     `cmd:"" help:"Print the log of an execution, or of a job's latest."`
	Cancel   cancelCommand   `cmd:"" help:"Cancel an execution, a backfill, or what a job is running."`
	Enable   enableCommand   `cmd:"" help:"Enable a job."`
	Disable  disableCommand  `cmd:"" help:"Disable a job."`
	Backfill backfillCommand `cmd:"" help:"Run a job for the due times of a past period."`
	Why      whyCommand      `cmd:"" help:"Say why a job did or did not run."`

	Completion completionCommand `cmd:"" help:"Print the script that completes commands, flags and job names in a shell."`
	Complete   completeCommand   `cmd:"" name:"__complete" hidden:""`
}

type clientFlags struct {
	JSON   bool        `name:"json" help:"Print JSON, for a script."`
	Remote serverFlags `embed:"" group:"Server:"`
}

// jobArgument is what completion offers the names of jobs for.
type jobArgument struct {
	Job string `arg:"" completes:"job" help:"GROUP/NAME, a name that only one job has, or the job's id."`
}

var errInterrupted = errors.New("interrupted")

// withClient runs a command that calls the API, until it is done or interrupted.
func (f clientFlags) withClient(ctx context.Context, work func(context.Context, *remote.Client) error) error {
	client, err := f.Remote.client()
	if err != nil {
		return err
	}
	signalled, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	defer context.AfterFunc(signalled, func() {
		stop() // A second signal ends even a command whose output is blocked.
		interrupt(errInterrupted)
	})()
	err = work(ctx, client)
	if errors.Is(err, errInterrupted) {
		return exitError{exitInterrupted, err}
	}
	return err
}

// withJob is withClient for a command about one job.
func (f clientFlags) withJob(ctx context.Context, name string, work func(context.Context, *remote.Client, remote.Job) error) error {
	return f.withClient(ctx, func(ctx context.Context, client *remote.Client) error {
		job, err := client.FindJob(ctx, name)
		if err != nil {
			return err
		}
		return work(ctx, client, job)
	})
}

// newIdempotencyKey makes a request that starts work safe to send again.
func newIdempotencyKey() url.Values { return url.Values{"idempotency_key": {rand.Text()}} }

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
