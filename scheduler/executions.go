package scheduler

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
)

// Execution is one due time or one manual run, or a SKIPPED or MISSED range of due times.
type Execution struct {
	ID     ID
	JobID  ID // It is 0 for a task.
	RootID ID // The execution that began its workflow's run, which may be this one, or 0.
	// These are as they were when it was stored, and outlive the job. Params hold no secret.
	JobName, JobGroup, Handler string
	Params                     params.Values
	OneOff                     []string // The params that were given for this run alone.
	Group                      string   // The one that its job is in now, which says who may see it.
	JobOwner                   string   // Whom to ask. Only Scheduler.Execution gives it, for one that has gone wrong.

	Trigger   job.Trigger
	Actor     string // Who asked for a manual run or a backfill.
	Status    Status
	Reason    Reason
	SkipText  string // What the handler gave to job.Skip, if the reason is ReasonNothingToDo.
	BlockerID ID     // The execution that a skipped one would have overlapped, or the step that it was skipped because of.
	Count     int64  // How many due times it stands for.

	// ListedAt is its place in history: the due time, or when a manual run was asked for.
	ListedAt, ScheduledAt, LastScheduledAt time.Time
	StartedAt, FinishedAt                  time.Time

	// These are of the latest attempt.
	Attempt                     int
	AttemptStartedAt            time.Time
	Node                        string
	Error                       string // Only the first line.
	Result                      string
	ProgressDone, ProgressTotal int64
	Unresponsive                bool // Its context has ended, and the handler has not returned.

	// Part is set if this is one part of a fan-out, whose ID is then the part's own.
	Part *Part

	// Only Scheduler.Execution fills these in.
	Task            *TaskDetails // It is nil unless the execution is a task.
	Attempts        []Attempt
	RetryAt         time.Time // When a retrying execution goes on.
	CancelRequested bool
	Parts           *PartCounts // It is nil unless the execution has fanned out.
	Freeze          *Freeze     // What a frozen due time was skipped for, while that is known. Scheduler.Explain gives this too.
	Wait            *Wait       // What it waits for, if it is queued or retrying. Scheduler.Explain gives this too.
	RunStatus       Status      // The status of its workflow's run. It is empty if there is no run, or the run has been deleted.
	Cause           *Cause
	RunLater        *Execution // The latest manual run for the last of the due times that were skipped or missed.
}

// Duration is from the first start to the finish, or 0 without both.
func (e Execution) Duration() time.Duration { return between(e.StartedAt, e.FinishedAt) }

// ReasonText is the reason as the API and files give it, in which a handler's own words take the place of ReasonNothingToDo.
func (e Execution) ReasonText() string { return cmp.Or(e.SkipText, string(e.Reason)) }

// Attempt is one call of the handler.
type Attempt struct {
	Number                int
	Status                Status
	Node                  string
	StartedAt, FinishedAt time.Time
	Error                 string
	ExitCode              *int // It is nil unless a command ran and ended.
}

// Duration is 0 while the attempt runs.
func (a Attempt) Duration() time.Duration { return between(a.StartedAt, a.FinishedAt) }

func between(start, finish time.Time) time.Duration {
	if start.IsZero() || finish.IsZero() {
		return 0
	}
	return finish.Sub(start)
}

func (r *reader) readExecution(row *store.Execution) (Execution, error) {
	values, err := r.values(row.Handler, cmp.Or(row.Params, "{}"), "")
	e := Execution{
		ID: row.ID, JobID: row.JobID, RootID: row.RootID, JobName: row.JobName, JobGroup: row.JobGroup, Handler: row.Handler,
		Group: r.groupOf(row), Params: r.of(row).params(row.Handler, values), OneOff: names(row.OneOff),
		Trigger: row.Trigger, Actor: row.Actor, Status: row.Status, Reason: row.Reason, BlockerID: row.BlockerID, Count: row.DueCount,
		ListedAt: instant(row.ListedAt), ScheduledAt: instant(row.ScheduledAt), LastScheduledAt: instant(row.LastScheduledAt),
		StartedAt: instant(row.StartedAt), FinishedAt: instant(row.FinishedAt), Attempt: row.Attempt, Node: row.Node,
		Error: r.errorOf(row, row.Summary), Result: r.output(row, row.Result),
		AttemptStartedAt: instant(row.AttemptStartedAt),
		ProgressDone:     row.ProgressDone, ProgressTotal: row.ProgressTotal, Unresponsive: row.Unresponsive, Part: r.part(row),
	}
	if row.IsTask() {
		e.JobID = 0
	}
	if row.Reason == ReasonNothingToDo {
		e.SkipText, e.Error = e.Error, ""
	}
	return e, err
}

