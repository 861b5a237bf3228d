// Package workflow has the rules for jobs that run after jobs: which graphs are allowed (links.go),
// and what becomes of each step of a run (run.go). It is pure.
package workflow

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/schedule"
)

// Job is what the rules need to know of a job.
type Job struct {
	ID          store.ID
	Group, Name string
	Version     int
	Deleted     bool
	Hidden      bool       // Whoever reads the messages may not see it.
	After       []store.ID // Its upstream jobs. One that has none is a root.
	When        schedule.Condition
}

// Label names the job in a message.
func (j *Job) Label() string {
	if j.Hidden {
		return "…"
	}
	return j.Group + "/" + j.Name
}

// Jobs is some whole workflows, by the jobs' ids.
type Jobs map[store.ID]*Job

// Add reads a stored job. Of one that a newer version stored, it reads what it can.
func (jobs Jobs) Add(link store.Link) {
	var spec schedule.Spec
	_ = spec.UnmarshalJSON([]byte(link.Schedule))
	jobs[link.ID] = &Job{
		ID: link.ID, Group: link.Group, Name: link.Name, Version: link.Version, Deleted: link.DeletedIn != 0, After: UpstreamIDs(spec), When: spec.When,
	}
}

// UpstreamIDs lists the jobs that a schedule follows by their ids.
func UpstreamIDs(spec schedule.Spec) []store.ID {
	if spec.Kind != schedule.After {
		return nil
	}
	return store.IDsOf(spec.Jobs.Refs(), func(ref schedule.JobRef) store.ID { return store.ID(ref.ID) })
}

// Followers lists the jobs that run directly after one, but for deleted ones.
func (jobs Jobs) Followers(id store.ID) (followers []*Job) {
	for _, other := range jobs.inOrder() {
		if !other.Deleted && slices.Contains(other.After, id) {
			followers = append(followers, other)
		}
	}
	return followers
}

func (jobs Jobs) inOrder() []*Job {
	return slices.SortedFunc(maps.Values(jobs), func(a, b *Job) int { return cmp.Compare(a.ID, b.ID) })
}

// Checked is what Check has found.
type Checked struct {
	// Workflows has the jobs of each root, the root first and every job after its upstream jobs.
	// A job that nothing follows is a workflow of one.
	Workflows map[store.ID][]*Job
	// Faults has the jobs that break a rule. Those that only follow such a job are in neither map.
	Faults map[store.ID]*problem.Error
}

// FirstFault is the fault of the given job if it has one, or else any other, or nil.
func (c Checked) FirstFault(preferred store.ID) *problem.Error {
	if len(c.Faults) == 0 {
		return nil
	}
	return cmp.Or(c.Faults[preferred], c.Faults[slices.Min(slices.Collect(maps.Keys(c.Faults)))])
}

// Check finds each job's root. It refuses cycles, joins of different roots, upstream jobs that are
// gone, and workflows that are too large.
func (jobs Jobs) Check() Checked {
	w := &walk{jobs: jobs, roots: map[store.ID]*Job{}, onPath: map[store.ID]int{}}
	w.Checked = Checked{Workflows: map[store.ID][]*Job{}, Faults: map[store.ID]*problem.Error{}}
	for _, j := range jobs.inOrder() {
		if !j.Deleted {
			w.rootOf(j)
		}
	}
	return w.Checked
}

type walk struct {
	Checked
	jobs   Jobs
	roots  map[store.ID]*Job // The root of each job that has been visited. It is nil for one that has no root.
	path   []*Job
	onPath map[store.ID]int
}

func (w *walk) rootOf(j *Job) *Job {
	if root, visited := w.roots[j.ID]; visited {
		return root
	}
	if start, cycles := w.onPath[j.ID]; cycles {
		w.refuseCycle(w.path[start:])
		return nil
	}
	w.onPath[j.ID], w.path = len(w.path), append(w.path, j)
	root := w.sharedRoot(j)
	delete(w.onPath, j.ID)
	w.path = w.path[:len(w.path)-1]

	if root != nil && len(w.Workflows[root.ID]) == schedule.MostSteps {
		w.Faults[j.ID] = problem.New(problem.Invalid, "the workflow of %s would have more than %d steps", root.Label(), schedule.MostSteps)
		root = nil
	}
	w.roots[j.ID] = root
	if root != nil {
		w.Workflows[root.ID] = append(w.Workflows[root.ID], j)
	}
	return root
}

func (w *walk) sharedRoot(j *Job) *Job {
	shared, through := j, j
	for i, id := range j.After {
		upstream := w.jobs[id]
		switch {
		case upstream == nil:
			w.Faults[j.ID] = problem.New(problem.Invalid, "there is no job %s", id.String())
			return nil
		case upstream.Deleted:
			w.Faults[j.ID] = problem.New(problem.Invalid, "the job %s cannot run after %s, which is deleted", j.Label(), upstream.Label())
			return nil
		}
		root := w.rootOf(upstream)
		switch {
		case root == nil:
			return nil
		case i == 0:
			shared, through = root, upstream
		case root != shared:
			w.Faults[j.ID] = problem.New(problem.Invalid, "the job %s would join two workflows: %s belongs to that of %s, and %s to that of %s. A job's upstream jobs must descend from one root",
				j.Label(), through.Label(), shared.Label(), upstream.Label(), root.Label())
			return nil
		}
	}
	return shared
}

// refuseCycle takes jobs of which each runs after the next, and the last after the first.
func (w *walk) refuseCycle(cycle []*Job) {
	labels := []string{cycle[0].Label()}
	for _, j := range slices.Backward(cycle) {
		labels = append(labels, j.Label())
	}
	fault := problem.New(problem.Invalid, "these jobs would run after each other in a cycle: %s", strings.Join(labels, " → "))
	for _, j := range cycle {
		w.Faults[j.ID] = fault
	}
}

// Steps gives the undecided steps for a run of one of the checked workflows.
func Steps(workflow []*Job) []store.Step {
	steps, places := make([]store.Step, len(workflow)), make(map[store.ID]int, len(workflow))
	for place, j := range workflow {
		places[j.ID] = place
		steps[place] = store.Step{JobID: j.ID, Group: j.Group, Name: j.Name, When: j.When, Version: j.Version}
		for _, id := range j.After {
			steps[place].After = append(steps[place].After, places[id])
		}
	}
	return steps
}

// UpstreamFirst gives each item once, after those of the items that it follows, and otherwise in their order.
func UpstreamFirst[T comparable](items []T, upstreamOf func(T) []T) []T {
	waiting := make(map[T]bool, len(items))
	for _, item := range items {
		waiting[item] = true
	}
	ordered := make([]T, 0, len(items))
	var visit func(items []T)
	visit = func(items []T) {
		for _, item := range items {
			if waiting[item] {
				delete(waiting, item)
				visit(upstreamOf(item))
				ordered = append(ordered, item)
			}
		}
	}
	visit(items)
	return ordered
}

// Descends reports whether a job runs after another, directly or not.
func (jobs Jobs) Descends(id, from store.ID) bool {
	seen, next := map[store.ID]bool{}, []store.ID{id}
	for len(next) > 0 {
		last := jobs[next[len(next)-1]]
		next = next[:len(next)-1]
		if last == nil || seen[last.ID] {
			continue
		}
		if slices.Contains(last.After, from) {
			return true
		}
		seen[last.ID] = true
		next = append(next, last.After...)
	}
	return false
}
