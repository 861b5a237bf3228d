package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/transfer"
)

type exportCommand struct {
	Jobs   []string    `arg:"" optional:"" name:"id" help:"The jobs to export (default: every dynamic job)."`
	Format string      `default:"yaml" help:"The only format of an export is yaml."`
	Server serverFlags `embed:"" group:"Server:"`
	Stores storeFlags  `embed:"" group:"Stores:"`
}

func (c *exportCommand) Run(ctx context.Context, line *kong.Context, p *program, log *slog.Logger) error {
	if !strings.EqualFold(c.Format, transfer.YAML) {
		return errors.New("--format: an export is always yaml")
	}
	client, err := clientUnlessStores(line, c.Server, c.Stores)
	if err != nil {
		return err
	}
	if client != nil {
		return c.throughServer(ctx, client)
	}
	return withScheduler(ctx, c.Stores.existing(), handlerFlags{}, p, log, func(ctx context.Context, s *scheduler.Scheduler) error {
		return transfer.Export(ctx, s, c.Jobs, os.Stdout)
	})
}

type importCommand struct {
	File        *os.File          `arg:"" optional:"" help:"The file, or - for standard input."`
	Source      string            `placeholder:"DSN" help:"Read the database of xxl-job or RuoYi in place of a file: user:password@tcp(host:3306)/database."`
	Format      string            `default:"yaml" help:"yaml, crontab, cron.d, xxl-job or ruoyi."`
	Encoding    string            `default:"utf-8" help:"utf-8, gb18030 or utf-16."`
	Zone        string            `placeholder:"ZONE" help:"Time zone of the cron schedules that name none. Every format but yaml needs it."`
	Group       string            `placeholder:"GROUP" env:"-" help:"Group for the jobs that another scheduler puts in no group of their own."`
	DryRun      bool              `help:"Print the plan, and change nothing."`
	JSON        bool              `name:"json" help:"Print the plan as JSON."`
	Enable      bool              `help:"Enable new jobs, unless the file marks them as stopped."`
	Map         map[string]string `placeholder:"OLD=NEW" help:"Use a registered handler in place of one that the file names. Repeatable."`
	SkipBlocked bool              `help:"Leave blocked entries out, and import the rest."`

	Server   serverFlags  `embed:"" group:"Server:"`
	Handlers handlerFlags `embed:"" group:"Handlers:"`
	Stores   storeFlags   `embed:"" group:"Stores:"`
}

func (c *importCommand) Run(ctx context.Context, line *kong.Context, p *program, log *slog.Logger) error {
	if (c.File == nil) == (c.Source == "") {
		return errors.New("give either a file to import, or the database to read with --source")
	}
	client, err := clientUnlessStores(line, c.Server, c.Stores)
	if err != nil {
		return err
	}
	if client != nil {
		return c.throughServer(ctx, client)
	}
	return withScheduler(ctx, c.Stores.config(), c.Handlers, p, log, func(ctx context.Context, s *scheduler.Scheduler) error {
		plan, err := c.plan(ctx, s)
		if refusal, ok := errors.AsType[*problem.Error](err); ok {
			for i := range refusal.Fields {
				refusal.Fields[i].Name = "--" + refusal.Fields[i].Name
			}
		}
		if err != nil {
			return err
		}
		if !c.JSON {
			if err := plan.WriteText(os.Stdout); err != nil {
				return err
			}
		}
		if !c.DryRun {
			var outcome transfer.Outcome
			if outcome, err = plan.Apply(ctx, transfer.Choices{SkipBlocked: c.SkipBlocked}); err == nil && !c.JSON {
				fmt.Printf("Imported: %s.\n", outcome.Phrase())
			}
		}
		if c.JSON {
			err = errors.Join(err, plan.WriteJSON(os.Stdout, !c.DryRun && err == nil))
		}
		return err
	})
}

func (c *importCommand) plan(ctx context.Context, s *scheduler.Scheduler) (*transfer.Plan, error) {
	options := transfer.Options{
		Format: c.Format, Encoding: c.Encoding, Zone: c.Zone, Group: c.Group, Enable: c.Enable, Mapping: c.Map, Progress: printProgress(),
	}
	if c.File == nil {
		return transfer.NewPlanFromDatabase(ctx, s, c.Source, options)
	}
	defer c.File.Close()
	return transfer.NewPlan(ctx, s, c.File, options)
}

// printProgress gives a line a second at most, and one at the end of a stage of some size.
func printProgress() func(transfer.Stage, int, int) {
	last := time.Now()
	return func(stage transfer.Stage, done, total int) {
		if time.Since(last) >= time.Second || done == total && total >= 1000 {
			fmt.Fprintf(os.Stderr, "%s: %d of %d\n", stage, done, total)
			last = time.Now()
		}
	}
}
