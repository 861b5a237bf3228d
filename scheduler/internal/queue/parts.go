package queue

import (
	"fmt"
	"slices"

	"github.com/belfry/belfry/scheduler/internal/store"
)

// An execution that fans out is taken like any other. In place of calling a handler, its node works
// out its parts. From then on it gathers: it stays in the queue with no node, and keeps its job's lock,
// until the transaction that ends its last part ends it too.

// Gathers reports whether an execution waits for its parts.
func Gathers(w *store.Work) bool { return w.Lane == store.Gathering }

// gathering is a locked execution that waits for its parts, as one transaction moves it on.
type gathering struct {
	store.FanOut
	whole *store.Work
	// places has a node's id, or "", for each waiting part that may now enter the queue.
	places []string
	moved  bool // The execution itself has changed.
}

// saveParts stores all that some works mean for parts. It returns the works that are executions,
// together with the executions whose last parts have ended.
func (q *Queue) saveParts(session *store.Session, works []*store.Work) ([]*store.Work, error) {
	concernsParts := func(w *store.Work) bool { return w.IsPart() || Gathers(w) }
	if !slices.ContainsFunc(works, concernsParts) {
		return works, nil
	}
	var executions, parts []*store.Work
	for _, work := range works {
		if work.IsPart() {
			parts = append(parts, work)
		} else {
			executions = append(executions, work)
		}
	}
	ended, err := q.storeParts(session, parts)
	if err != nil {
		return nil, err
	}
	gatherings, err := lockGatherings(session, executions, ended)
	if err != nil {
		return nil, err
	}
	if err := q.moveOn(session, gatherings); err != nil {
		return nil, err
	}
	for _, g := range gatherings {
		if g.moved && !slices.Contains(executions, g.whole) {
			executions = append(executions, g.whole)
		}
	}
	return executions, nil
}

// storeParts stores parts whose queue rows are locked, and returns those that have ended.
func (q *Queue) storeParts(session *store.Session, parts []*store.Work) (ended []*store.Work, err error) {
	var unfinished []store.QueueRow
	var finished []store.QueueKey
	for _, part := range parts {
		if part.Cancelled && !part.Execution.Status.Finished() && part.Execution.Status != store.Running {
			cancelWaiting(part, q.clock.Millis())
		}
		if part.Execution.Status.Finished() {
			ended, finished = append(ended, part), append(finished, part.QueueKey)
		} else {
			unfinished = append(unfinished, part.QueueRow)
		}
	}
	if err := session.SaveQueueRows(unfinished); err != nil {
		return nil, err
	}
	if err := saveHistory(session, parts); err != nil {
		return nil, err
	}
	return ended, session.DeleteQueueRows(finished)
}

// KeysOfWhole are the places in which the row of a part's execution can be.
func KeysOfWhole(part *store.Work) []store.QueueKey {
	whole := store.Execution{ID: part.Execution.Part.Of, JobID: part.Execution.JobID}
	return whole.QueueKeys()
}

// lockGatherings returns those of the executions that gather, and the executions of the ended parts
// with those parts counted.
func lockGatherings(session *store.Session, executions, ended []*store.Work) ([]*gathering, error) {
	var gatherings []*gathering
	byID := map[store.ID]*gathering{}
	add := func(works []*store.Work) {
		for _, work := range works {
			if Gathers(work) {
				byID[work.ExecutionID] = &gathering{whole: work}
				gatherings = append(gatherings, byID[work.ExecutionID])
			}
		}
	}
	add(executions)

	var keys []store.QueueKey
	lacking := map[store.ID]bool{}
	for _, part := range ended {
		if id := part.Execution.Part.Of; byID[id] == nil && !lacking[id] {
			lacking[id], keys = true, append(keys, KeysOfWhole(part)...)
		}
	}
	rows, err := session.LockQueueRows(keys)
	if err != nil {
		return nil, err
	}
	wholes, err := session.WithExecutions(slices.DeleteFunc(rows, func(row store.QueueRow) bool { return !lacking[row.ExecutionID] }))
	if err != nil {
		return nil, err
	}
	add(wholes)

	stored, err := session.FanOuts(store.IDsOf(gatherings, func(g *gathering) store.ID { return g.whole.ExecutionID })...)
	for _, row := range stored {
		byID[row.ExecutionID].FanOut = row
	}
	for _, part := range ended {
		if g := byID[part.Execution.Part.Of]; g != nil {
			g.Ended++
			g.places = append(g.places, part.Owner) // The next part goes where there is room now.
		}
	}
	return gatherings, err
}

