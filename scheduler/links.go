package scheduler

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/templated"
	"github.com/belfry/belfry/scheduler/internal/workflow"
	"github.com/belfry/belfry/scheduler/schedule"
)

// Every change to jobs ends with relink, which holds the workflows that it touched to their rules.
// Changes commit one at a time, under the job revision's lock, so two edits that would together make
// a cycle cannot both pass.

const upstreamField = "schedule.jobs"

// specOf reads what this version can of a stored schedule.
func specOf(stored string) (spec schedule.Spec) {
	_ = spec.UnmarshalJSON([]byte(stored))
	return spec
}

// follows reports whether a stored schedule is of the kind "after", without decoding it.
func follows(stored string) bool {
	return strings.Contains(stored, `"kind":"`+string(schedule.After)+`"`)
}

// proposal is a job as a change would leave it.
type proposal struct {
	store.Link
	results []templated.ResultUse // Those that its params refer to.
}

func (s *Scheduler) proposalOf(row *store.Job) proposal {
	p := proposal{Link: row.Link()}
	if templated.IsMarked(row.Params) && row.DeletedIn == 0 {
		values, _ := s.values(row.Handler, row.Params, "") // Params that cannot be read refer to nothing.
		p.results = templated.ResultUses(row.Handler, values)
	}
	return p
}

// concernsWorkflows reports whether the job is, was or needs to be in one.
func (p proposal) concernsWorkflows() bool {
	return p.RootID != 0 || follows(p.Schedule) || len(p.results) > 0
}

// workflowsWith reads the whole workflows that some jobs are in or would join, and lays the jobs over them.
// It also returns the links as they are stored.
func workflowsWith(session *store.Session, proposals ...proposal) (workflow.Jobs, map[ID]store.Link, error) {
	var ids []ID
	for _, p := range proposals {
		ids = append(append(ids, p.ID), workflow.UpstreamIDs(specOf(p.Schedule))...)
	}
	nearest, err := session.Links(ids...)
	if err != nil {
		return nil, nil, err
	}
	rest, err := session.LinksOfWorkflows(store.IDsOf(nearest, func(link store.Link) ID { return link.RootID })...)
	jobs, stored := workflow.Jobs{}, map[ID]store.Link{}
	visible := session.Authority().Visible()
	for _, link := range append(nearest, rest...) {
		stored[link.ID] = link
		jobs.Add(link)
		jobs[link.ID].Hidden = !visible.Has(link.Group)
	}
	for _, p := range proposals {
		jobs.Add(p.Link)
	}
	return jobs, stored, err
}

// unknownResult refuses a ${result:NAME} that is not of exactly one of the job's upstream jobs.
func (p proposal) unknownResult(jobs workflow.Jobs) *problem.Error {
	for _, use := range p.results {
		if upstreamNamed(jobs, p.ID, use.Name) == 0 {
			return problem.InField(problem.Invalid, "params."+use.Param,
				"uses the result of %q, which must be the name, or the group/name, of exactly one job that this job runs after", use.Name)
		}
	}
	return nil
}

// refuseBrokenRules gives the first fault of workflows that some jobs have been laid over.
func refuseBrokenRules(jobs workflow.Jobs, checked workflow.Checked, proposals []proposal) error {
	if fault := checked.FirstFault(proposals[len(proposals)-1].ID); fault != nil {
		return blameUpstream(fault)
	}
	for _, p := range proposals {
		if fault := p.unknownResult(jobs); fault != nil {
			return fault
		}
	}
	return nil
}

func blameUpstream(fault *problem.Error) *problem.Error {
	return &problem.Error{Kind: problem.Invalid, Fields: problem.Fields{{Name: upstreamField, Message: fault.Message}}}
}

// checkLinks refuses jobs that would break the rules of workflows, and stores nothing.
func checkLinks(session *store.Session, proposals ...proposal) error {
	if !proposals[len(proposals)-1].concernsWorkflows() {
		return nil
	}
	jobs, _, err := workflowsWith(session, proposals...)
	if err != nil {
		return err
	}
	return refuseBrokenRules(jobs, jobs.Check(), proposals)
}

