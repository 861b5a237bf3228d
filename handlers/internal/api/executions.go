package api

import (
	"context"
	"net/http"
	"strings"

	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/params"
)

// Execution is one due time, manual run or task, or a SKIPPED or MISSED range of due times.
type Execution struct {
	ID              string        `json:"id"`
	JobID           string        `json:"job_id,omitempty" doc:"Left out for a task."`
	RootID          string        `json:"root_id" doc:"The execution that began its workflow run, which may be this one. Empty outside a workflow."`
	JobName         string        `json:"job_name" doc:"For a task, its handler."`
	JobGroup        string        `json:"job_group"`
	Handler         string        `json:"handler"`
	Params          params.Values `json:"params" doc:"As run, without secrets."`
	Trigger         string        `json:"trigger" enum:"schedule,manual,catch_up,after,backfill,task"`
	Actor           string        `json:"actor" doc:"Who asked for a manual run, a backfill or a task."`
	Status          string        `json:"status" enum:"QUEUED,RUNNING,RETRYING,SUCCESS,FAILED,CANCELLED,SKIPPED,MISSED"`
	Reason          string        `json:"reason" doc:"Why it was skipped or missed, or replaced. If its handler had nothing to do, the text that it gave."`
	BlockerID       string        `json:"blocker_id" doc:"The execution that a skipped one would have overlapped. With the reason upstream, that of the step that caused it."`
	BlockerName     string        `json:"blocker_name,omitempty" doc:"With the reason upstream, the name of the step that caused it. Left out of lists."`
	Count           int64         `json:"count" doc:"How many due times it stands for."`
	Result          string        `json:"result" doc:"A list has only its first 4 KiB."`
	ResultCut       bool          `json:"result_cut,omitempty" doc:"The result goes on. Get the execution for all of it."`
	Error           string        `json:"error" doc:"The first line of the latest attempt's error."`
	Node            string        `json:"node"`
	ProgressDone    int64         `json:"progress_done"`
	ProgressTotal   int64         `json:"progress_total"`
	Unresponsive    bool          `json:"unresponsive" doc:"The handler was told to stop, and has not."`
	WaitingFor      *Wait         `json:"waiting_for,omitempty" doc:"Of one that is queued or retrying. Left out of lists."`
	Usage           Usage         `json:"usage,omitzero" required:"false" doc:"Of an agent's run. Left out of lists."`
	ScheduledAt     Time          `json:"scheduled_at"`
	LastScheduledAt Time          `json:"last_scheduled_at"`
	StartedAt       Time          `json:"started_at"`
	FinishedAt      Time          `json:"finished_at"`
	Attempts        []Attempt     `json:"attempts,omitzero" required:"false" doc:"Left out of lists."`
	FanOut
	TaskSettings
}

// Attempt is one call of the handler.
type Attempt struct {
	Number        int    `json:"number"`
	Status        string `json:"status" enum:"RUNNING,SUCCESS,RETRY,FAILED,CANCELLED,SKIPPED,LOST"`
	Node          string `json:"node"`
	DurationMS    int64  `json:"duration_ms"`
	Error         string `json:"error"`
	ExitCode      *int   `json:"exit_code,omitempty" doc:"Of a command that ended. For one that a signal killed, 128 and the signal's number."`
	LogIncomplete bool   `json:"log_incomplete,omitempty" doc:"The attempt ended before all of its log was stored. The rest follows if it can."`
	StartedAt     Time   `json:"started_at"`
	FinishedAt    Time   `json:"finished_at"`
}

func presentExecution(e scheduler.Execution) Execution {
	return Execution{
		ID: e.ID.String(), JobID: idText(e.JobID), RootID: idText(e.RootID), JobName: e.JobName, JobGroup: e.JobGroup,
		Handler: e.Handler, Params: e.Params, Trigger: string(e.Trigger), Actor: e.Actor,
		Status: string(e.Status), Reason: e.ReasonText(), BlockerID: idText(e.BlockerID), Count: e.Count,
		Result: e.Result, Error: e.Error, Node: e.Node,
		ProgressDone: e.ProgressDone, ProgressTotal: e.ProgressTotal, Unresponsive: e.Unresponsive, WaitingFor: presentWait(e.Wait),
		ScheduledAt: Time{e.ScheduledAt}, LastScheduledAt: Time{e.LastScheduledAt},
		StartedAt: Time{e.StartedAt}, FinishedAt: Time{e.FinishedAt}, TaskSettings: presentTaskSettings(e.Task),
	}
}

