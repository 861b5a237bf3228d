package firing

import (
	"cmp"
	"slices"

	"github.com/belfry/belfry/scheduler/internal/catalog"
	"github.com/belfry/belfry/scheduler/internal/cluster"
	"github.com/belfry/belfry/scheduler/internal/ledger"
	"github.com/belfry/belfry/scheduler/internal/queue"
	"github.com/belfry/belfry/scheduler/internal/roster"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// gap is due times of one job that were skipped or missed for one cause.
type gap struct {
	ledger.Decision
	job          *catalog.Job
	mark         *store.Mark
	blockedSince int64
}

// gapRows makes rows of the gaps, or extends a job's latest where one follows straight on from it.
func (s *settlement) gapRows() (rows queue.Gaps, err error) {
	ids := slices.DeleteFunc(store.IDsOf(s.gaps, func(g gap) store.ID { return g.mark.GapID }), func(id store.ID) bool { return id == 0 })
	stored, err := s.session.LockExecutions(ids...)
	if err != nil {
		return rows, err
	}
	latest := make(map[store.ID]store.Execution, len(stored))
	for _, row := range stored {
		latest[row.ID] = row
	}
	for _, g := range s.gaps {
		row, found := latest[g.mark.GapID]
		earlier := ledger.Decision{Status: row.Status, Reason: row.Reason, BlockerID: row.BlockerID, Last: row.LastScheduledAt}
		if found && ledger.Continues(g.job.Schedule, earlier, g.Decision) {
			row.DueCount, row.LastScheduledAt, row.FinishedAt = row.DueCount+g.Count, g.Last, s.now
			rows.Extended = append(rows.Extended, row)
		} else {
			row = queue.NewExecution(g.job, s.Queue.IDs.Next(s.now), g.First)
			row.Status, row.Reason, row.BlockerID = g.Status, g.Reason, g.BlockerID
			row.DueCount, row.LastScheduledAt, row.FinishedAt = g.Count, g.Last, s.now
			rows.Added = append(rows.Added, row)
			g.mark.GapID = row.ID
		}
		rows.Outcomes = append(rows.Outcomes, store.Outcome{
			JobID: row.JobID, ExecutionID: row.ID, Status: g.Status, Reason: g.Reason, BlockerID: g.BlockerID, BlockedSince: g.blockedSince,
			Count: g.Count, ListedAt: g.First, At: s.now, ByHour: ledger.ByHour(g.job.Schedule, g.First, g.Last, g.Count),
		})
	}
	return rows, nil
}

// evidence is what the nodes have written of themselves. It is read only when a due time was missed.
type evidence struct {
	cluster *cluster.Membership
	roster  *roster.Roster
	session *store.Session
	marks   []store.Mark

	wasRead  bool
	nodes    []store.Node
	workers  *roster.View
	refusals store.Refusals
	err      error
}

func (e *evidence) read() {
	if e.wasRead {
		return
	}
	e.wasRead = true
	oldest := store.Never
	for _, mark := range e.marks {
		oldest = min(oldest, mark.NextDueAt, cmp.Or(mark.CatchUpAt, store.Never))
	}
	e.workers, e.err = e.roster.Read(e.session, e.cluster.Clock.Millis())
	if e.err != nil {
		e.workers = &roster.View{}
		return
	}
	e.nodes, e.err = e.cluster.Evidence(e.session, oldest)
	if e.err == nil {
		e.refusals, e.err = e.session.RefusalsOf(store.IDsOf(e.marks, func(m store.Mark) store.ID { return m.JobID })...)
	}
}

func (e *evidence) why(j *catalog.Job, due int64) (store.Reason, int64) {
	e.read()
	if e.workers.Knows(j.Need) {
		return e.whyForWorkers(j, due)
	}
	reason, through := ledger.FromEvidence(e.nodes, func(node *store.Node) bool { return e.canRun(node, j) })(due)
	if reason != store.HandlerMissing || len(j.Labels) == 0 {
		return reason, through
	}
	// The same nodes are asked about the labels alone.
	byLabels, alsoThrough := ledger.FromEvidence(e.nodes, func(node *store.Node) bool { return j.Labels.MetBy(node.Labels) })(due)
	if byLabels == store.HandlerMissing {
		reason = store.NoMatchingNode
	}
	return reason, min(through, alsoThrough)
}

func (e *evidence) canRun(node *store.Node, j *catalog.Job) bool {
	return e.refusals.CanRun(node, j.ID, j.Need) && j.Labels.MetBy(node.Labels)
}

func (e *evidence) someNodeCanRun(j *catalog.Job) bool {
	e.read()
	return e.workers.Serves(j.Need, j.Labels) || slices.ContainsFunc(e.nodes, func(node store.Node) bool { return node.Leased && e.canRun(&node, j) })
}
