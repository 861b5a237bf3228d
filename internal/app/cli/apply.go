package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"

	"github.com/alecthomas/kong"

	"github.com/belfry/belfry/internal/app/remote"
	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/transfer"
)

type applyCommand struct {
	Paths       []string `arg:"" name:"file" help:"YAML files, folders of them, or - for standard input."`
	Group       []string `required:"" placeholder:"GROUP" sep:"none" env:"-" help:"A group that the files speak for. Repeatable."`
	Prune       bool     `env:"-" help:"Delete the jobs of these groups that the files lack."`
	Check       bool     `env:"-" help:"Print the plan and change nothing. Exit 0 if all is as the files say, 2 if not, and 1 on an error or a blocked entry."`
	Fingerprint *string  `env:"-" placeholder:"TEXT" help:"Apply only the plan that --check printed with this fingerprint."`
	JSON        bool     `name:"json" help:"Print the plan as JSON."`

	Server   serverFlags  `embed:"" group:"Server:"`
	Handlers handlerFlags `embed:"" group:"Handlers:"`
	Stores   storeFlags   `embed:"" group:"Stores:"`
}

// syncFunc is transfer.Sync, here or on a node.
type syncFunc func(transfer.SyncRequest) (transfer.SyncReport, error)

func (c *applyCommand) Run(ctx context.Context, line *kong.Context, p *program, log *slog.Logger) error {
	files, err := readJobFiles(c.Paths, c.Prune)
	if err != nil {
		return err
	}
	client, err := clientUnlessStores(line, c.Server, c.Stores)
	if err != nil {
		return err
	}
	if client != nil {
		return c.apply(files, func(request transfer.SyncRequest) (report transfer.SyncReport, err error) {
			err = client.Call(ctx, remote.Request{Method: http.MethodPost, Path: "/apply", Body: request, Repeatable: true, Slow: true}, &report)
			return report, err
		})
	}
	config := c.Stores.config()
	// A pipeline that lacks its --server must not succeed by applying to a new, empty folder.
	config.Existing = c.Stores.DataDir == ""
	return withScheduler(ctx, config, c.Handlers, p, log, func(ctx context.Context, s *scheduler.Scheduler) error {
		return c.apply(files, func(request transfer.SyncRequest) (transfer.SyncReport, error) { return transfer.Sync(ctx, s, request) })
	})
}

// apply prints the plan before anything is changed, and then has just that plan carried out.
func (c *applyCommand) apply(files []transfer.File, sync syncFunc) error {
	request := transfer.SyncRequest{Files: files, Groups: c.Group, Prune: c.Prune, DryRun: true}
	report, err := sync(request)
	if err != nil {
		return err
	}
	if !c.JSON {
		if err := report.WriteText(os.Stdout); err != nil {
			return err
		}
	}
	if err = c.reasonToStop(report); err == nil && !c.Check {
		report, err = c.carryOut(report, request, sync)
	}
	if c.JSON {
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(report); err != nil {
			return err
		}
	}
	return err
}

// carryOut gives the report of what was done, or the plan again if that was refused.
func (c *applyCommand) carryOut(plan transfer.SyncReport, request transfer.SyncRequest, sync syncFunc) (transfer.SyncReport, error) {
	request.DryRun, request.Fingerprint = false, plan.Fingerprint
	done, err := sync(request)
	switch {
	case err != nil:
		return plan, err
	case c.JSON:
	case done.HasChanges():
		fmt.Printf("\nApplied: "+transfer.SyncOutcome+".\n", done.Counts.Create, done.Counts.Update, done.Counts.Delete)
	case plan.HasChanges(): // An answer was lost, or someone else came first.
		fmt.Println("\nNothing is left to change.")
		err = done.WriteText(os.Stdout)
	}
	return done, err
}

func (c *applyCommand) reasonToStop(report transfer.SyncReport) error {
	switch blocked := report.Counts.Blocked; {
	case blocked > 0:
		return fmt.Errorf("%s; %s", phrase.Count(blocked,
			"nothing was changed: %d entry is blocked", "nothing was changed: %d entries are blocked", blocked), report.FirstFault())
	case c.Check && report.Differs:
		return exitError{exitDiffers, errors.New("not all is as the files say")}
	// An empty one, as from a variable that is not set or a check that found no change, allows no change.
	case c.Fingerprint != nil && *c.Fingerprint != report.Fingerprint && report.HasChanges():
		return errors.New("nothing was changed: this is not the plan that --fingerprint stands for")
	}
	return nil
}
