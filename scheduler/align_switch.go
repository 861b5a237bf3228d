package scheduler

import (
	"strings"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/schedule"
)

// OffInFile is the reason of a job that its file has disabled. Whoever adds a reason or an end to
// that pause makes it their own.
const OffInFile = "its file has it disabled"

// KeptDisabled is why a job stays disabled though its file has it enabled.
type KeptDisabled struct {
	ForSecrets bool // It lacks a secret. Otherwise a person has paused it.
	By         string
	Pause
}

func sameSwitch(a, b *bool) bool { return a == b || a != nil && b != nil && *a == *b }

// isPaused reports whether a disabled job is so by someone's decision, and not by a file's or for being new.
func isPaused(row *store.Job) bool {
	reason := row.DisabledReason
	isNew := row.DisabledBy == "" && reason == ""
	awaitedSecrets := strings.HasPrefix(reason, withoutSecrets) && !strings.Contains(reason, reasonSeparator)
	return row.DisabledUntil != 0 || !isNew && !awaitedSecrets && reason != OffInFile
}

// planSwitch decides what becomes of a stored job's switch.
func (v *planner) planSwitch(wanted *bool, j *AlignedJob, row *store.Job) error {
	switch {
	case wanted == nil:
	case !*wanted && (row.Enabled || row.DisabledUntil != 0): // A pause with an end would enable it.
		j.Turn = Disabled
		if !v.may.EnableJobs.Has(j.After.Group) {
			return problem.New(problem.Forbidden, "your role may not disable jobs")
		}
	case !*wanted || row.Enabled:
	case isPaused(row):
		j.KeptDisabled = &KeptDisabled{By: row.DisabledBy, Pause: Pause{Reason: row.DisabledReason, Until: instant(row.DisabledUntil)}}
	case len(j.Lacks) > 0:
		j.KeptDisabled = &KeptDisabled{ForSecrets: true}
	default:
		j.Turn = Enabled
		return v.mayEnableAgain(*j.After)
	}
	return nil
}

// mayEnableAgain refuses what switchOn would. A job that is left as it is has not been checked for time left.
func (v *planner) mayEnableAgain(d Definition) error {
	if err := v.mayEnable(d); err != nil {
		return err
	}
	parsed, err := schedule.Parse(d.Schedule)
	if err != nil {
		return err
	}
	var wrong problem.Fields
	if parsed, err = checkCalendar(&wrong, &d.Schedule, parsed, v.guards); err != nil {
		return err
	}
	if parsed != nil {
		checkTimeLeft(&wrong, parsed, v.Now())
	}
	return wrong.Err()
}

// turnOff only takes the end from a person's pause, which stays theirs to lift.
func (c *change) turnOff(d *draft) error {
	if d.Enabled {
		return c.disable(d, Pause{Reason: OffInFile})
	}
	d.DisabledUntil = 0
	if !isPaused(&d.Job) {
		d.DisabledReason = "" // The end was all that marked the pause as a person's.
	}
	c.save(d, Disabled, OffInFile)
	return nil
}
