package scheduler

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// EnableJob starts a job's schedule from now. Time spent disabled is not caught up.
func (s *Scheduler) EnableJob(ctx context.Context, id ID) (Job, error) {
	return s.changeJob(ctx, id, (*change).switchOn)
}

func (c *change) switchOn(d *draft) error {
	if d.Enabled {
		return nil
	}
	parsed, err := c.schedules.Parse(d.Schedule, c.now)
	if err != nil {
		return err
	}
	var wrong problem.Fields
	checkTimeLeft(&wrong, parsed, c.time())
	if len(wrong) > 0 {
		return wrong.Err()
	}
	if err := c.enable(d); err != nil {
		return err
	}
	c.save(d, Enabled, "")
	return nil
}

func (c *change) enable(d *draft) error {
	if err := c.guardStored(d, Proposal{Enabling: true}); err != nil {
		return err
	}
	d.Enabled, d.DisabledBy, d.DisabledReason, d.DisabledUntil = true, "", "", 0
	d.mark.LastDueAt = max(d.mark.LastDueAt, c.now)
	return c.startSchedule(d)
}

// Pause is why a job is disabled, and until when. Both are optional.
type Pause struct {
	Reason string
	Until  time.Time
}

// ReasonLimit bounds Pause.Reason, in characters.
const ReasonLimit = 500

func (p Pause) checked(now time.Time) (Pause, error) {
	p.Reason = strings.TrimSpace(p.Reason)
	var wrong problem.Fields
	typed.Text(&wrong, "reason", p.Reason, ReasonLimit)
	if !p.Until.IsZero() && !p.Until.After(now) {
		wrong.Add("until", "has passed: choose a time in the future")
	}
	return p, wrong.Err()
}

// DisableJob stops new due times, and skips those that wait their turn. Other unfinished executions go
// on. A job that is disabled already keeps its pause, to which this can only add a reason or give a
// later end. ChangePause replaces a pause.
func (s *Scheduler) DisableJob(ctx context.Context, id ID, pause Pause) (Job, error) {
	pause, err := pause.checked(s.Now())
	if err != nil {
		return Job{}, err
	}
	return s.changeJob(ctx, id, func(c *change, d *draft) error { return c.switchOff(d, pause) })
}

func (c *change) switchOff(d *draft, pause Pause) error {
	if d.Enabled {
		return c.disable(d, pause)
	}
	if d.DisabledUntil == 0 || millis(pause.Until) < d.DisabledUntil {
		pause.Until = instant(d.DisabledUntil)
	}
	reason := withReason(d.DisabledReason, pause.Reason)
	if reason == d.DisabledReason && millis(pause.Until) == d.DisabledUntil {
		return nil
	}
	if pause.Reason != "" && utf8.RuneCountInString(reason) > reasonsLimit {
		return problem.InField(problem.Conflict, "reason", "has no room beside the reasons that the job has: change its pause instead")
	}
	return c.disable(d, pause)
}

// reasonsLimit bounds the reasons that gather on one pause, in characters.
const reasonsLimit = 4 * ReasonLimit

const reasonSeparator = "; "

// withReason adds a reason to those that a job has, unless it is among them.
func withReason(reasons, another string) string {
	switch {
	case reasons == "":
		return another
	case another == "" || strings.Contains(reasonSeparator+reasons+reasonSeparator, reasonSeparator+another+reasonSeparator):
		return reasons
	}
	return reasons + reasonSeparator + another
}

// ChangePause replaces the reason and the end of a disabled job's pause, unless the job has changed
// since its LastChange was seen. With 0 for that, it replaces whatever is there.
func (s *Scheduler) ChangePause(ctx context.Context, id ID, seen int, pause Pause) (Job, error) {
	pause, err := pause.checked(s.Now())
	if err != nil {
		return Job{}, err
	}
	return s.changeJob(ctx, id, func(c *change, d *draft) error {
		switch {
		case d.Enabled:
			return problem.New(problem.Conflict, "this job is enabled, so it has no pause to change")
		case seen != 0 && seen != d.LastChange:
			return problem.InField(problem.Conflict, "version", "someone else has changed this job since you opened its pause")
		case pause.Reason == d.DisabledReason && millis(pause.Until) == d.DisabledUntil:
			return nil
		}
		d.DisabledReason = ""
		return c.disable(d, pause)
	})
}

// disable keeps any reason that the job has.
func (c *change) disable(d *draft, pause Pause) error {
	if err := c.endCatchUp(d, true); err != nil {
		return err
	}
	if err := c.stopSchedule(d); err != nil {
		return err
	}
	pause.Reason = withReason(d.DisabledReason, pause.Reason)
	d.Enabled, d.DisabledBy, d.DisabledReason, d.DisabledUntil = false, c.actor, pause.Reason, millis(pause.Until)
	c.save(d, Disabled, pause.Reason)
	return nil
}

// endPauses is the leader's chore that enables jobs whose pause has ended. Their schedules start at
// that end, so a due time just after it is not lost to the chore's own lateness, or to an outage.
func (s *Scheduler) endPauses(ctx context.Context) error {
	ids, err := s.jobsToResume(s.store.Session(ctx))
	if err != nil || len(ids) == 0 {
		return err
	}
	return s.change(ctx, func(c *change) error {
		drafts, err := c.open(ids...)
		now := c.now
		for _, d := range drafts {
			if d.DisabledUntil == 0 || d.DisabledUntil > now || c.readable(d.Definition) != nil {
				continue
			}
			c.now = resumeTime(&d.Job)
			err := c.enable(d)
			if problem.Is(err, problem.Invalid) { // Its guard refuses, so it stays disabled and says why.
				err = c.disable(d, Pause{Reason: "Its pause ended, but it could not be enabled: " + err.Error()})
			} else if err == nil {
				c.save(d, Enabled, "")
			}
			if err != nil {
				return err
			}
		}
		return err
	})
}

// jobsToResume leaves the jobs that a newer version stored to a leader of that version.
func (s *Scheduler) jobsToResume(session *store.Session) ([]ID, error) {
	ids, err := session.JobsToResume(s.clock.Millis())
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	rows, err := session.Jobs(ids...)
	rows = slices.DeleteFunc(rows, func(row store.Job) bool { return s.readable(row.Definition) != nil })
	return store.IDsOf(rows, func(row store.Job) ID { return row.ID }), err
}