// noteLinks remembers a saved job for relink.
func (c *change) noteLinks(d *draft, action Action) {
	if action == Enabled || action == Disabled || action == Rewound {
		return
	}
	p := c.proposalOf(&d.Job)
	if action == Undeleted {
		p.results = nil // It can be put right only once it is back.
	}
	if p.concernsWorkflows() {
		c.relinked = append(c.relinked, p)
	}
}

// relink checks the workflows of the jobs that have been saved, and stores which root each of their jobs has now.
func (c *change) relink() error {
	if len(c.relinked) == 0 {
		return nil
	}
	jobs, stored, err := workflowsWith(c.session, c.relinked...)
	if err != nil {
		return err
	}
	checked := jobs.Check()
	if err := refuseBrokenRules(jobs, checked, c.relinked); err != nil {
		return err
	}
	rootOf := map[ID]ID{}
	for rootID, members := range checked.Workflows {
		for _, member := range members {
			if len(members) > 1 {
				rootOf[member.ID] = rootID
			}
		}
	}
	var moved []store.Link
	var roots []ID
	for _, id := range slices.Sorted(maps.Keys(stored)) {
		link := stored[id]
		if link.RootID == id || rootOf[id] == id {
			roots = append(roots, id)
		}
		if link.RootID != rootOf[id] {
			link.RootID = rootOf[id]
			moved = append(moved, link)
		}
	}
	if err := c.session.ReviseRoots(roots, c.revision); err != nil {
		return err
	}
	return c.session.SaveRoots(moved)
}

// listNames joins the first few names.
func listNames(names []string) string {
	const most = 10
	if len(names) > most {
		names = append(names[:most:most], "…")
	}
	return strings.Join(names, ", ")
}

// refuseFollowed refuses to delete a job that others run after.
func (c *change) refuseFollowed(d *draft) error {
	if d.RootID == 0 {
		return nil
	}
	jobs, _, err := workflowsWith(c.session, slices.Concat(c.relinked, []proposal{{Link: d.Link()}})...)
	if err != nil {
		return err
	}
	if refusal := refusalFor(jobs.Followers(d.ID)); refusal != nil {
		return refusal
	}
	return nil
}

// refusalFor says why a job that has these followers cannot be deleted. It is nil if there are none.
func refusalFor(followers []*workflow.Job) *problem.Error {
	var labels []string
	for _, follower := range followers {
		if follower.Hidden {
			return problem.New(problem.Conflict, "a job of another group runs after this one: ask an admin to change or delete it first")
		}
		labels = append(labels, follower.Label())
	}
	if len(labels) == 0 {
		return nil
	}
	return problem.New(problem.Conflict, "other jobs run after this one, so change or delete them first: %s", listNames(labels))
}

// refuseUndeleting refuses to bring a job back into a workflow whose rules it would break.
func (c *change) refuseUndeleting(d *draft) error {
	back := proposal{Link: d.Link()}
	back.DeletedIn = 0
	if !back.concernsWorkflows() {
		return nil
	}
	jobs, _, err := workflowsWith(c.session, slices.Concat(c.relinked, []proposal{back})...)
	if err != nil {
		return err
	}
	if fault := jobs.Check().FirstFault(d.ID); fault != nil {
		return &problem.Error{Kind: problem.Conflict, Message: fault.Message}
	}
	return nil
}

// upstreamFirst puts ids in an order in which each job comes after those of them that it follows.
func (s *Scheduler) upstreamFirst(ctx context.Context, ids []ID) ([]ID, error) {
	links, err := s.store.Session(ctx).Links(ids...)
	upstream := make(map[ID][]ID, len(links))
	for _, link := range links {
		if follows(link.Schedule) {
			upstream[link.ID] = workflow.UpstreamIDs(specOf(link.Schedule))
		}
	}
	return workflow.UpstreamFirst(slices.Sorted(slices.Values(ids)), func(id ID) []ID { return upstream[id] }), err
}
