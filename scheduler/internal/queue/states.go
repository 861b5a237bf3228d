package queue

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/terminal"
	"github.com/belfry/belfry/scheduler/internal/runlog"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
)

// This file is the life of an execution. Each function moves it to its next state, and none does I/O.

const (
	// ErrorLimit bounds the stored text of an attempt's error, in bytes.
	ErrorLimit   = 60 << 10
	summaryLimit = 300
	// LossLimit is how many nodes may be lost while running an execution before it fails.
	LossLimit    = 3
	longestRetry = 24 * time.Hour
)

// Assign gives an execution to a node.
func Assign(w *store.Work, nodeID, nodeName string) { w.Owner, w.Execution.Node = nodeID, nodeName }

// begin starts the next attempt on the node that has the execution. Only Gate.Begin calls it.
func begin(w *store.Work, now int64) {
	x := &w.Execution
	if x.Attempt > 0 {
		w.Waited += max(now-w.NotBefore, 0)
	}
	x.Status, x.Attempt, x.Unresponsive, x.Result = store.Running, x.Attempt+1, false, ""
	SetStart(w, now)
}

// TakeBackAttempt undoes begin, for an attempt whose handler was never called.
func TakeBackAttempt(w *store.Work) {
	SetStart(w, 0)
	w.Execution.Status = store.Queued
	w.Execution.Attempt--
}

// SetStart corrects the attempt's start to the moment at which the handler is really called.
func SetStart(w *store.Work, now int64) {
	w.Execution.AttemptStartedAt = now
	if w.Execution.Attempt == 1 {
		w.Execution.StartedAt, w.StartedAt = now, now
	}
	if w.StartedAt == 0 { // It has been resumed, and the time for which it lay finished is no part of its duration.
		w.Execution.StartedAt, w.StartedAt = now, now
	}
}

// Ending is how a call of the handler came out.
type Ending struct {
	CalledAt  int64 // It is 0 if it never came to a call.
	Err       error
	ErrText   string // The error as it may be stored.
	Permanent bool
	Skipped   bool  // The handler had nothing to do, and ErrText is its reason.
	Cause     error // Why the handler's context ended before the handler returned, if it did.
	// Split is set if the execution fans out, and leaves calling the handler to these parts.
	Split *store.Split
}

// Conclude ends the running attempt. A handler that was told to stop has not succeeded, whatever it
// returns: one that gives up quietly looks just like one that finished.
func Conclude(w *store.Work, rules store.Rules, end Ending, now int64) {
	switch {
	case errors.Is(end.Cause, job.ErrLeaseLost) && end.CalledAt == 0:
		TakeBackAttempt(w)
		LetGo(w)
	case errors.Is(end.Cause, job.ErrLeaseLost):
		Lose(w, rules, now)
	case errors.Is(end.Cause, job.ErrCancelled):
		endAttempt(w, store.Cancelled, "cancelled", now)
		finish(w, store.Cancelled, now)
	case errors.Is(end.Cause, job.ErrShutdown) && rules.NoTakeover:
		endAttempt(w, store.Failed, "interrupted: the "+holderOf(w)+" shut down, and takeover is off for this job", now)
		finish(w, store.Failed, now)
	case errors.Is(end.Cause, job.ErrShutdown):
		endAttempt(w, store.Cancelled, "handed over: the "+holderOf(w)+" shut down", now)
		requeue(w, now)
	case end.Cause != nil:
		text := fmt.Sprint("timed out after ", time.Duration(rules.Timeout)*time.Millisecond)
		if end.Err != nil {
			text += "\n" + end.ErrText
		}
		fail(w, rules, text, now)
	case end.Split != nil:
		gather(w, end.Split)
	case end.Err == nil:
		endAttempt(w, store.Success, "", now)
		finish(w, store.Success, now)
	case end.Skipped:
		endAttempt(w, store.Skipped, end.ErrText, now)
		finish(w, store.Skipped, now)
		w.Execution.Reason = store.NothingToDo
	case end.Permanent:
		fail(w, store.Rules{}, end.ErrText, now)
	default:
		fail(w, rules, end.ErrText, now)
	}
}

// fail ends the execution, or puts it back in the queue until its retry is due. It keeps its job's lock there.
func fail(w *store.Work, rules store.Rules, text string, now int64) {
	if w.Retries >= rules.MaxRetries {
		endAttempt(w, store.Failed, text, now)
		finish(w, store.Failed, now)
		return
	}
	wait := rules.RetryInterval
	for i := 0; rules.Exponential && i < w.Retries && wait < longestRetry.Milliseconds(); i++ {
		wait = min(2*wait, longestRetry.Milliseconds())
	}
	endAttempt(w, store.Retry, text, now)
	w.Execution.Status, w.NotBefore = store.Retrying, now+wait
	moveToLane(w, store.Retries)
	w.Retries++
	LetGo(w)
}

// Lose frees an execution whose owner's lease has ended. Only a running attempt counts as a loss.
func Lose(w *store.Work, rules store.Rules, now int64) {
	if w.Execution.Status != store.Running {
		LetGo(w)
		return
	}
	if !rules.FanOut.IsZero() { // It had no parts yet, so nothing has run.
		TakeBackAttempt(w)
		LetGo(w)
		return
	}
	w.Losses++
	text := "lost: the " + holderOf(w) + " stopped renewing its lease"
	switch {
	case rules.NoTakeover:
		endAttempt(w, store.Lost, text+", and takeover is off for this job", now)
		finish(w, store.Failed, now)
	case w.Losses >= LossLimit:
		endAttempt(w, store.Lost, text+", and this is the third "+holderOf(w)+" lost while running it", now)
		finish(w, store.Failed, now)
	default:
		endAttempt(w, store.Lost, text, now)
		requeue(w, now)
	}
}

// cancelWaiting ends an execution that is between attempts.
func cancelWaiting(w *store.Work, now int64) {
	if w.EndedAttempt != nil && w.EndedAttempt.Status == store.Retry {
		w.EndedAttempt.Status = store.Failed
	}
	w.GaveUpRetry = w.Execution.Attempt > 0
	finish(w, store.Cancelled, now)
}

func requeue(w *store.Work, now int64) {
	w.Execution.Status = store.Queued
	moveToLane(w, store.FirstAttempts)
	if w.Pool == "" && !w.HasTasks() { // Tasks and executions with a pool keep their place in line, so that they do not wait their turn twice.
		w.NotBefore = now
	}
	LetGo(w)
}

// moveToLane leaves a task where it is, since tasks have one lane for all of their attempts.
func moveToLane(w *store.Work, lane store.Lane) {
	if !w.HasTasks() {
		w.Lane = lane
	}
}

// LetGo leaves an execution in the queue for any node.
func LetGo(w *store.Work) {
	w.Owner = ""
	w.Epoch++
}

func endAttempt(w *store.Work, status store.Status, text string, now int64) {
	x := &w.Execution
	w.EndedAttempt = &store.Attempt{
		ExecutionID: x.ID, Number: x.Attempt, Status: status, Node: x.Node,
		StartedAt: x.AttemptStartedAt, FinishedAt: max(now, x.AttemptStartedAt), Error: text,
	}
	firstLine, _, _ := strings.Cut(strings.TrimSpace(terminal.Plain(text)), "\n")
	x.Summary, x.Unresponsive = runlog.Cleaner{}.Clean(firstLine, summaryLimit), false
}

func finish(w *store.Work, status store.Status, now int64) {
	w.Execution.Status, w.Execution.FinishedAt = status, max(now, w.Execution.AttemptStartedAt)
}