const listedResultBytes = 4 << 10

func presentListedExecution(e scheduler.Execution) Execution {
	listed := presentExecution(e)
	listed.ResultCut = len(e.Result) > listedResultBytes
	if listed.ResultCut {
		// The cut may split a character. Only a copy lets go of the rest.
		listed.Result = strings.Clone(strings.ToValidUTF8(e.Result[:listedResultBytes], ""))
	}
	return listed
}

func presentAttempt(a scheduler.Attempt) Attempt {
	return Attempt{
		Number: a.Number, Status: string(a.Status), Node: a.Node, DurationMS: a.Duration().Milliseconds(), Error: a.Error,
		StartedAt: Time{a.StartedAt}, FinishedAt: Time{a.FinishedAt}, ExitCode: a.ExitCode,
	}
}

// serveExecution adds a call that answers with one execution and its attempts.
func serveExecution[In identified](s *server, op operation, call func(context.Context, scheduler.ID, In) (scheduler.Execution, error)) {
	serve(s, op, withID(func(ctx context.Context, id scheduler.ID, in In) (Execution, error) {
		found, err := call(ctx, id, in)
		if err != nil {
			return Execution{}, err
		}
		execution := presentExecution(found)
		if execution.FanOut, err = s.presentFanOut(ctx, found); err != nil {
			return Execution{}, err
		}
		usage, err := s.Agents.Usage(ctx, found)
		execution.Attempts, execution.Usage = each(found.Attempts, presentAttempt), presentUsage(usage)
		if found.Cause != nil {
			execution.BlockerName = found.Cause.JobName
		}
		for i := 0; i < len(execution.Attempts) && err == nil; i++ {
			execution.Attempts[i].LogIncomplete, err = s.Scheduler.LogIncomplete(ctx, found.ID, execution.Attempts[i].Number)
		}
		return execution, err
	}))
}

func (s *server) executionOperations() {
	serveExecution(s, operation{"getExecution", "GET /executions/{id}", "Get an execution with its attempts", rbac.LogList, http.StatusOK}, idOnly(s.Scheduler.Execution))
	serve(s, operation{"listLogs", "GET /executions/{id}/logs", "Read an execution's log, attempt after attempt", rbac.LogList, http.StatusOK}, withID(s.listLogs))
	serveDelete(s, operation{"deleteExecution", "DELETE /executions/{id}", "Delete a finished execution", rbac.LogRemove, http.StatusNoContent}, s.Scheduler.DeleteExecution)
}

// LogLine is one line of an attempt's log.
type LogLine struct {
	Attempt int    `json:"attempt"`
	Number  int64  `json:"number" doc:"From 1 in each attempt."`
	At      Time   `json:"at"`
	Level   string `json:"level" example:"INFO"`
	Text    string `json:"text" doc:"It may have a terminal's colour codes."`
}

// LogPage is one page of a log, which may still be growing.
type LogPage struct {
	List[LogLine]
	TailCursor string `json:"tail_cursor" doc:"Never empty. As cursor, it gives the lines that came since."`
}

func (s *server) listLogs(ctx context.Context, id scheduler.ID, in pageOfOne) (LogPage, error) {
	lines, err := s.Scheduler.WholeLog(ctx, id, in.Limit, in.Cursor)
	return LogPage{List: listOf(lines.Of, presentLogLine), TailCursor: lines.Tail}, err
}

func presentLogLine(l scheduler.LogLine) LogLine {
	return LogLine{Attempt: l.Attempt, Number: l.Number, At: Time{l.At}, Level: l.Level.String(), Text: l.Text}
}
