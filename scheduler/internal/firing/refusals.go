package firing

import (
	"context"

	"github.com/belfry/belfry/scheduler/internal/runlog"
	"github.com/belfry/belfry/scheduler/internal/store"
)

func (f *follower) refuses(id store.ID) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.refusals[id] != ""
}

// publishRefusals stores what has changed about which jobs this node may not run, so that other nodes
// give it no manual run of one, and pages can say why none runs it. An empty cause is no refusal.
func (f *follower) publishRefusals(session *store.Session, causes map[store.ID]string) error {
	var refused []store.Refusal
	var accepted []store.ID
	for id, cause := range causes {
		switch cause {
		case f.refusals[id]:
		case "":
			accepted = append(accepted, id)
		default:
			refused = append(refused, store.Refusal{JobID: id, NodeID: f.Cluster.ID, Cause: runlog.Cleaner{}.Clean(cause, causeLimit)})
		}
	}
	if err := session.SaveRefusals(f.Cluster.ID, refused, accepted); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, id := range accepted {
		delete(f.refusals, id)
	}
	for _, refusal := range refused {
		f.refusals[refusal.JobID] = causes[refusal.JobID]
		f.Log.Debug("this node may not run a job", "job_id", refusal.JobID.String(), "cause", refusal.Cause)
	}
	return nil
}

const causeLimit = 500

// recheckRefusals asks again about some refused jobs, since a handler's check may depend on
// something that changes while the node runs. The map's random order gives each its turn.
func (f *follower) recheckRefusals(ctx context.Context) error {
	var ids []store.ID
	for id := range f.refusals {
		if len(ids) == refusalsPerRecheck {
			break
		}
		ids = append(ids, id)
	}
	session := f.Cluster.Store.Session(ctx)
	rows, err := session.Jobs(ids...)
	if err != nil {
		return err
	}
	return f.follow(session, rows)
}
