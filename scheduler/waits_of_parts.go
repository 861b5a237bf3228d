package scheduler

import (
	"slices"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// The causes that labels and fan-outs add.
const (
	ForLabels WaitCause = "labels" // No node that takes work has its labels.
	ForParts  WaitCause = "parts"  // It is a part, and as many others of its execution are under way as may be.
)

func (w waiter) forLabels() (*Wait, error) {
	rules, _ := w.work.Policy.Rules() // One that cannot be read waits for a node that can.
	pin := w.work.Pin()
	if w.work.Owner != "" || len(rules.Labels) == 0 && pin == "" {
		return nil, nil
	}
	if view, err := w.roster(w.session); err != nil || view.Knows(w.work.Ability()) {
		return nil, err // The nodes' labels say nothing about a workers' handler.
	}
	members, err := w.membersIn(w.session)
	takesIt := func(m member) bool {
		return m.Alive && !m.ReadOnly && !m.Drained && !m.Leaving && (pin == "" || m.ID == pin)
	}
	switch {
	case err != nil || slices.ContainsFunc(withLabels(members, rules.Labels), takesIt):
		return nil, err
	case pin != "":
		return &Wait{Cause: ForLabels, What: phrase.New("the node %s to take work", w.work.Execution.Part.Item)}, nil
	}
	return &Wait{Cause: ForLabels, What: phrase.New("a node with the labels %s", rules.Labels.String())}, nil
}

// waitOfHeldBack is for a waiting execution or part that has no row in the queue.
func waitOfHeldBack(row *store.Execution) *Wait {
	if !row.ID.IsPart() || row.Status != Queued {
		return nil
	}
	return &Wait{Cause: ForParts, What: phrase.New("earlier parts to end"), ExecutionID: row.Part.Of}
}

// waitOfParts is what a fan-out's first unfinished part waits for. It is nil while any part runs.
func (s *Scheduler) waitOfParts(session *store.Session, whole *store.Execution) (*Wait, error) {
	running, err := session.PartsOf(store.PartQuery{ExecutionID: whole.ID, Status: Running, Limit: 1})
	if err != nil || len(running) > 0 {
		return nil, err
	}
	queued, err := session.FirstQueuedPart(whole.ID)
	if queued == nil {
		return nil, err
	}
	parts, err := session.Executions(queued.ExecutionID)
	if len(parts) == 0 {
		return nil, err
	}
	return s.waitOf(session, &parts[0], queued)
}