func (r *reader) execution(row *store.Execution) (Execution, error) {
	executions, err := r.executions([]store.Execution{*row})
	if err != nil {
		return Execution{}, err
	}
	return executions[0], nil
}

func (r *reader) executions(rows []store.Execution) ([]Execution, error) {
	if err := r.learnGroups(rows); err != nil {
		return nil, err
	}
	executions := make([]Execution, len(rows))
	for i := range rows {
		var err error
		if executions[i], err = r.readExecution(&rows[i]); err != nil {
			return nil, err
		}
	}
	return executions, hideOtherSteps(r.session, executions)
}

// executionRow is for what is done to an execution as a whole.
func executionRow(session *store.Session, id ID) (*store.Execution, error) {
	row, err := executionOrPart(session, id)
	if err == nil && id.IsPart() {
		return nil, problem.New(problem.Conflict, "that is a part: do this to its execution, %s", row.Part.Of.String())
	}
	return row, err
}

func executionOrPart(session *store.Session, id ID) (*store.Execution, error) {
	rows, err := session.Executions(id)
	if err != nil {
		return nil, err
	}
	missing := problem.New(problem.NotFound, "there is no execution %s: it may have expired or been deleted", id.String())
	if len(rows) == 0 {
		return nil, missing
	}
	if session.Authority().Reach.All() {
		return &rows[0], nil
	}
	group, err := groupOf(session, &rows[0])
	if err == nil {
		err = requireReach(session, group, missing)
	}
	if err != nil {
		return nil, err
	}
	return &rows[0], nil
}

// Execution returns an execution, or a part of one, with its attempts.
func (s *Scheduler) Execution(ctx context.Context, id ID) (Execution, error) {
	if err := s.admitIfArrived(ctx, id); err != nil {
		return Execution{}, err
	}
	session := s.store.Session(ctx)
	row, err := executionOrPart(session, id)
	if err != nil {
		return Execution{}, err
	}
	reader := s.readerFor(ctx)
	e, err := reader.execution(row)
	if err != nil {
		return e, err
	}
	details, err := taskDetails(session, *row)
	if err != nil {
		return e, err
	}
	e.Task = details[id]
	if err := addOwner(session, &e); err != nil {
		return e, err
	}
	if err := describeRun(session, &e); err != nil {
		return e, err
	}
	attempts, err := session.Attempts(id)
	if err != nil {
		return e, err
	}
	e.Attempts = reader.attempts(row, attempts)
	if e.Parts, err = partCounts(session, row); err != nil {
		return e, err
	}
	if row.Status.Finished() {
		if e.Freeze, err = freezeBehind(session, row, row.LastScheduledAt); err != nil {
			return e, err
		}
		e.RunLater, err = reader.runLater(session, row, row.LastScheduledAt)
		return e, err
	}
	queued, err := session.QueueRowOf(row)
	if queued != nil {
		e.CancelRequested = queued.Cancelled
		if row.Status == Retrying {
			e.RetryAt = instant(queued.NotBefore)
		}
	}
	if err == nil {
		e.Wait, err = s.waitOf(session, row, queued)
	}
	return e, err
}

// attempts adds to the stored attempts the one that only the execution's row has.
func (r *reader) attempts(row *store.Execution, stored []store.Attempt) (attempts []Attempt) {
	// An execution whose parts call the handler is on no node.
	inRowAlone := row.Node != "" && (row.Status == Running || row.Status == Success)
	for _, a := range stored {
		if a.Status == Skipped {
			a.Error = "" // It holds the handler's reason, which is no error.
		}
		// The execution may have moved on since its row was read; the answer keeps to that row.
		if a.Number < row.Attempt || a.Number == row.Attempt && !inRowAlone {
			attempts = append(attempts, Attempt{
				Number: a.Number, Status: a.Status, Node: a.Node, StartedAt: instant(a.StartedAt), FinishedAt: instant(a.FinishedAt),
				Error: r.errorOf(row, a.Error), ExitCode: a.ExitCode,
			})
		}
	}
	if inRowAlone {
		attempts = append(attempts, Attempt{
			Number: row.Attempt, Status: row.Status, Node: row.Node, StartedAt: instant(row.AttemptStartedAt), FinishedAt: instant(row.FinishedAt),
			ExitCode: r.exitCodeOfSuccess(row),
		})
	}
	return attempts
}

// exitCodeOfSuccess is 0 for a command. A success has no row in attempts that could say so.
func (r *reader) exitCodeOfSuccess(row *store.Execution) *int {
	if row.Status != Success || !strings.HasPrefix(row.Handler, "command.") {
		return nil
	}
	if handler, local := handlerSet(r.handlers).find(row.Handler); local && handler.Command.Line == "" {
		return nil // It is Go code under such a key.
	}
	return new(0)
}
