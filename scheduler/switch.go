package scheduler

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// EnableJob starts a job's schedule from now. Time spent disabled is not caught up.
func (s *Scheduler) EnableJob(ctx context.Context, id ID) (Job, error) {
	return s.changeJob(ctx, id, func(c *change, d *draft) error {
		if d.Enabled {
			return nil
		}
		parsed, err := s.schedules.Parse(d.Schedule, c.now)
		if err != nil {
			return err
		}
		var wrong problem.Fields
		if checkTimeLeft(&wrong, parsed, c.time()); len(wrong) > 0 {
			return wrong.Err()
		}
		if err := c.enable(d); err != nil {
			return err
		}
		c.save(d, Enabled, "")
		return nil
	})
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

// DisableJob stops new due times, and leaves unfinished executions alone. On a job that is disabled
// already, a pause that says anything replaces the one it has.
func (s *Scheduler) DisableJob(ctx context.Context, id ID, pause Pause) (Job, error) {
	pause.Reason = strings.TrimSpace(pause.Reason)
	var wrong problem.Fields
	typed.Text(&wrong, "reason", pause.Reason, ReasonLimit)
	if !pause.Until.IsZero() && !pause.Until.After(s.Now()) {
		wrong.Add("until", "has passed: choose a time in the future")
	}
	if err := wrong.Err(); err != nil {
		return Job{}, err
	}
	return s.changeJob(ctx, id, func(c *change, d *draft) error {
		if !d.Enabled && pause == (Pause{}) && d.DisabledUntil == 0 {
			return nil
		}
		return c.disable(d, pause)
	})
}

func (c *change) disable(d *draft, pause Pause) error {
	if err := c.stopSchedule(d); err != nil {
		return err
	}
	d.Enabled, d.DisabledBy, d.DisabledReason, d.DisabledUntil = false, c.actor, pause.Reason, millis(pause.Until)
	c.save(d, Disabled, pause.Reason)
	return nil
}

// resume is the leader's chore that enables jobs whose pause has ended. Their schedules start at
// that end, so a due time just after it is not lost to the chore's own lateness, or to an outage.
func (s *Scheduler) resume(ctx context.Context) error {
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
