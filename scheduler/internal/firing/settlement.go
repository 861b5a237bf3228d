package firing

import (
	"cmp"

	"github.com/belfry/belfry/scheduler/internal/catalog"
	"github.com/belfry/belfry/scheduler/internal/coord"
	"github.com/belfry/belfry/scheduler/internal/ledger"
	"github.com/belfry/belfry/scheduler/internal/queue"
	"github.com/belfry/belfry/scheduler/internal/running"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
)

// mostWaiting is how many executions of one job may wait for a slot. Only a job that allows overlap
// can have more than one, and without a bound it could fill the queue.
const mostWaiting = 100

// settlement is one transaction's worth of the ledger's decisions, turned into rows.
type settlement struct {
	*Firer
	session *store.Session
	mode    ledger.Mode
	claims  map[store.ID]claim
	launch  *running.Launch // Nil unless this node has claimed the due times.

	now      int64
	evidence evidence
	gate     *queue.Gate
	holdUps  holdUps

	// comeBackAt has every job whose mark was locked: when to look at it again, or 0 for no need.
	comeBackAt map[store.ID]int64
	enqueued   []*store.Work
	turns      []*turn
	gaps       []gap
}

// Close settles what has come due under schedules that a change is about to end, so that disabling
// or editing a job drops no due time. The caller holds the marks, and stores them.
func (f *Firer) Close(session *store.Session, marks []store.Mark) (queued bool, err error) {
	s := &settlement{Firer: f, session: session, mode: ledger.Close}
	err = s.settle(marks)
	return len(s.enqueued) > 0, err
}

// settle updates the locked marks in place, and stores them with their due times' rows.
func (s *settlement) settle(marks []store.Mark) error {
	s.now, s.comeBackAt = s.clock.Millis(), make(map[store.ID]int64, len(marks))
	due, before := make([]*store.Mark, 0, len(marks)), make([]store.Mark, 0, len(marks))
	for i := range marks {
		mark := &marks[i]
		s.comeBackAt[mark.JobID] = 0
		if mark.NextDueAt <= s.now || mark.CatchUpAt != 0 || s.claims[mark.JobID].fromCode {
			due, before = append(due, mark), append(before, *mark)
		}
	}
	if len(due) == 0 {
		return nil
	}
	s.evidence = evidence{cluster: s.Cluster, roster: s.Catalog.Workers, session: s.session, marks: before}
	jobs, err := s.Catalog.JobsAt(s.session, before)
	if err != nil {
		return err
	}
	blockers, err := queue.Blockers(s.session, jobs)
	if err != nil {
		return err
	}
	waiting, err := s.countWaiting(jobs)
	if err != nil {
		return err
	}
	if s.gate, err = queue.OpenGate(s.session, s.now); err != nil {
		return err
	}
	if err := s.holdUps.read(s.session, jobs, blockers, waiting); err != nil {
		return err
	}
	for _, mark := range due {
		j := jobs[mark.JobID]
		// A claim can be older than the job's last change.
		if j == nil || !j.Enabled || s.mode == ledger.Claim && !s.Catalog.CanRun(j) {
			continue
		}
		if err := s.decide(j, mark, blockers[j.ID], mostWaiting-waiting[j.ID]); err != nil {
			return err
		}
	}
	gaps, err := s.gapRows()
	if err != nil {
		return err
	}
	moved := make([]store.Mark, 0, len(due))
	for i, mark := range due {
		if *mark != before[i] {
			moved = append(moved, *mark)
		}
	}
	if err := s.Queue.Enqueue(s.session, s.enqueued...); err != nil {
		return err
	}
	if err := s.storeTurns(); err != nil {
		return err
	}
	if err := s.session.MoveMarks(moved); err != nil {
		return err
	}
	return s.Queue.StoreGaps(s.session, gaps)
}

// countWaiting asks SQL only about jobs whose executions could wait: for a pool, for their parts, or for a slot of this node.
func (s *settlement) countWaiting(jobs map[store.ID]*catalog.Job) (map[store.ID]int, error) {
	if s.mode != ledger.Claim {
		return nil, nil
	}
	lacksSlots := s.Runner.OpenSlots() < len(jobs)
	var overlapping []store.ID
	for id, j := range jobs {
		if !j.ForbidsOverlap && (lacksSlots || s.Catalog.Workers.View().Knows(j.Need) || j.Pool != "" || j.FansOut) {
			overlapping = append(overlapping, id)
		}
	}
	return s.session.CountWaiting(overlapping)
}

