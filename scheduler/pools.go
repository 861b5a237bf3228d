package scheduler

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/internal/store"
)

const (
	// PoolLimit is the highest limit that a pool can have.
	PoolLimit = 100_000
	// MostPools is how many pools there can be.
	MostPools = 1000
)

// PoolDefinition is all that an admin says about a pool.
type PoolDefinition struct {
	Name  string
	Limit int // How many attempts of its jobs run at once, in the whole cluster.
}

// Validate tidies the definition, and reports all that is wrong with it.
func (d *PoolDefinition) Validate() error {
	var wrong problem.Fields
	d.Name = typed.Name(&wrong, "name", d.Name)
	if d.Limit < 1 || d.Limit > PoolLimit {
		wrong.Add("limit", "must be from %d to %d", 1, PoolLimit)
	}
	return wrong.Err()
}

// Pool bounds how many attempts of its jobs run at once.
type Pool struct {
	PoolDefinition
	ID                   ID
	Version              int
	CreatedAt, UpdatedAt time.Time

	// PoolDefinitions leaves these out.
	Running int // It exceeds the limit only for a while after that was lowered, or after a running job was moved in.
	Waiting int // Executions whose time has come, and that no node has.
	Jobs    int
	// WaitingTasks are the tasks whose time has come, up to PoolTaskCountLimit. Waiting leaves them out.
	WaitingTasks int
}

func poolOf(row store.Pool) Pool {
	return Pool{
		PoolDefinition: PoolDefinition{Name: row.Name, Limit: row.Places},
		ID:             row.ID, Version: row.Version, CreatedAt: instant(row.CreatedAt), UpdatedAt: instant(row.UpdatedAt),
	}
}

// PoolDefinitions lists the pools by name, and counts nothing.
func (s *Scheduler) PoolDefinitions(ctx context.Context) ([]Pool, error) {
	rows, err := s.store.Session(ctx).Pools()
	pools := make([]Pool, len(rows))
	for i, row := range rows {
		pools[i] = poolOf(row)
	}
	return pools, err
}

// Pools lists the pools by name, with how they are used.
func (s *Scheduler) Pools(ctx context.Context) ([]Pool, error) {
	pools, err := s.PoolDefinitions(ctx)
	if err != nil {
		return nil, err
	}
	return pools, s.countUse(s.store.Session(ctx), pools)
}

// Pool returns one pool, with how it is used.
func (s *Scheduler) Pool(ctx context.Context, id ID) (Pool, error) {
	session := s.store.Session(ctx)
	row, err := findPool(session, id)
	if err != nil {
		return Pool{}, err
	}
	pools := []Pool{poolOf(row)}
	err = s.countUse(session, pools)
	return pools[0], err
}

func (s *Scheduler) countUse(session *store.Session, pools []Pool) error {
	if len(pools) == 0 {
		return nil
	}
	running, err := session.PlacesTaken()
	if err != nil {
		return err
	}
	waiting, err := session.WaitingInPools(s.clock.Millis())
	if err != nil {
		return err
	}
	tasks, err := tasksWaitingInPools(session, s.clock.Millis())
	if err != nil {
		return err
	}
	jobs, err := s.jobsByPool(session)
	for i := range pools {
		key := typed.Fold(pools[i].Name)
		pools[i].Running, pools[i].Waiting, pools[i].Jobs = running[key], waiting[key], len(visibleMembers(session, jobs[key]))
		pools[i].WaitingTasks = tasks[key]
	}
	return err
}

// ExecutionsInPool returns the oldest of the executions that have a pool's places, and of those that wait for one.
// Tasks wait behind the executions of jobs.
func (s *Scheduler) ExecutionsInPool(ctx context.Context, pool Pool, limit int) (running, next []Execution, err error) {
	session, key := s.store.Session(ctx), typed.Fold(pool.Name)
	inOrder := func(ids []ID, err error) ([]Execution, error) {
		if err != nil {
			return nil, err
		}
		rows, err := session.Executions(ids...)
		if err != nil {
			return nil, err
		}
		rows, err = keepJobsIn(session, session.Authority().ListHistory, rows, func(row store.Execution) ID { return row.JobID })
		if err != nil {
			return nil, err
		}
		slices.SortFunc(rows, func(a, b store.Execution) int { return slices.Index(ids, a.ID) - slices.Index(ids, b.ID) })
		return s.readerFor(ctx).executions(rows)
	}
	if running, err = inOrder(session.RunningInPool(key, limit)); err != nil {
		return nil, nil, err
	}
	ofJobs, err := session.NextInPool(key, limit, s.clock.Millis())
	if err != nil {
		return nil, nil, err
	}
	tasks, err := nextTasksInPool(session, key, limit, s.clock.Millis())
	next, err = inOrder(append(ofJobs, tasks...)[:min(len(ofJobs)+len(tasks), limit)], err)
	return running, next, err
}

