package queue

import (
	"cmp"
	"slices"

	"github.com/belfry/belfry/scheduler/internal/definition"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// gather makes a running execution wait for its parts, which Save stores. Only the parts call the
// handler, so the execution's own attempt is taken back.
func gather(w *store.Work, split *store.Split) {
	x := &w.Execution
	x.Attempt, x.AttemptStartedAt, x.Node, x.Summary = x.Attempt-1, 0, "", ""
	w.Split, w.Lane, w.NotBefore = split, store.Gathering, store.Never
	LetGo(w)
}

func (q *Queue) newParts(g *gathering, split *store.Split) []store.Execution {
	g.FanOut = store.FanOut{ExecutionID: g.whole.ExecutionID, Total: len(split.Parts)}
	firstID := q.IDs.NextParts(q.clock.Millis(), g.Total)
	parts := make([]store.Execution, g.Total)
	for i, part := range split.Parts {
		part.Of, part.Index, part.Count = g.ExecutionID, i, g.Total
		parts[i] = store.Execution{ID: firstID - store.ID(i), Part: part}
	}
	g.deal(split, g.Total)
	return parts
}

// reopenParts resumes an execution: the parts that did not succeed wait again, under the same ids.
func reopenParts(session *store.Session, g *gathering, split *store.Split) ([]store.Execution, error) {
	if err := session.ReopenParts(g.ExecutionID); err != nil {
		return nil, err
	}
	parts, err := session.PartsOf(store.PartQuery{ExecutionID: g.ExecutionID, Status: store.Queued, Limit: g.Total})
	if err != nil {
		return nil, err
	}
	g.Ended, g.NextIndex = g.Total-len(parts), 0
	g.deal(split, len(parts))
	return parts[:len(g.places)], session.SavePins(repinned(parts, split.Nodes))
}

// repinned moves the parts of nodes that have gone to the nodes that now have their names, as after
// a restart. It returns those that it moved.
func repinned(parts []store.Execution, nodes []store.Node) (moved []store.Execution) {
	taken := map[string]bool{}
	for i := range parts {
		taken[parts[i].Part.Pin] = true
	}
	for i := range parts {
		part := &parts[i].Part
		if part.Pin == "" || slices.ContainsFunc(nodes, func(n store.Node) bool { return n.ID == part.Pin }) {
			continue
		}
		if at := slices.IndexFunc(nodes, func(n store.Node) bool { return n.Name == part.Item && !taken[n.ID] }); at >= 0 {
			part.Pin, taken[nodes[at].ID] = nodes[at].ID, true
			moved = append(moved, parts[i])
		}
	}
	return moved
}

// deal makes places for the first of the waiting parts, on each node in turn. Fan-outs start at
// different nodes, so that many small ones spread too.
func (g *gathering) deal(split *store.Split, waiting int) {
	g.Parallel = split.Parallel
	g.places = make([]string, min(waiting, cmp.Or(g.Parallel, waiting), cmp.Or(split.MostQueued, waiting)))
	if len(split.Nodes) == 0 {
		return
	}
	first := int(g.ExecutionID % store.ID(len(split.Nodes)))
	for i := range g.places {
		g.places[i] = split.Nodes[(first+i)%len(split.Nodes)].ID
	}
}

// admit gives the queue rows of parts, one for each place. A part keeps its place until it ends,
// through retries and takeovers, and that is what holds a fan-out to its parallel.
func (q *Queue) admit(session *store.Session, g *gathering, parts []store.Execution) ([]store.QueueRow, error) {
	whole := g.whole
	if len(parts) == 0 && whole.Split == nil {
		return nil, nil
	}
	rules, err := q.catalog.Rules(whole.Policy)
	if err != nil {
		return nil, err
	}
	// The row is read whenever parts end, and the items can be long.
	if rules.FanOut.Items != nil {
		rules.FanOut = definition.FanOut{Shards: len(rules.FanOut.Items), Parallel: rules.FanOut.Parallel}
		whole.Policy = rules.Policy()
		if err := session.SavePolicy(&whole.QueueRow); err != nil {
			return nil, err
		}
	}
	rules.FanOut, rules.ExpectedDuration = definition.FanOut{}, 0 // These speak of the whole.
	policy, now := rules.Policy(), q.clock.Millis()
	rows := make([]store.QueueRow, len(parts))
	for i := range parts {
		part := &parts[i]
		rows[i] = store.QueueRow{
			QueueKey: store.QueueKeyOfPart(g.ExecutionID, part.ID), ExecutionID: part.ID,
			Line:      store.Line{Need: store.NeedOfPart(whole.Need, part.Part, g.places[i]), Pool: whole.Pool},
			NotBefore: now, ExpectedAt: now, Policy: policy, Secrets: whole.Secrets, FromCode: whole.FromCode, ConfirmedAt: whole.ConfirmedAt,
		}
		g.NextIndex = part.Part.Index + 1
	}
	return rows, nil
}
