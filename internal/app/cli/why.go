package cli

import (
	"context"
	"fmt"
	"net/url"
	"time"

	"github.com/belfry/belfry/internal/app/remote"
	"github.com/belfry/belfry/internal/base/terminal"
	"github.com/belfry/belfry/scheduler"
)

type whyCommand struct {
	jobArgument
	At     string      `placeholder:"TIME" help:"When you expected it, in the job's zone (default: its last due time)."`
	Client clientFlags `embed:""`
}

type explanation struct {
	Verdict                       scheduler.Verdict
	Actor, Reason, Root, Calendar string
	Since, Previous, Next         time.Time
	DueAt                         time.Time `json:"due_at"`
	MovedTo                       time.Time `json:"moved_to"`
	Execution                     *remote.Execution
	RunLater                      *remote.Execution `json:"run_later"`
}

func (c *whyCommand) Run(ctx context.Context) error {
	return c.Client.withClient(ctx, func(ctx context.Context, client *remote.Client) error {
		job, err := client.FindJobEvenIfDeleted(ctx, c.Job)
		if err != nil {
			return err
		}
		answer, at, err := c.ask(ctx, client, job)
		if err != nil {
			return err
		}
		if c.Client.JSON {
			return printJSON(answer)
		}
		fmt.Printf("%s at %s:\n", job, showTime(at, job.Zone()))
		for _, sentence := range answer.Fields.sentences(job.Zone()) {
			fmt.Println(terminal.Line(sentence))
		}
		return nil
	})
}

func (c *whyCommand) ask(ctx context.Context, client *remote.Client, job remote.Job) (answer remote.Whole[explanation], at time.Time, err error) {
	explain := func() error {
		return client.Get(ctx, "/jobs/"+job.ID+"/explain", url.Values{"at": {at.UTC().Format(time.RFC3339)}}, &answer)
	}
	at = time.Now()
	switch {
	case c.At != "":
		if at, err = parseTime("--at", c.At, job.Zone()); err != nil {
			return answer, at, err
		}
	case !job.Enabled: // The answer is how it stood when the second began, which may be before it was switched off.
		at = at.Add(time.Second)
	}
	if err = explain(); err == nil && c.At == "" && answer.Fields.Verdict == scheduler.NotDue && !answer.Fields.Previous.IsZero() {
		at = answer.Fields.Previous
		err = explain()
	}
	return answer, at, err
}

func (e explanation) sentences(zone *time.Location) (all []string) {
	ofStep := e.Verdict == scheduler.AwaitsUpstream || e.Verdict == scheduler.AwaitsNode || e.Verdict == scheduler.NotInRun
	if e.Root != "" && !ofStep {
		all = append(all, fmt.Sprintf("It runs only when %s does, and what follows is about that job.", e.Root))
	}
	all = append(all, e.verdictWords(zone))
	if x := e.Execution; x != nil {
		all = append(all, fmt.Sprintf("Execution %s %s.", x.ID, x.Standing()))
		if x.WaitingFor != nil {
			all = append(all, fmt.Sprintf("It is waiting for %s.", x.WaitingFor.Text))
		}
	}
	if x := e.RunLater; x != nil {
		all = append(all, fmt.Sprintf("%s has since run it for that time, and execution %s %s.", x.Actor, x.ID, x.Standing()))
	}
	for _, other := range []struct {
		words string
		at    time.Time
	}{{"Its due time moved to", e.MovedTo}, {"The due time before is", e.Previous}, {"The due time after is", e.Next}} {
		if !other.at.IsZero() {
			all = append(all, other.words+" "+showTime(other.at, zone)+".")
		}
	}
	return all
}

func (e explanation) verdictWords(zone *time.Location) string {
	due, since := showTime(e.DueAt, zone), showTime(e.Since, zone)
	switch e.Verdict {
	case scheduler.Ran:
		return "It ran for " + due + "."
	case scheduler.WasCancelled:
		return "It was due at " + due + ", and was cancelled before it started."
	case scheduler.WasSkipped:
		return "It was due at " + due + ", and was skipped."
	case scheduler.WasMissed:
		return "It was due at " + due + ", and was missed."
	case scheduler.WasDisabled:
		if e.Actor == "" {
			return "It had not been enabled yet."
		}
		return "It was disabled by " + e.Actor + " at " + since + thenReason(e.Reason)
	case scheduler.WasDeleted:
		return "It was deleted by " + e.Actor + " at " + since + "."
	case scheduler.NotCreated:
		return "It did not exist until " + since + "."
	case scheduler.NotDue:
		return "That is not one of its due times."
	case scheduler.Pending:
		if e.Reason != "" {
			return "It was missed at " + due + ", and waits its turn to be caught up" + thenReason(e.Reason)
		}
		return "It is due at " + due + ", and has not started yet."
	case scheduler.Undecided:
		return "That is not known yet: each due time of a fixed delay depends on when the run before it ends."
	case scheduler.Expired:
		return "The history for that time has expired or was deleted."
	case scheduler.NotStarted:
		return "That is before the start of its schedule, " + since + "."
	case scheduler.Ended:
		return "That is after the end of its schedule, " + since + "."
	case scheduler.DayOff:
		return "That is a day off in the calendar " + e.Calendar + thenReason(e.Reason)
	case scheduler.OtherWorkingDay:
		return "It runs on one working day of the month, and by the calendar " + e.Calendar + " that is another."
	case scheduler.CalendarMissing:
		return "It has no due times while its calendar " + e.Calendar + " does not exist."
	case scheduler.AwaitsUpstream:
		return "The run for " + due + " is under way, and this step waits for: " + e.Reason + "."
	case scheduler.AwaitsNode:
		return "The run for " + due + " has reached this step, which waits for a node that can run it."
	case scheduler.NotInRun:
		return e.Root + " was due at " + due + ", before this job joined its workflow."
	case scheduler.RootHidden:
		return "It runs only when a job of another group does, and it has no execution for that time."
	}
	return "The server's verdict is " + string(e.Verdict) + "."
}
