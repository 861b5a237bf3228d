package scheduler

import (
	"context"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// This file keeps one thing true: the pool that a job names exists. Changes to pools and to jobs both
// hold the job revision, so neither can come between the other's check and its write.

// PoolMember is a job that is in a pool.
type PoolMember struct {
	ID              ID
	Name, Group     string
	Enabled, System bool
}

// PoolMembers lists a pool's jobs, by group and name.
func (s *Scheduler) PoolMembers(ctx context.Context, id ID) ([]PoolMember, error) {
	session := s.store.Session(ctx)
	row, err := findPool(session, id)
	if err != nil {
		return nil, err
	}
	jobs, err := s.jobsByPool(session)
	return visibleMembers(session, jobs[row.FoldedName]), err
}

func visibleMembers(session *store.Session, members []PoolMember) []PoolMember {
	return keepVisible(session.Authority(), members, func(member PoolMember) string { return member.Group })
}

// jobsByPool gives the jobs of each pool, by its key.
func (s *Scheduler) jobsByPool(session *store.Session) (map[string][]PoolMember, error) {
	rows, err := session.JobsInPools()
	members := map[string][]PoolMember{}
	for _, row := range rows {
		rules, _ := s.node.Catalog.Rules(row.Policy) // Even a policy from a newer version gives its pool.
		key := rules.PoolKey()
		members[key] = append(members[key], PoolMember{ID: row.ID, Name: row.Name, Group: row.Group, Enabled: row.Enabled, System: row.System()})
	}
	return members, err
}

// someMembers names the first few of some jobs.
func someMembers(members []PoolMember) string {
	const most = 5
	var listed []string
	for _, member := range members[:min(len(members), most)] {
		listed = append(listed, member.Group+"/"+member.Name)
	}
	if len(members) > most {
		listed = append(listed, "…")
	}
	return strings.Join(listed, ", ")
}

// poolShelf is the names of the pools, by their keys, as one change has read them.
type poolShelf struct {
	session *store.Session
	names   map[string]string
}

// find gives a pool's name as the pool spells it, or nothing if there is no such pool.
func (p *poolShelf) find(name string) (string, error) {
	key := typed.Fold(name)
	if p.names[key] != "" {
		return p.names[key], nil
	}
	row, err := p.session.PoolNamed(name)
	if row == nil {
		return "", err
	}
	p.names[key] = row.Name
	return row.Name, nil
}

// checkPool blames a pool that does not exist, and otherwise spells its name as the pool does.
func checkPool(wrong *problem.Fields, d *Definition, guards guards) error {
	if d.Pool == "" || slices.ContainsFunc(*wrong, func(blamed problem.Field) bool { return blamed.Name == "pool" }) {
		return nil
	}
	name, err := guards.pools.find(d.Pool)
	if name == "" {
		wrong.Add("pool", "there is no pool %q: create it first", d.Pool)
	} else {
		d.Pool = name
	}
	return err
}

// requirePoolOf refuses to bring back a job whose pool has gone, since it would run with no limit or not at all.
func (c *change) requirePoolOf(d *draft) error {
	rules, _ := d.Policy.Rules() // The caller has seen that it can be read.
	if rules.Pool == "" {
		return nil
	}
	pool, err := c.session.PoolNamed(rules.Pool)
	if err == nil && pool == nil {
		return problem.New(problem.Conflict, "its pool %q no longer exists: create a pool of that name first", rules.Pool)
	}
	return err
}

// providePool creates the pool that a system job's code names, if there is none. To refuse instead would
// keep a new installation from starting, and so from ever being given the pool. One place is the safe guess.
func (c *change) providePool(ctx context.Context, code Definition) error {
	if code.Pool == "" {
		return nil
	}
	if pool, err := c.session.PoolNamed(code.Pool); pool != nil || err != nil {
		return err
	}
	c.session.AfterCommit(func() {
		c.config.Log.Warn("a system job names a pool that did not exist, so it was created with a limit of 1", "pool", code.Pool, "job", code.Name)
	})
	_, err := c.savePool(ctx, PoolDefinition{Name: code.Pool, Limit: 1}, store.Pool{})
	return err
}

// renamePoolInJobs gives a pool's jobs, and so their unfinished executions, its new name.
func (c *change) renamePoolInJobs(ctx context.Context, old, renamed store.Pool) error {
	jobs, err := c.jobsByPool(c.session)
	if err != nil {
		return err
	}
	var inCode []PoolMember
	var ids []ID
	for _, member := range jobs[old.FoldedName] {
		if member.System {
			inCode = append(inCode, member)
		} else {
			ids = append(ids, member.ID)
		}
	}
	if len(inCode) > 0 && old.FoldedName != renamed.FoldedName {
		return problem.InField(problem.Conflict, "name", "cannot change while system jobs name the pool in their code: %s", someMembers(inCode))
	}
	for batch := range slices.Chunk(ids, store.BatchSize) {
		drafts, err := c.open(batch...)
		if err != nil {
			return err
		}
		for _, d := range drafts {
			rules, err := d.Policy.Rules()
			if err != nil {
				return err
			}
			rules.Pool = renamed.Name
			d.Policy = rules.Policy()
			c.save(d, Edited, "pool")
		}
		if err := c.flush(ctx); err != nil {
			return err
		}
	}
	if err := c.renameInLimits(func(lists *LimitLists) *[]string { return &lists.Pools }, old.Name, renamed.Name); err != nil {
		return err
	}
	if err := c.renamePoolInTasks(old.FoldedName, renamed.FoldedName); err != nil {
		return err
	}
	return c.session.RenamePoolInQueue(old.FoldedName, renamed.FoldedName)
}
