package scheduler

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/internal/deadline"
	"github.com/belfry/belfry/scheduler/internal/ledger"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
)

// Action is what a change did to a job.
type Action string

// The actions.
const (
	Created   Action = "create"
	Edited    Action = "edit"
	Restored  Action = "restore"
	Declared  Action = "declare" // A system job, by its code.
	Enabled   Action = "enable"
	Disabled  Action = "disable"
	Deleted   Action = "delete"
	Undeleted Action = "undelete"
	Rewound   Action = "rewind" // Its mark was brought back from the future.
)

// change is one transaction on jobs. It gathers their rows, marks, versions and audit entries, and
// writes them together at the end.
type change struct {
	*Scheduler
	session  *store.Session
	guards   guards
	actor    string
	revision int64
	now      int64

	jobs     []store.Job
	marks    []store.Mark
	versions []store.JobVersion
	entries  []audit.Entry
	relinked []proposal        // The saved jobs that concern workflows.
	newIDs   map[string]ID     // The ids of the jobs that it creates, by their keys. With them, one new job can name another that is not stored yet.
	renamed  map[ID]store.Link // The steps that got another name or group, as they were before.
	unsealed []ID              // The jobs that were saved with a credential in the clear, for want of a key.
	// movedWork is set when executions were queued or cancelled, which nodes should hear of at once.
	movedWork bool
	// trespass is set when a job was saved outside the reach of the request, and undoes the whole change.
	trespass error
}

// draft is a job being changed, with its locked mark.
type draft struct {
	store.Job
	mark store.Mark
}

func (s *Scheduler) change(ctx context.Context, work func(*change) error) error {
	if err := s.writable(); err != nil {
		return err
	}
	if !s.node.Cluster.Joined() {
		_ = s.node.Cluster.SetClock(ctx) // With Redis down, the machine's clock has to do.
	}
	var c *change
	err := s.store.Transact(ctx, func(session *store.Session) (err error) {
		c = &change{Scheduler: s, session: session, guards: s.guardsIn(ctx, session), actor: audit.ActorOf(ctx).Name}
		if c.revision, err = session.NextRevision(); err != nil {
			return err
		}
		c.now = s.clock.Millis()
		if err := work(c); err != nil {
			return err
		}
		if err := c.followRenames(); err != nil {
			return err
		}
		if c.trespass != nil {
			return c.trespass
		}
		if err := session.AddUnsealed(c.unsealed...); err != nil {
			return err
		}
		if err := c.writeJobs(); err != nil {
			return err
		}
		if err := c.relink(); err != nil || len(c.entries) == 0 {
			return err
		}
		return session.Audit(ctx, c.entries...)
	})
	if err != nil {
		return err
	}
	if len(c.jobs) > 0 {
		s.node.Cluster.Notices.Jobs.Send(ctx)
	}
	if c.movedWork {
		s.node.Cluster.Notices.Queue.Send(ctx)
		s.node.Cluster.Notices.Holds.Send(ctx)
	}
	return nil
}

// writeJobs stores the gathered jobs, and has their waiting work and their deadlines follow them.
func (c *change) writeJobs() error {
	if err := c.node.Queue.Redefine(c.session, c.jobs); err != nil {
		return err
	}
	if err := deadline.Follow(c.session, c.jobs, c.now); err != nil {
		return err
	}
	return c.session.SaveJobs(c.jobs, c.marks, c.versions)
}

// changeJob changes one job that is not deleted, and returns it as it then is.
func (s *Scheduler) changeJob(ctx context.Context, id ID, work func(*change, *draft) error) (Job, error) {
	err := s.change(ctx, func(c *change) error {
		d, err := c.openOne(id)
		if err != nil {
			return err
		}
		if d.DeletedIn != 0 {
			return noSuchJob(id)
		}
		return work(c, d)
	})
	if err != nil {
		return Job{}, err
	}
	return s.JobOrDeleted(ctx, id)
}

func noSuchJob(id ID) error { return problem.New(problem.NotFound, "there is no job %s", id.String()) }

// open locks those of the jobs that exist, and refuses if the request does not reach them all.
func (c *change) open(ids ...ID) ([]*draft, error) {
	drafts, err := c.lock(ids...)
	for i := 0; i < len(drafts) && err == nil; i++ {
		err = c.requireDraft(drafts[i])
	}
	if err != nil {
		return nil, err
	}
	return drafts, nil
}

func (c *change) requireDraft(d *draft) error {
	return requireReach(c.session, d.Group, noSuchJob(d.ID))
}

func (c *change) lock(ids ...ID) ([]*draft, error) {
	marks, err := c.session.LockMarks(ids...)
	if err != nil {
		return nil, err
	}
	c.now = c.clock.Millis() // The locks may have taken a while.
	markOf := byJob(marks, func(m store.Mark) ID { return m.JobID })
	rows, err := c.session.Jobs(ids...)
	drafts := make([]*draft, len(rows))
	for i, row := range rows {
		drafts[i] = &draft{Job: row, mark: markOf[row.ID][0]}
	}
	return drafts, err
}

// openOne locks a job that this version can read whole, and refuses any other.
func (c *change) openOne(id ID) (*draft, error) {
	drafts, err := c.open(id)
	if err != nil {
		return nil, err
	}
	if len(drafts) == 0 {
		return nil, noSuchJob(id)
	}
	return drafts[0], c.readable(drafts[0].Definition)
}

func byJob[T any](items []T, id func(T) ID) map[ID][]T {
	grouped := make(map[ID][]T, len(items))
	for _, item := range items {
		grouped[id(item)] = append(grouped[id(item)], item)
	}
	return grouped
}

