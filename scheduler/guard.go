package scheduler

import (
	"context"
	"encoding/json"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/limits"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/templated"
	"github.com/belfry/belfry/scheduler/params"
)

// Guard adds rules to one handler's jobs that depend on who asks, or on something stored that their
// params name. It is called once for a whole change, with that change's session, and reads what it
// needs then. What it has read stays true to the end, if it is only ever changed through Amend.
type Guard func(context.Context, *store.Session) (judge func(Proposal) error, err error)

// Proposal is a job about to be stored, enabled, undeleted or run with one-off params. A refusal of one blames
// fields such as "params.agent".
type Proposal struct {
	Group  string
	Params params.Values // Valid, and without secrets. The judge may tidy them.
	Before params.Values // Nil if the job is new to the handler.

	Enabling, Undeleting bool

	job *templated.Job // It is set when the params are new, for the rules of the named secrets that they use.
}

// guards hold what one change, or one look ahead at a change, has read in order to judge jobs.
type guards struct {
	session   *store.Session
	calendars *calendarShelf
	pools     *poolShelf
	limits    *limitShelf
	// judge holds a proposal to the rules of its named secrets, and to its handler's Guard.
	judge func(handler string, proposal Proposal) error
}

func (s *Scheduler) guardsIn(ctx context.Context, session *store.Session) guards {
	judges := map[string]func(Proposal) error{}
	secrets := &secretsJudge{session: session, read: map[string]*store.Secret{}}
	judge := func(handler string, proposal Proposal) (err error) {
		if err := secrets.judge(proposal.job); err != nil {
			return err
		}
		guard := s.guardOf(handler)
		if guard == nil {
			return nil
		}
		if judges[handler] == nil {
			if judges[handler], err = guard(ctx, session); err != nil {
				return err
			}
		}
		return judges[handler](proposal)
	}
	return guards{
		session:   session,
		calendars: &calendarShelf{session: session, read: map[string]namedCalendar{}},
		pools:     &poolShelf{session: session, names: map[string]string{}},
		limits:    &limitShelf{session: session, read: map[string]*limits.Limit{}},
		judge:     judge,
	}
}

// guardOf is nil for a handler that has no rules of its own.
func (s *Scheduler) guardOf(handler string) Guard {
	if handler == PruneKey {
		return guardPruning
	}
	return s.config.Guards[handler]
}

// guardStored judges a job whose params stay as they are.
func (c *change) guardStored(d *draft, proposal Proposal) error {
	if c.guardOf(d.Handler) == nil {
		return nil
	}
	values, err := c.values(d.Handler, d.Params, "")
	if err != nil {
		return err
	}
	proposal.Group, proposal.Params, proposal.Before = d.Group, values, values
	return c.guards.judge(d.Handler, proposal)
}

// Amendment is a transaction that changes what a Guard reads, along with the jobs that name it.
type Amendment struct {
	Session *store.Session
	Now     int64

	change *change
}

// Amend runs work while no other change to any job can be made.
func (s *Scheduler) Amend(ctx context.Context, work func(Amendment) error) error {
	return s.change(ctx, func(c *change) error { return work(Amendment{Session: c.session, Now: c.now, change: c}) })
}

// RenameParam has jobs give a param a new value, which means what the old one did. It refuses while
// one of them is unfinished, as an execution keeps the params that it began with.
func (a Amendment) RenameParam(name, value string, ids ...ID) error {
	drafts, err := a.change.open(ids...)
	if err != nil {
		return err
	}
	unfinished, err := a.Session.QueueRowsOf(ids...)
	if err != nil {
		return err
	}
	if len(unfinished) > 0 {
		return problem.InField(problem.Conflict, "name", "cannot change until the execution %s, which uses it, has finished", unfinished[0].ExecutionID.String())
	}
	for _, d := range drafts {
		if err := a.change.editParams(d, func(values params.Values) { values[name] = value }); err != nil {
			return err
		}
	}
	return nil
}

// Reconsider has every node decide again whether it may run some jobs, which stay as they are.
func (a Amendment) Reconsider(ids ...ID) error {
	c := a.change
	drafts, err := c.open(ids...)
	if err != nil {
		return err
	}
	for _, d := range drafts {
		d.Revision, d.mark.Revision = c.revision, c.revision
		c.jobs, c.marks = append(c.jobs, d.Job), append(c.marks, d.mark)
	}
	return nil
}

// DropParam takes from a job a param that it cannot run without, and so disables it.
func (a Amendment) DropParam(name, reason string, id ID) error {
	d, err := a.change.openOne(id)
	if err != nil {
		return err
	}
	if d.Enabled || d.DisabledUntil != 0 {
		if err := a.change.disable(d, Pause{Reason: reason}); err != nil {
			return err
		}
	}
	return a.change.editParams(d, func(values params.Values) { delete(values, name) })
}

func (c *change) editParams(d *draft, edit func(params.Values)) error {
	values, err := c.values(d.Handler, d.Params, "")
	if err != nil {
		return err
	}
	edit(values)
	encoded, err := json.Marshal(values)
	if err != nil {
		return err
	}
	edited := checked{Definition: d.Definition, keepsSecrets: true}
	edited.Params = string(encoded)
	return c.edit(d, edited, Edited)
}
