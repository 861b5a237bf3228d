package queue

import "github.com/belfry/belfry/scheduler/internal/store"

// Gate is what every attempt passes before it begins, whether its execution is born running or taken
// from the queue: its group must not be frozen, and its pool must have a place. A gate lasts for one
// transaction, and costs no statement unless a pool is locked.
//
// An execution with a pool passes only after LockPool. Only those who serve the pool's lines oldest
// first call that, so everyone else leaves such an execution in the queue.
type Gate struct {
	Now int64

	session *store.Session
	freezes store.Freezes
	free    map[string]int // The places of the locked pools.
}

// OpenGate returns the gate of a transaction.
func OpenGate(session *store.Session, now int64) (*Gate, error) {
	freezes, err := session.Freezes()
	return &Gate{Now: now, session: session, freezes: freezes}, err
}

// LockPool lets the gate give out a pool's free places. It reports false if another transaction is doing so.
func (g *Gate) LockPool(key string) (locked bool, err error) {
	places, locked, err := g.session.LockFreePool(key)
	if !locked {
		return false, err
	}
	taken, err := g.session.PlacesTaken()
	if g.free == nil {
		g.free = map[string]int{}
	}
	g.free[key] = places - taken[key]
	return true, err
}

// Freeze returns the freeze that holds an execution back, or nil.
func (g *Gate) Freeze(work *store.Work) *store.Freeze {
	return g.freezes.Holding(&work.QueueRow, work.Execution.JobGroup, g.Now)
}

// Admits reports whether an execution may begin an attempt now.
func (g *Gate) Admits(work *store.Work) bool {
	return (work.Pool == "" || g.free[work.Pool] > 0) && g.Freeze(work) == nil
}

// Begin gives an execution that the gate admits to a node, and starts its next attempt there.
func (g *Gate) Begin(work *store.Work, nodeID, nodeName string) {
	if work.Pool != "" {
		g.free[work.Pool]--
	}
	if work.FrozenBy != 0 {
		work.FrozenBy, work.ExpectedAt = 0, g.Now // The wait was not lateness.
	}
	Assign(work, nodeID, nodeName)
	begin(work, g.Now)
}

// SetAside moves a waiting execution that is frozen to a line that nobody reads until the freeze ends,
// where it keeps its age. It reports whether it did.
func (g *Gate) SetAside(work *store.Work) bool {
	freeze := g.Freeze(work)
	if freeze != nil {
		work.FrozenBy = freeze.ID
	}
	return freeze != nil
}

// moveToNewLines puts the unfinished executions of changed jobs in the lines where they now belong. They all move
// to their job's pool, even if they are running. Those that a freeze set aside go back, for the gate to judge again.
func (q *Queue) moveToNewLines(session *store.Session, changed []store.Job, rows []store.QueueRow) error {
	pools := make(map[store.ID]string, len(changed))
	for i := range changed {
		if rules, err := q.catalog.Rules(changed[i].Policy); err == nil {
			pools[changed[i].ID] = rules.PoolKey()
		}
	}
	moved, thawed := map[store.ID]bool{}, map[store.ID]bool{}
	for _, row := range rows {
		if pool, known := pools[row.JobID]; known && pool != row.Pool && !moved[row.JobID] {
			moved[row.JobID] = true
			if err := session.MoveToPool(row.JobID, pool); err != nil {
				return err
			}
		}
		if pool, known := pools[row.JobID]; known && pool != row.Pool && row.Lane == store.Gathering {
			if err := session.MovePartsToPool(row.ExecutionID, pool); err != nil {
				return err
			}
		}
		if row.FrozenBy != 0 && !thawed[row.JobID] {
			thawed[row.JobID] = true
			if err := session.ThawJob(row.JobID); err != nil {
				return err
			}
		}
	}
	return nil
}