// fresh is a new, disabled job.
func (c *change) fresh() *draft { return c.freshWithID(c.ids.Next(c.now)) }

func (c *change) freshWithID(id ID) *draft {
	return &draft{Job: store.Job{ID: id, CreatedAt: c.now}, mark: store.Mark{JobID: id, NextDueAt: store.Never}}
}

// named returns the job that has a name, or nil.
func named(session *store.Session, group, name string) (*store.Job, error) {
	rows, err := session.JobsNamed(typed.Fold(name))
	for i := range rows {
		if rows[i].FoldedGroup == typed.Fold(group) {
			return &rows[i], err
		}
	}
	return nil, err
}

func (c *change) requireFreeName(id ID, definition store.Definition) error {
	other, err := named(c.session, definition.Group, definition.Name)
	if err == nil && other != nil && other.ID != id {
		return problem.InField(problem.Conflict, "name", "is taken by another job in the group %q", other.Group)
	}
	return err
}

// define gives a draft a checked definition. An enabled job goes over to its new schedule.
func (c *change) define(d *draft, definition checked) (err error) {
	if definition.Schedule, err = c.giveWorkingDays(definition.Schedule); err != nil {
		return err
	}
	if err := resolveUpstream(&definition.Definition, c.findJob); err != nil {
		return err
	}
	if err := c.refuseHiddenUpstream(d, definition.Schedule); err != nil {
		return err
	}
	rescheduled := d.Enabled && d.Schedule != definition.Schedule
	if rescheduled {
		if err := c.stopSchedule(d); err != nil {
			return err
		}
	}
	c.noteRename(d, definition.Definition)
	d.Definition = definition.Definition
	if !definition.keepsSecrets {
		if d.Secrets, err = c.seal(definition.secrets); err != nil {
			return err
		}
		d.SecretNames = joinNames(definition.secrets)
	}
	if rescheduled {
		return c.startSchedule(d)
	}
	return nil
}

// refuseHiddenUpstream passes over the jobs that this change is creating, which are not stored yet.
func (c *change) refuseHiddenUpstream(d *draft, stored string) error {
	if !follows(stored) || c.session.Authority().Visible().All() {
		return nil
	}
	spec, created := specOf(stored), slices.Collect(maps.Values(c.newIDs))
	spec.Jobs = schedule.ListJobs(slices.DeleteFunc(spec.Jobs.Refs(), func(ref schedule.JobRef) bool { return slices.Contains(created, ID(ref.ID)) })...)
	return refuseHiddenUpstream(c.session, spec, &d.Job)
}

func (s *Scheduler) seal(secrets params.Values) (string, error) {
	if len(secrets) == 0 {
		return "", nil
	}
	plain, err := json.Marshal(secrets)
	if err != nil {
		return "", err
	}
	return s.stores.Sealer.Seal(plain)
}

// stopSchedule gives an outcome to what has come due, and leaves the job with no due time.
func (c *change) stopSchedule(d *draft) error {
	if err := c.endCatchUp(d, false); err != nil {
		return err
	}
	marks := []store.Mark{d.mark}
	queued, err := c.node.Firer.Close(c.session, marks)
	c.movedWork = c.movedWork || queued
	d.mark = marks[0]
	d.mark.NextDueAt, d.mark.CatchUpAt, d.mark.GapID = store.Never, 0, 0
	return err
}

// startSchedule begins a generation: it has a new anchor, and no due time before now.
func (c *change) startSchedule(d *draft) error {
	d.AnchorAt = c.now
	parsed, err := c.schedules.Parse(d.Schedule, d.AnchorAt)
	if err != nil {
		return err
	}
	d.mark.NextDueAt, d.mark.CatchUpAt, d.mark.GapID = ledger.Next(parsed, max(d.AnchorAt, d.mark.LastDueAt)), 0, 0
	return nil
}

// save makes the draft the job's next version.
func (c *change) save(d *draft, action Action, note string) {
	c.trespass = cmp.Or(c.trespass, requireTarget(c.session, d.Group))
	d.LastChange++
	if action != Enabled && action != Disabled && action != Rewound && action != CalendarChanged { // These make nobody's edit stale.
		d.Version = d.LastChange
	}
	d.FoldedName, d.FoldedGroup = typed.Fold(d.Name), typed.Fold(d.Group)
	d.Revision, d.UpdatedAt = c.revision, c.now
	d.mark.Revision, d.mark.Need = c.revision, d.Need()
	if d.DeletedIn != 0 {
		d.mark.Need = ""
	}
	c.jobs, c.marks = append(c.jobs, d.Job), append(c.marks, d.mark)
	c.versions = append(c.versions, store.JobVersion{
		JobID: d.ID, Number: d.LastChange, Action: string(action), Actor: c.actor, Note: note,
		Definition: d.Definition, Enabled: d.Enabled, AnchorAt: d.AnchorAt, ChangedAt: c.now,
		Secrets: d.Secrets, KeepsSecrets: true,
	})
	if c.holdsUnsealed(d.Params) {
		c.unsealed = append(c.unsealed, d.ID)
	}
	c.noteLinks(d, action)
	c.entries = append(c.entries, jobEntry("job."+string(action), &d.Job, note))
}

func jobEntry(action string, row *store.Job, detail string) audit.Entry {
	return audit.Entry{Action: action, SubjectKind: "job", SubjectID: row.ID.String(), Subject: row.Group + "/" + row.Name, Detail: detail}
}

func (c *change) time() time.Time { return time.UnixMilli(c.now) }