// moveOn splits, cancels or goes on with each execution, and ends those whose parts all have.
func (q *Queue) moveOn(session *store.Session, gatherings []*gathering) error {
	var added []store.Execution
	var admitted []store.QueueRow
	var fanOuts []store.FanOut
	for _, g := range gatherings {
		var entering []store.Execution
		var err error
		switch split := g.whole.Split; {
		case split != nil && g.whole.Cancelled:
			finish(g.whole, store.Cancelled, q.clock.Millis())
			continue
		case split != nil && g.ExecutionID == 0:
			parts := q.newParts(g, split)
			added, entering = append(added, parts...), parts[:len(g.places)]
		case split != nil:
			entering, err = reopenParts(session, g, split)
		case g.whole.Cancelled:
			err = q.cancelParts(session, g)
		default:
			entering, err = g.nextParts(session)
		}
		if err != nil {
			return err
		}
		rows, err := q.admit(session, g, entering)
		if err != nil {
			return err
		}
		admitted, fanOuts = append(admitted, rows...), append(fanOuts, g.FanOut)
		if g.Ended >= g.Total {
			if err := q.conclude(session, g); err != nil {
				return err
			}
		}
	}
	if err := session.AddParts(added); err != nil {
		return err
	}
	if len(admitted) > 0 {
		session.AfterCommit(q.WakeTakers)
	}
	if err := session.AddQueueRows(admitted); err != nil {
		return err
	}
	return session.SaveFanOuts(fanOuts)
}

// nextParts reads as many of the parts that are held back as there are places for.
func (g *gathering) nextParts(session *store.Session) ([]store.Execution, error) {
	if len(g.places) == 0 || g.NextIndex >= g.Total {
		return nil, nil
	}
	return session.PartsOf(store.PartQuery{ExecutionID: g.ExecutionID, Status: store.Queued, From: g.NextIndex, Limit: len(g.places)})
}

// cancelParts ends the parts that wait, and flags the running ones for their nodes. After that it has nothing to add.
func (q *Queue) cancelParts(session *store.Session, g *gathering) error {
	if len(g.places) > 0 {
		return nil // This is a part's ending, which comes after the cancel.
	}
	heldBack, err := session.CancelPartsFrom(g.ExecutionID, g.NextIndex, q.clock.Millis())
	if err != nil {
		return err
	}
	rows, err := session.LockQueuedParts(g.ExecutionID)
	if err != nil {
		return err
	}
	parts, err := session.WithExecutions(rows)
	if err != nil {
		return err
	}
	for _, part := range parts {
		part.Cancelled = true
	}
	session.AfterCommit(q.WakeHolders)
	ended, err := q.storeParts(session, parts)
	g.Ended, g.NextIndex = g.Ended+heldBack+len(ended), g.Total
	return err
}

// conclude gives an execution the outcome of its parts.
func (q *Queue) conclude(session *store.Session, g *gathering) error {
	counts, err := session.CountParts(g.ExecutionID)
	if err != nil {
		return err
	}
	x, status := &g.whole.Execution, store.Success
	switch {
	case counts[store.Cancelled] > 0:
		status, x.Summary = store.Cancelled, "cancelled"
	case counts[store.Failed] > 0:
		first, err := session.PartsOf(store.PartQuery{ExecutionID: g.ExecutionID, Status: store.Failed, Limit: 1})
		if err != nil {
			return err
		}
		status, x.Summary = store.Failed, failureOf(&first[0], counts[store.Failed])
	case counts[store.Skipped] > 0 && counts[store.Success] == 0:
		status, x.Reason = store.Skipped, store.NothingToDo
	}
	finish(g.whole, status, q.clock.Millis())
	g.moved = true
	return nil
}

// failureOf leaves out the part's item, which must not reach alerts and the process log. It ends with
// the part's error whole, since a reader hides only what it can still recognise there.
func failureOf(first *store.Execution, failed int) string {
	return fmt.Sprintf("%d of %d parts failed; part %d: %s", failed, first.Part.Count, first.Part.Index, first.Summary)
}

// Strand fails a waiting part that only a node which has gone could run.
func Strand(part *store.Work, now int64) {
	part.GaveUpRetry = part.Execution.Attempt > 0
	part.Execution.Summary = "its node has gone, and no other may run this part"
	finish(part, store.Failed, now)
}
