package scheduler

import (
	"context"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/workflow"
)

// A stored fan-out names the job that gives its items by its id. People, code and files may give
// "group/name", or the name of a job in the same group.

// withSourceID gives the id of the upstream job that a fan-out's From names.
func withSourceID(from, group string, upstream []ID, find jobFinder) (string, error) {
	if id, err := ParseID(from); err == nil && slices.Contains(upstream, id) {
		return id.String(), nil
	}
	// Names can have slashes, so each way to read the text is tried.
	readings := [][2]string{{group, from}}
	for at := range len(from) {
		if from[at] == '/' {
			readings = append(readings, [2]string{from[:at], from[at+1:]})
		}
	}
	for _, reading := range slices.Backward(readings) {
		id, err := find(strings.TrimSpace(reading[0]), strings.TrimSpace(reading[1]))
		if err != nil || slices.Contains(upstream, id) {
			return id.String(), err
		}
	}
	return "", problem.InField(problem.Invalid, "fan_out.from", "must be one of the jobs that this job runs after")
}

// resolveSource is withSourceID for a definition whose schedule has been resolved.
func resolveSource(stored *store.Definition, find jobFinder) error {
	rules, err := stored.Policy.Rules()
	if err != nil || rules.FanOut.From == "" {
		return err
	}
	rules.FanOut.From, err = withSourceID(rules.FanOut.From, stored.Group, workflow.UpstreamIDs(specOf(stored.Schedule)), find)
	stored.Policy = rules.Policy()
	return err
}

// nameSource is the reverse of withSourceID. An id that no job has stays as it is.
func nameSource(f *FanOut, jobs workflow.Jobs) {
	if id, err := ParseID(f.From); err == nil && jobs[id] != nil {
		f.From = jobs[id].Group + "/" + jobs[id].Name
	}
}

// NameSources has fan-outs give the jobs that they take their items from by group and name, for people and for files.
func (s *Scheduler) NameSources(ctx context.Context, fanOuts ...*FanOut) error {
	var ids []ID
	for _, f := range fanOuts {
		if id, err := ParseID(f.From); err == nil {
			ids = append(ids, id)
		}
	}
	links, err := visibleLinks(s.store.Session(ctx), ids...)
	jobs := workflow.Jobs{}
	for _, link := range links {
		jobs.Add(link)
	}
	for _, f := range fanOuts {
		nameSource(f, jobs)
	}
	return err
}