func (s *settlement) decide(j *catalog.Job, mark *store.Mark, blocker *store.QueueRow, room int) error {
	situation := ledger.Situation{
		Mode: s.mode, Schedule: j.Schedule, ForbidsOverlap: j.ForbidsOverlap, CatchesUp: j.CatchesUp, LateLimit: j.LateLimit,
		Mark: *mark, Now: s.now, Window: s.Window.Milliseconds(), Room: room, ClaimedAt: s.claims[j.ID].At,
		Why: func(due int64) (store.Reason, int64) { return s.evidence.why(j, due) },
	}
	if c := s.claims[j.ID]; c.fromCode && j.CodeDiffers && s.Catalog.StillDueInCode(j, c.Due) {
		situation.OldScheduleDue = c.Due
	}
	blockedSince := s.now
	if blocker != nil {
		situation.Blocker = &ledger.Blocker{ID: blocker.ExecutionID, OverlapsThrough: s.overlapsThrough(j, blocker)}
		blockedSince = max(cmp.Or(blocker.StartedAt, blocker.ExpectedAt), s.thawedAt(j, blocker))
	}
	s.addHoldUps(&situation, j, blocker)
	if err := s.addTurns(&situation, j, blocker); err != nil {
		return err
	}
	if s.mode == ledger.Close && !s.evidence.someNodeCanRun(j) {
		situation.Room = 0
	}
	plan := ledger.Settle(situation)
	if s.evidence.err != nil { // The plan was made without the evidence that it asked for.
		return s.evidence.err
	}
	*mark, s.comeBackAt[j.ID] = plan.Mark, plan.ComeBackAt
	if len(plan.Decisions) == 1 && plan.Decisions[0].Status == store.Queued {
		mark.GapID = 0 // Nothing can extend that gap now, and marks that are alike are cheaper to store.
	}
	var latest store.ID
	turn := s.turnFor(j, plan, blocker)
	for _, decision := range plan.Decisions {
		if decision.Kept {
			continue
		}
		if decision.Status == store.Queued {
			latest = s.enqueue(j, mark, decision, turn)
			continue
		}
		if decision.Reason == store.Overlap && decision.BlockerID == 0 {
			decision.BlockerID = latest // It had no id yet when the plan was made.
		}
		s.gaps = append(s.gaps, gap{Decision: decision, job: j, mark: mark, blockedSince: blockedSince})
	}
	if plan.BlockerSetsNextDue {
		blocker.SetsNextDue = true
		return s.session.SaveQueueRows([]store.QueueRow{*blocker})
	}
	return nil
}

// overlapsThrough takes Belfry's own delays out of how long an execution is known to have lasted.
func (s *settlement) overlapsThrough(j *catalog.Job, row *store.QueueRow) int64 {
	startedAt, knownUntil := row.StartedAt, s.now
	calledAt, returnedAt, here := s.Runner.Times(row.ExecutionID)
	firstAttempt := row.Retries == 0 && row.Epoch == 0
	switch {
	case here && firstAttempt:
		startedAt, knownUntil = calledAt, cmp.Or(returnedAt, s.now)
	case here:
		knownUntil = cmp.Or(returnedAt, s.now)
	case row.Owner == "":
		knownUntil = min(row.NotBefore, s.now)
	case s.Cluster.MayBeBehind(row.Owner) && s.now-startedAt < coord.ClaimLife.Milliseconds():
		knownUntil = startedAt
	case s.mode == ledger.Claim && !store.IsWorker(row.Owner) && s.now-startedAt < s.Window.Milliseconds()/2:
		knownUntil = startedAt // Its node takes a moment to notice that it is behind, and another to say so.
	}
	if startedAt == 0 {
		return min(row.ExpectedAt, s.now) // Until then only its jitter keeps it waiting, which is no delay of Belfry's.
	}
	return knownUntil - s.ownDelayOf(j, row, max(startedAt-row.ExpectedAt, 0)+row.Waited)
}

// enqueue makes an execution of a due time, which starts on this node at once if there is a slot
// and it need not wait its turn.
func (s *settlement) enqueue(j *catalog.Job, mark *store.Mark, decision ledger.Decision, turn *turn) store.ID {
	id := store.DueID(mark.JobNumber, decision.First)
	// A change has no second try, so it takes no chance of the id being in use.
	if s.mode == ledger.Close || s.claims[j.ID].idTaken {
		id = s.Queue.IDs.Next(s.now)
	}
	work := queue.NewWork(j, id, decision.First)
	if decision.CatchUp {
		work.Execution.Trigger = job.TriggerCatchUp
	}
	queue.PutOffByJitter(work, j)
	if turn != nil {
		turn.works = append(turn.works, work)
		return id
	}
	if s.launch != nil && work.NotBefore <= s.now {
		s.launch.TryBegin(s.gate, work)
	}
	s.enqueued = append(s.enqueued, work)
	return id
}
