package scheduler

import (
	"slices"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/directory"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/workflow"
	"github.com/belfry/belfry/scheduler/schedule"
)

// This file keeps a caller to their groups. All that a job has, its history and versions too, is in the
// group that the job is in now. A task stays in the group that it was enqueued in.
//
//   - What a request names must be in its reach: see requireReach.
//   - Lists of jobs come from visibleJobs, and lists of history go through withinReach.
//   - No change opens or saves a job outside its reach: see change.open and change.save.

// requireReach refuses a group that the request does not reach. A caller who sees nothing of the group
// gets missing, which is what they would get if the thing did not exist.
func requireReach(session *store.Session, group string, missing error) error {
	switch may := session.Authority(); {
	case may.Reach.Has(group):
		return nil
	case may.ListJobs.Has(group) || may.ListHistory.Has(group):
		return notAllowedIn(group)
	}
	return missing
}

func notAllowedIn(group string) error {
	return problem.New(problem.Forbidden, "your role does not allow this in the group %q", group)
}

// requireJob is requireReach for a job that is known only by its id.
func requireJob(session *store.Session, id ID, missing error) error {
	if id.IsTaskKind() {
		return missing
	}
	if session.Authority().Reach.All() {
		return nil
	}
	groups, err := session.GroupsOfJobs(id)
	if err != nil {
		return err
	}
	if group, exists := groups[id]; exists {
		return requireReach(session, group, missing)
	}
	return missing
}

// requireTarget refuses to put a job into a group that the request does not reach. It says the same
// whether or not there is such a group.
func requireTarget(session *store.Session, group string) error {
	if reach := session.Authority().Reach; !reach.Has(group) {
		return problem.InField(problem.Forbidden, "group", "must be a group in which your role allows this: %s", listNames(reach.Names()))
	}
	return nil
}

// requireAllGroups is for what concerns the jobs of every group.
func requireAllGroups(may authority.Authority) error {
	if !may.Reach.All() {
		return problem.New(problem.Forbidden, "this concerns every group, and your role allows it only in some")
	}
	return nil
}

// groupOf is the group that an execution is in.
func groupOf(session *store.Session, row *store.Execution) (string, error) {
	groups, err := session.GroupsOfJobs(row.JobID)
	if group, exists := groups[row.JobID]; exists {
		return group, err
	}
	return row.JobGroup, err
}

// jobsIn is the directory of some groups.
func (s *Scheduler) jobsIn(session *store.Session, groups authority.Groups) (*directory.View, error) {
	view, err := s.directory.View(session)
	if err != nil {
		return nil, err
	}
	return view.Within(groups), nil
}

// visibleJobs is the directory as the caller may see it.
func (s *Scheduler) visibleJobs(session *store.Session) (*directory.View, error) {
	return s.jobsIn(session, session.Authority().Visible())
}

// among is nil for all groups.
func (s *Scheduler) among(session *store.Session, groups authority.Groups) (*store.Among, error) {
	if groups.All() {
		return nil, nil
	}
	view, err := s.jobsIn(session, groups)
	if err != nil {
		return nil, err
	}
	ids := store.IDsOf(view.ByID, func(e *directory.Listing) ID { return e.ID })
	kinds, err := session.TaskKinds()
	for _, kind := range kinds {
		if groups.Has(kind.Group) {
			ids = append(ids, kind.ID)
		}
	}
	slices.Sort(ids)
	return &store.Among{Groups: groups, JobIDs: ids}, err
}

// withinReach gives the query for a filter, narrowed to the history that the request reaches. A job that
// is hidden from the caller has none, like one that does not exist.
func (s *Scheduler) withinReach(session *store.Session, filter ExecutionFilter) (store.ExecutionQuery, error) {
	q, err := filter.query()
	if err != nil {
		return q, err
	}
	groups := session.Authority().Reach
	if filter.Group != "" {
		groups = groups.Intersection(authority.GroupsNamed(filter.Group))
	}
	if q.JobID == 0 {
		q.Among, err = s.among(session, groups)
		return q, err
	}
	if err := requireJob(session, q.JobID, noSuchJob(q.JobID)); err != nil && !problem.Is(err, problem.NotFound) {
		return q, err
	}
	matching, err := keepJobsIn(session, groups, []ID{q.JobID}, itself)
	if len(matching) == 0 || q.JobID.IsTaskKind() {
		q.JobID, q.Among = 0, &store.Among{}
	}
	return q, err
}

// keepJobsIn leaves out the items whose jobs are in none of some groups.
func keepJobsIn[T any](session *store.Session, groups authority.Groups, items []T, jobID func(T) ID) ([]T, error) {
	if groups.All() {
		return items, nil
	}
	groupOf, err := session.GroupsOfJobs(store.IDsOf(items, jobID)...)
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !groups.Has(groupOf[jobID(item)]) }), err
}

func itself(id ID) ID { return id }

// keepVisible leaves out the items of the groups that are hidden from the caller.
func keepVisible[T any](may authority.Authority, items []T, group func(T) string) []T {
	visible := may.Visible()
	if visible.All() {
		return items
	}
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !visible.Has(group(item)) })
}

// visibleLinks returns those of the jobs that exist, and that the caller may see.
func visibleLinks(session *store.Session, ids ...ID) ([]store.Link, error) {
	links, err := session.Links(ids...)
	return keepVisible(session.Authority(), links, func(link store.Link) string { return link.Group }), err
}

// visibleNames is Session.JobNames for the caller.
func visibleNames(session *store.Session) ([]store.JobName, error) {
	names, err := session.JobNames()
	return keepVisible(session.Authority(), names, func(name store.JobName) string { return name.FoldedGroup }), err
}

// refuseHiddenUpstream keeps a job from coming to follow one that the caller cannot see, and whose result
// it would be given. It may go on following one. old is nil for a new job.
func refuseHiddenUpstream(session *store.Session, spec schedule.Spec, old *store.Job) error {
	// A job that is given by name has no id yet, and is looked for only among those that the caller sees.
	added := slices.DeleteFunc(workflow.UpstreamIDs(spec), func(id ID) bool { return id == 0 })
	if len(added) == 0 || session.Authority().Visible().All() {
		return nil
	}
	if old != nil && follows(old.Schedule) {
		kept := workflow.UpstreamIDs(specOf(old.Schedule))
		added = slices.DeleteFunc(added, func(id ID) bool { return slices.Contains(kept, id) })
	}
	links, err := visibleLinks(session, added...)
	if err != nil {
		return err
	}
	for _, id := range added {
		if !slices.ContainsFunc(links, func(link store.Link) bool { return link.ID == id }) {
			return problem.InField(problem.Invalid, upstreamField, "there is no job %s", id.String())
		}
	}
	return nil
}