func findPool(session *store.Session, id ID) (store.Pool, error) {
	row, err := session.Pool(id)
	switch {
	case err != nil:
		return store.Pool{}, err
	case row == nil:
		return store.Pool{}, problem.New(problem.NotFound, "there is no pool %s", id.String())
	}
	return *row, nil
}

// CreatePool stores a new pool.
func (s *Scheduler) CreatePool(ctx context.Context, definition PoolDefinition) (Pool, error) {
	var row store.Pool
	err := s.change(ctx, func(c *change) (err error) {
		row, err = c.savePool(ctx, definition, store.Pool{})
		return err
	})
	return poolOf(row), err
}

// UpdatePool replaces a pool's definition, unless it has been edited since the given version. Version 0
// replaces whatever is there. Its jobs follow a new name, and a lower limit stops nothing that is running.
func (s *Scheduler) UpdatePool(ctx context.Context, id ID, version int, definition PoolDefinition) (Pool, error) {
	err := s.change(ctx, func(c *change) error {
		old, err := findPool(c.session, id)
		if err != nil {
			return err
		}
		if version != 0 && version != old.Version {
			return problem.New(problem.Conflict, "someone else has edited this pool meanwhile: open it again to see their changes")
		}
		_, err = c.savePool(ctx, definition, old)
		c.movedWork = true
		return err
	})
	if err != nil {
		return Pool{}, err
	}
	return s.Pool(ctx, id)
}

// savePool stores what a definition makes of old, which is zero for a new pool.
func (c *change) savePool(ctx context.Context, definition PoolDefinition, old store.Pool) (store.Pool, error) {
	if err := definition.Validate(); err != nil {
		return old, err
	}
	if poolOf(old).PoolDefinition == definition {
		return old, nil
	}
	row := old
	row.Name, row.FoldedName, row.Places = definition.Name, typed.Fold(definition.Name), definition.Limit
	row.Version, row.UpdatedAt = old.Version+1, c.now
	if err := c.requireRoomForPool(row); err != nil {
		return old, err
	}
	action := "pool.edit"
	if old.ID == 0 {
		action, row.CreatedAt = "pool.create", c.now
	}
	if err := c.session.SavePool(&row); err != nil {
		return old, err
	}
	c.entries = append(c.entries, poolEntry(action, row, poolChanges(old, row)))
	if old.ID != 0 && old.Name != row.Name {
		return row, c.renamePoolInJobs(ctx, old, row)
	}
	return row, nil
}

func (c *change) requireRoomForPool(row store.Pool) error {
	pools, err := c.session.Pools()
	if row.ID == 0 && len(pools) >= MostPools {
		return problem.New(problem.Conflict, "there are %d pools already, which is the limit", MostPools)
	}
	for _, other := range pools {
		if other.FoldedName == row.FoldedName && other.ID != row.ID {
			return problem.InField(problem.Conflict, "name", "is taken by another pool")
		}
	}
	return err
}

func poolChanges(was, is store.Pool) string {
	if was.ID == 0 {
		return fmt.Sprint("limit ", is.Places)
	}
	var changes []string
	if was.Places != is.Places {
		changes = append(changes, fmt.Sprintf("limit %d → %d", was.Places, is.Places))
	}
	if was.Name != is.Name {
		changes = append(changes, fmt.Sprintf("name %s → %s", was.Name, is.Name))
	}
	return strings.Join(changes, ", ")
}

// DeletePool removes a pool that no job and no unfinished execution is in.
func (s *Scheduler) DeletePool(ctx context.Context, id ID) error {
	return s.change(ctx, func(c *change) error {
		row, err := findPool(c.session, id)
		if err != nil {
			return err
		}
		jobs, err := c.jobsByPool(c.session)
		if err != nil {
			return err
		}
		if members := jobs[row.FoldedName]; len(members) > 0 {
			return &problem.Error{Kind: problem.Conflict, Message: phrase.Count(len(members),
				"%d job is in this pool, so change or delete it first: %s", "%d jobs are in this pool, so change or delete them first: %s",
				len(members), someMembers(members))}
		}
		unfinished, err := c.session.CountInPool(row.FoldedName)
		if err != nil {
			return err
		}
		if unfinished > 0 {
			return problem.New(problem.Conflict, "executions in this pool have not finished yet: delete it when they have")
		}
		tasks, err := c.session.TasksInPool(row.FoldedName, 1)
		if err != nil {
			return err
		}
		if len(tasks) > 0 {
			return problem.New(problem.Conflict, "tasks in this pool have not finished yet, such as %s: cancel them, or delete it when they have", tasks[0].Slot.String())
		}
		c.entries = append(c.entries, poolEntry("pool.delete", row, ""))
		return c.session.DeletePool(id)
	})
}

func poolEntry(action string, row store.Pool, detail string) audit.Entry {
	return audit.Entry{Action: action, SubjectKind: "pool", SubjectID: row.ID.String(), Subject: row.Name, Detail: detail}
}
