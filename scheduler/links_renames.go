package scheduler

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/belfry/belfry/internal/base/placeholder"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/templated"
	"github.com/belfry/belfry/scheduler/internal/workflow"
	"github.com/belfry/belfry/scheduler/job"
)

// A step's schedule names its upstream jobs by id, but its params name them in words, as ${result:NAME}.
// This file rewrites those params when an upstream job gets another name or group.

// noteRename remembers what a step was called, if a definition calls it something else.
// A system job is never renamed, since another name in the code declares another job.
func (c *change) noteRename(d *draft, next store.Definition) {
	if d.RootID == 0 || keyOf(d.Group, d.Name) == keyOf(next.Group, next.Name) {
		return
	}
	if c.renamed == nil {
		c.renamed = map[ID]store.Link{}
	}
	c.renamed[d.ID] = d.Link()
}

// followRenames gives a new version to each job whose params would otherwise lose a result that they use.
// A job that this change has saved already is left as its author wrote it, and relink checks it.
func (c *change) followRenames() error {
	if len(c.renamed) == 0 {
		return nil
	}
	after, _, err := workflowsWith(c.session, c.relinked...)
	if err != nil {
		return err
	}
	before, followers := maps.Clone(after), map[ID]bool{}
	for id, former := range c.renamed {
		before.Add(former)
		for _, follower := range after.Followers(id) {
			followers[follower.ID] = true
		}
	}
	for _, saved := range c.relinked {
		delete(followers, saved.ID)
	}
	for batch := range slices.Chunk(slices.Sorted(maps.Keys(followers)), store.BatchSize) {
		drafts, err := c.lock(batch...)
		for i := 0; i < len(drafts) && err == nil; i++ {
			err = c.followRenamesIn(drafts[i], before, after)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *change) followRenamesIn(d *draft, before, after workflow.Jobs) error {
	if !templated.IsMarked(d.Params) {
		return nil
	}
	public, err := c.values(d.Handler, d.Params, "")
	if err != nil {
		return err
	}
	// A node that lacks the key still sees the uses that are not sealed, and fails only if there are some.
	sealed, unreadable := c.node.Catalog.Values("{}", d.Secrets)
	uses := slices.Concat(templated.ResultUses(d.Handler, public), templated.ResultUses(d.Handler, sealed))
	newNames, allNamed := newResultNames(uses, d.ID, before, after)
	switch {
	case allNamed && len(newNames) == 0:
		return nil
	case !allNamed || !c.session.Authority().Reach.Has(d.Group) || c.readable(d.Definition) != nil:
		return refusalFor([]*workflow.Job{after[d.ID]})
	case unreadable != nil:
		return unreadable
	}
	templated.RenameResults(d.Handler, public, newNames)
	templated.RenameResults(d.Handler, sealed, newNames)
	encoded, err := json.Marshal(public)
	if err != nil {
		return err
	}
	d.Params = templated.Mark(string(encoded))
	if d.Secrets, err = c.seal(sealed); err != nil {
		return err
	}
	c.save(d, Edited, "params")
	return nil
}

// newResultNames maps each name that no longer leads a follower to the same upstream job to one that does.
// allNamed is false if some job has no name that a placeholder can hold.
func newResultNames(uses []templated.ResultUse, follower ID, before, after workflow.Jobs) (newNames map[string]string, allNamed bool) {
	newNames = map[string]string{}
	for _, use := range uses {
		meant := upstreamNamed(before, follower, use.Name)
		if meant == 0 || upstreamNamed(after, follower, use.Name) == meant {
			continue
		}
		choices := []string{after[meant].Name, after[meant].Group + "/" + after[meant].Name}
		chosen := slices.IndexFunc(choices, func(name string) bool {
			return placeholder.IsResultName(name) && upstreamNamed(after, follower, name) == meant
		})
		if chosen < 0 {
			return nil, false
		}
		newNames[use.Name] = choices[chosen]
	}
	return newNames, true
}

// upstreamNamed gives the id of the job whose result a follower gets under a name, or 0.
// It asks a run, so that names match just as they do in an attempt.
func upstreamNamed(jobs workflow.Jobs, follower ID, name string) ID {
	var upstream []job.Upstream
	ids := map[string]ID{}
	for _, id := range jobs[follower].After {
		if other := jobs[id]; other != nil {
			ids[id.String()] = id
			upstream = append(upstream, job.Upstream{JobGroup: other.Group, JobName: other.Name, Result: id.String()})
		}
	}
	var run job.Run
	run.SetUpstream(upstream)
	result, _ := run.Result(name)
	return ids[result]
}
