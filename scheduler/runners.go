package scheduler

import (
	"slices"

	"github.com/belfry/belfry/scheduler/internal/roster"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// runners is what decides which nodes can run some jobs: who is alive, and who has refused them.
type runners struct {
	members  []member
	refusals store.Refusals
	workers  *roster.View
}

func (s *Scheduler) runnersOf(session *store.Session, jobIDs ...ID) (runners, error) {
	r, err := s.nodeRunnersOf(session, jobIDs...)
	if err == nil {
		err = s.addWorkers(session, &r, func([]string) ([]store.Job, error) { return session.Jobs(jobIDs...) })
	}
	return r, err
}

// nodeRunnersOf leaves the workers out.
func (s *Scheduler) nodeRunnersOf(session *store.Session, jobIDs ...ID) (r runners, err error) {
	r.members, err = s.membersIn(session)
	if err != nil {
		return r, err
	}
	r.refusals, err = session.RefusalsOf(jobIDs...)
	return r, err
}

// of returns the live nodes that have a job's handler, and settings that let them run it.
func (r runners) of(jobID ID, need string) (able []member) {
	for _, m := range r.members {
		if m.Alive && r.refusals.CanRun(&m.Node, jobID, need) {
			able = append(able, m)
		}
	}
	return able
}

// refusal is why a live node that has a job's handler and labels may not run it, or empty if none says so.
func (r runners) refusal(jobID ID, labels Labels) string {
	for _, m := range withLabels(r.members, labels) {
		if cause := r.refusals[jobID][m.ID]; m.Alive && cause != "" {
			return cause
		}
	}
	return ""
}

// clusterRunners is runnersOf for all jobs at once. Its refusals have no causes.
func (s *Scheduler) clusterRunners(session *store.Session) (r runners, err error) {
	r.members, err = s.membersIn(session)
	if err != nil {
		return r, err
	}
	r.members = slices.DeleteFunc(r.members, func(m member) bool { return !m.Alive })
	ids := make([]string, len(r.members))
	for i, m := range r.members {
		ids[i] = m.ID
	}
	if r.refusals, err = session.RefusalsBy(ids); err == nil {
		err = s.addWorkers(session, &r, session.LabelledJobsNeeding)
	}
	return r, err
}

func (r runners) anyFor(jobID ID, need string) bool {
	for i := range r.members {
		if r.members[i].Alive && r.refusals.CanRun(&r.members[i].Node, jobID, need) {
			return true
		}
	}
	return false
}
