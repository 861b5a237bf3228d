package engine

import (
	"context"
	"errors"
	"time"

	"github.com/go-co-op/gocron/v2"

	"github.com/belfry/belfry/scheduler/internal/cluster"
	"github.com/belfry/belfry/scheduler/internal/coord"
)

// choreInterval is how often the leader does each chore.
const choreInterval = 500 * time.Millisecond

// AddChore gives the leader something to do twice a second. Call it before Run. Two leaders can overlap.
func (n *Node) AddChore(name string, chore func(context.Context) error) { n.chores[name] = chore }

// lead runs the leader's chores on a gocron scheduler of their own: gocron calls no locker once it
// has an elector.
func (n *Node) lead(ctx context.Context) {
	house, err := n.scheduleChores(ctx)
	if err != nil {
		n.cfg.Log.Error("the leader's chores cannot start on this node", "error", err)
		return
	}
	house.Start()
	<-ctx.Done()
	n.Cluster.Report("stopping the leader's chores", house.Shutdown())
	resign, cancel := context.WithTimeout(context.WithoutCancel(ctx), n.Cluster.CallTimeout())
	defer cancel()
	n.Cluster.Report("resigning", n.Cluster.Coord.Resign(resign))
}

func (n *Node) scheduleChores(ctx context.Context) (gocron.Scheduler, error) {
	// The term is short so that a dead leader is replaced well before its work can be taken over.
	elector := coord.Elector{Client: n.Cluster.Coord, Term: max(n.cfg.Lease/3, 3*choreInterval)}
	// This gocron keeps the machine's clock. With the cluster's, a step back would put the chores off.
	house, err := gocron.NewScheduler(gocron.WithDistributedElector(eligible{n.Cluster, elector}))
	if err != nil {
		return nil, err
	}
	for name, chore := range n.chores {
		_, err := house.NewJob(gocron.DurationJob(choreInterval), gocron.NewTask(func() { n.Cluster.Report(name, n.Cluster.CallSQL(ctx, chore)) }),
			gocron.WithName(name), gocron.WithSingletonMode(gocron.LimitModeReschedule), gocron.WithStartAt(gocron.WithStartImmediately()))
		if err != nil {
			return nil, err
		}
	}
	return house, nil
}

var errCutOff = errors.New("this node cannot reach the database")

// eligible keeps a node that cannot reach SQL from holding a seat whose work it cannot do.
type eligible struct {
	cluster *cluster.Membership
	elector coord.Elector
}

func (e eligible) IsLeader(ctx context.Context) error {
	if !e.cluster.ReachesSQL() {
		return errCutOff
	}
	return e.elector.IsLeader(ctx)
}
