package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/term"

	"github.com/belfry/belfry/internal/app/remote"
	"github.com/belfry/belfry/internal/app/tail"
)

func (f clientFlags) printer() tail.Printer {
	colours := term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("NO_COLOR") == ""
	return tail.Printer{Lines: os.Stdout, Notes: os.Stderr, JSON: f.JSON, Colours: colours}
}

// follow prints an execution's log to its end, and fails unless that is a success.
func (f clientFlags) follow(ctx context.Context, client *remote.Client, id string) error {
	printer := f.printer()
	outcome, err := tail.New(client, printer, id).Follow(ctx)
	if errors.Is(err, errInterrupted) {
		return fmt.Errorf(`%w, but the execution goes on: "belfry logs %s --follow" follows it, and "belfry cancel %[2]s" stops it`, err, id)
	} else if err != nil {
		return fmt.Errorf("the outcome of execution %s is not known: %w", id, err)
	}
	if err := printer.Outcome(outcome); err != nil {
		return err
	}
	if outcome.Status != remote.Success {
		return exitFor(outcome.Status, outcomeWords(outcome))
	}
	fmt.Fprintln(os.Stderr, "belfry:", outcomeWords(outcome))
	return nil
}

func outcomeWords(outcome tail.Outcome) string {
	execution := outcome.Execution.Fields
	if outcome.Run == nil {
		return execution.Job() + " " + execution.Standing()
	}
	run := remote.Execution{Status: outcome.Status}
	if execution.Status == outcome.Status {
		run = execution
	}
	return "the workflow of " + execution.Job() + " " + run.Standing()
}
