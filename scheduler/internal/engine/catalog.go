package engine

import (
	"sync"

	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/schedule"
)

// Entry is what settling needs of a job. It never changes: a new revision gets a new one.
type Entry struct {
	ID                   store.ID
	Revision             int64
	Name, Group, Handler string
	Params, Secrets      string
	Need                 string
	Policy               store.Policy
	Schedule             *schedule.Schedule
	Enabled, FromCode    bool
	Exclusive, FireOnce  bool
	Superseded           bool // The stored schedule is other code's, and this node fires its own.
}

func (e *Entry) isDelay() bool { return e.Schedule.Spec().Kind == schedule.Delay }

// jobCache is this node's copy of the enabled jobs.
type jobCache struct {
	mu      sync.Mutex
	entries map[store.ID]*Entry

	// The rest belongs to the one goroutine that syncs.
	revision int64
	lastID   store.ID
	anchors  map[string]int64  // Of this code's system schedules, as last seen stored.
	foreign  map[string]string // The digests of system jobs that are stored as other code has them.
}

// Entry reads a job's row. A system job runs with the handler and params of this node's code.
func (n *Node) Entry(row *store.Job) (*Entry, error) {
	parsed, err := n.Schedules.Parse(row.Schedule, row.AnchorAt)
	if err != nil {
		return nil, err
	}
	rules, err := row.Policy.Rules()
	if err != nil {
		return nil, err
	}
	entry := &Entry{
		ID: row.ID, Revision: row.Revision, Name: row.Name, Group: row.Group, Handler: row.Handler, Params: row.Params,
		Secrets: row.Secrets, Need: row.Need(), Policy: row.Policy, Schedule: parsed,
		Enabled: row.Enabled && row.DeletedIn == 0, FromCode: row.System(), FireOnce: row.Misfire == store.MisfireFireOnce,
	}
	entry.Exclusive = row.Overlap != store.OverlapAllow || rules.MaxRetries > 0 || entry.isDelay()
	if declared := n.Declared[entry.Need]; declared != nil {
		entry.Handler, entry.Params, entry.Superseded = declared.Handler.Key, declared.ParamsJSON, row.Schedule != declared.ScheduleJSON
	}
	return entry, nil
}

// entries returns the jobs as their locked marks say they are, reading those that have changed.
func (n *Node) entries(session *store.Session, marks []store.Mark) (map[store.ID]*Entry, error) {
	entries := make(map[store.ID]*Entry, len(marks))
	var stale []store.ID
	n.catalog.mu.Lock()
	for _, mark := range marks {
		if entry := n.catalog.entries[mark.JobID]; entry != nil && entry.Revision == mark.Revision {
			entries[mark.JobID] = entry
		} else {
			stale = append(stale, mark.JobID)
		}
	}
	n.catalog.mu.Unlock()
	rows, err := session.Jobs(stale...)
	if err != nil {
		return nil, err
	}
	for i := range rows {
		if entries[rows[i].ID], err = n.Entry(&rows[i]); err != nil {
			return nil, err
		}
	}
	return entries, nil
}
