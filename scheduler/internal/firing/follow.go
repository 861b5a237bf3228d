package firing

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/belfry/belfry/scheduler/internal/catalog"
	"github.com/belfry/belfry/scheduler/internal/cluster"
	"github.com/belfry/belfry/scheduler/internal/loop"
	"github.com/belfry/belfry/scheduler/internal/roster"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/timers"
)

const (
	// reconcileInterval is how soon a change is seen when its notice is lost.
	reconcileInterval = 2 * time.Second
	jobsPerRead       = 2000
	// refusalsPerRecheck bounds the work of asking again whether refused jobs may run after all.
	refusalsPerRecheck = 200
)

// follower keeps the catalog, the timers and this node's refusals in step with the stored jobs.
type follower struct {
	*Firer
	revision  int64
	lastID    store.ID
	anchors   map[string]int64  // The anchors of this code's system schedules, as they were last seen stored.
	otherCode map[string]string // The digests of the system jobs that are stored as other code has them.
	// workersHandlers are the workers' handlers whose jobs have been taken in.
	workersHandlers map[string]*roster.Version

	mu       sync.Mutex // Guards only refusals, which the look for overdue jobs reads too.
	refusals map[store.ID]string
}

func (f *follower) run(ctx context.Context) {
	checkedAt := f.clock.Uptime()
	for loop.Pause(ctx, f.clock, reconcileInterval, f.Cluster.Notices.Jobs.Signal) {
		f.Cluster.Report("reading changed jobs", f.Cluster.CallSQL(ctx, f.readChanges))
		f.Cluster.Report("reading the jobs of workers", f.Cluster.CallSQL(ctx, f.followWorkers))
		f.Cluster.Report("declaring system jobs", f.Cluster.CallSQL(ctx, f.redeclare))
		if f.clock.Uptime()-checkedAt >= reconcileInterval {
			checkedAt = f.clock.Uptime()
			f.Cluster.Report("checking refused jobs", f.Cluster.CallSQL(ctx, f.recheckRefusals))
		}
	}
}

// readChanges takes in every job that has changed since it last did.
func (f *follower) readChanges(ctx context.Context) error {
	session := f.Cluster.Store.Session(ctx)
	for {
		rows, err := session.JobsChangedSince(f.revision, f.lastID, jobsPerRead)
		if err != nil || len(rows) == 0 {
			return err
		}
		if err := f.follow(session, rows); err != nil {
			return err
		}
		f.revision, f.lastID = rows[len(rows)-1].Revision, rows[len(rows)-1].ID
		if len(rows) < jobsPerRead {
			return nil
		}
	}
}

// follow takes in jobs. Taking one in again does no harm.
func (f *follower) follow(session *store.Session, rows []store.Job) error {
	var delays []store.ID
	refusals := make(map[store.ID]string, len(rows))
	for i := range rows {
		row := &rows[i]
		f.noteDeclaration(row)
		j, refusal := f.read(row)
		refusals[row.ID] = refusal
		if j == nil || !j.Enabled || refusal != "" {
			f.Catalog.Drop(row.ID)
			f.timers.Load().Remove(row.ID)
			continue
		}
		f.Catalog.Keep(j)
		f.Cluster.Report("setting a timer", f.setTimer(j))
		if j.IsDelay() && !j.CodeDiffers {
			delays = append(delays, j.ID)
		}
	}
	marks, err := session.Marks(delays...)
	if err != nil {
		return err
	}
	for _, mark := range marks {
		f.fireOnceAt(timers.Target{JobID: mark.JobID, Need: mark.Need}, mark.NextDueAt)
	}
	return f.publishRefusals(session, refusals)
}

// read is nil for a job that is none of this node's business. It says why if the node has the job's
// handler and still may not run it.
func (f *follower) read(row *store.Job) (j *catalog.Job, refusal string) {
	if row.DeletedIn != 0 || !f.Catalog.Fires(row.Need()) {
		return nil, ""
	}
	j, err := f.Catalog.Read(row)
	if err != nil {
		return nil, err.Error()
	}
	return j, j.Refusal
}

func (f *follower) noteDeclaration(row *store.Job) {
	need := row.Need()
	code := f.Catalog.Declared[need]
	if code == nil || row.DeletedIn != 0 {
		return
	}
	delete(f.otherCode, need)
	if row.Declaration != code.Digest {
		f.otherCode[need] = row.Declaration
	}
	if store.SameSchedule(row.Schedule, code.ScheduleJSON) {
		f.anchors[need] = row.AnchorAt
	}
}

func (f *follower) setTimer(j *catalog.Job) error {
	code, times := f.Catalog.Declared[j.Need], j.Schedule
	if j.CodeDiffers {
		times = f.Catalog.ScheduleInCode(j).StartedAt(time.UnixMilli(f.anchors[j.Need]))
	}
	return f.timers.Load().Set(timers.Target{JobID: j.ID, Need: j.Need, FromCode: code != nil}, times)
}

// redeclare brings this code's system jobs back when the code that replaced them has gone, as
// after a rollback.
func (f *follower) redeclare(ctx context.Context) error {
	if len(f.otherCode) == 0 {
		return nil
	}
	members, err := f.Cluster.Members(f.Cluster.Store.Session(ctx))
	if err != nil {
		return err
	}
	abandoned := maps.Clone(f.otherCode)
	maps.DeleteFunc(abandoned, func(need, digest string) bool {
		return slices.ContainsFunc(members, func(m cluster.Member) bool { return m.Alive && m.Abilities[need] == digest })
	})
	if len(abandoned) == 0 {
		return nil
	}
	return f.Declare(ctx, slices.Sorted(maps.Keys(abandoned)))
}
