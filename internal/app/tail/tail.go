// Package tail prints an execution's log through the API, with those of its parts and of the steps of its
// workflow. Each log has a cursor that moves only when its lines are printed, so a call can fail and be
// made again, on any node, and no line is lost or repeated.
package tail

import (
	"context"
	"net/http"
	"time"

	"github.com/belfry/belfry/internal/app/remote"
)

const (
	shortestPause = 250 * time.Millisecond
	longestPause  = 5 * time.Second
)

// Outcome is where an execution stands, or the whole run if it began a workflow's.
type Outcome struct {
	Status    string                         `json:"status"`
	Execution remote.Whole[remote.Execution] `json:"execution"`
	Run       *remote.Whole[remote.Run]      `json:"run,omitempty"`
}

// Tail prints the logs of one execution.
type Tail struct {
	client  *remote.Client
	printer Printer
	id      string
	logs    map[string]*log // By the id of the execution or part.
}

func New(client *remote.Client, printer Printer, executionID string) *Tail {
	return &Tail{client: client, printer: printer, id: executionID, logs: map[string]*log{}}
}

// Print prints the lines that there are now.
func (t *Tail) Print(ctx context.Context) (Outcome, error) {
	outcome, _, err := t.catchUp(ctx)
	return outcome, err
}

// Follow prints lines as they come, until there is an outcome.
func (t *Tail) Follow(ctx context.Context) (Outcome, error) {
	for {
		began := time.Now()
		outcome, over, err := t.catchUp(ctx)
		if over || err != nil {
			return outcome, err
		}
		// A large fan-out takes many calls, so it is asked about less often.
		if err := remote.Sleep(ctx, min(max(time.Since(began), shortestPause), longestPause)); err != nil {
			return outcome, err
		}
	}
}

// catchUp reads each status before its log. What had ended by then has no more lines to come.
func (t *Tail) catchUp(ctx context.Context) (outcome Outcome, over bool, err error) {
	if err := t.client.Get(ctx, "/executions/"+t.id, nil, &outcome.Execution); err != nil {
		return outcome, false, err
	}
	execution := outcome.Execution.Fields
	if execution.RootID == execution.ID {
		err := t.client.Get(ctx, "/executions/"+t.id+"/run", nil, &outcome.Run)
		if err == nil {
			return t.catchUpWithRun(ctx, outcome)
		}
		if !remote.Refused(err, http.StatusNotFound) || execution.Status == remote.Success { // Its steps may have failed.
			return outcome, false, err
		}
	}
	outcome.Status = execution.Status
	over, err = t.printExecution(ctx, t.logOf(Source{ExecutionID: execution.ID, Job: execution.JobGroup + "/" + execution.JobName}), execution)
	return outcome, over, err
}

func (t *Tail) catchUpWithRun(ctx context.Context, outcome Outcome) (Outcome, bool, error) {
	outcome.Status = outcome.Run.Fields.Status
	over := remote.Ended(outcome.Status)
	for _, step := range outcome.Run.Fields.Steps {
		if step.ExecutionID == "" || step.Status == "WAITING" {
			continue
		}
		l := t.logOf(Source{ExecutionID: step.ExecutionID, Job: step.JobGroup + "/" + step.JobName, isStep: true})
		whole, err := t.printMember(ctx, l, step.Status, step.Reason)
		if err != nil {
			return outcome, false, err
		}
		over = over && whole
	}
	if over { // The root may have ended since it was read.
		return outcome, true, t.client.Get(ctx, "/executions/"+t.id, nil, &outcome.Execution)
	}
	return outcome, false, nil
}

// printMember prints a step or a part, and says how it ended. It reports whether all of it has been printed.
func (t *Tail) printMember(ctx context.Context, l *log, status, reason string) (bool, error) {
	if l.whole && remote.Ended(status) { // Otherwise it has been resumed.
		return true, nil
	}
	var execution remote.Execution
	err := t.client.Get(ctx, "/executions/"+l.ExecutionID, nil, &execution)
	switch {
	case remote.Refused(err, http.StatusNotFound): // It was deleted from history.
		execution, l.whole = remote.Execution{Status: status, Reason: reason}, remote.Ended(status)
	case err != nil:
		return false, err
	default:
		if l.whole, err = t.printExecution(ctx, l, execution); err != nil {
			return false, err
		}
	}
	if l.whole && (l.Part == nil || execution.Status != remote.Success) {
		t.printer.note(l.Source, execution.Standing())
	}
	return l.whole, nil
}

func (t *Tail) printExecution(ctx context.Context, l *log, execution remote.Execution) (whole bool, err error) {
	if err := t.printLines(ctx, l, execution.Attempts); err != nil {
		return false, err
	}
	t.noteWait(l, execution)
	partsAreWhole, err := t.printParts(ctx, l.Source, execution)
	return err == nil && partsAreWhole && remote.Ended(execution.Status) && !t.awaitsLateLines(l, execution.Attempts), err
}
