package store

import (
	"slices"

	"github.com/belfry/belfry/scheduler/job"
)

// Millions of tasks may wait, and each has its place in history by time and by kind. A query that
// wants none of them would read past them all, so it is cut into pieces that go by other indexes.

var outcomeStatuses = []Status{Success, Failed, Cancelled, Skipped, Missed}

// aroundWaitingTasks gives queries that between them have each of a query's matches once. With finished,
// they may leave out the matches that have no outcome. While few tasks wait, it gives the query itself.
func (s *Session) aroundWaitingTasks(q ExecutionQuery, finished bool) ([]ExecutionQuery, error) {
	if q.Among != nil {
		return s.aroundCrowdedKinds(q, finished)
	}
	if !finished || q.Status != "" || q.JobID != 0 || q.Node != "" || !q.mayMatchTasks() {
		return []ExecutionQuery{q}, nil
	}
	for _, status := range []Status{Queued, Retrying} {
		waiting, err := s.probe(q, indexedFilter{"executions_status", "status", status})
		if err != nil || waiting == probeDepth {
			return q.byOutcome(), err
		}
	}
	return []ExecutionQuery{q}, nil
}

func (q ExecutionQuery) mayMatchTasks() bool { return q.Trigger == "" || q.Trigger == job.TriggerTask }

func (q ExecutionQuery) byOutcome() (pieces []ExecutionQuery) {
	for _, q.Status = range outcomeStatuses {
		pieces = append(pieces, q)
	}
	return pieces
}

// aroundCrowdedKinds is aroundWaitingTasks for a query that has Among.
func (s *Session) aroundCrowdedKinds(q ExecutionQuery, finished bool) ([]ExecutionQuery, error) {
	if !q.mayMatchTasks() {
		q.Among = q.Among.without(ID.IsTaskKind)
		return []ExecutionQuery{q}, nil
	}
	wantsWaiting := q.Node == "" && (q.Status == Queued || q.Status == "" && !finished)
	if wantsWaiting || failureKey(0, q.Status) != "" { // The index of mishaps has no waiting task under a kind.
		return []ExecutionQuery{q}, nil
	}
	crowded, err := s.crowdedKinds(q.Among.Kinds())
	if err != nil || len(crowded) == 0 {
		return []ExecutionQuery{q}, err
	}
	rest, ofCrowded := q, q
	rest.Among = q.Among.without(func(id ID) bool { return slices.Contains(crowded, id) })
	ofCrowded.Among, ofCrowded.kindIDs = nil, crowded
	// The index of a status or a node has the history of all groups, and none from before these tasks need be read.
	fronts, err := s.fronts(ExecutionQuery{From: q.From, To: q.To, OldestFirst: true, Among: &Among{JobIDs: crowded}})
	if err != nil || len(fronts) == 0 {
		return []ExecutionQuery{rest}, err
	}
	ofCrowded.From = fronts[0].listedAt
	if q.Status == "" && q.Node == "" {
		return append(ofCrowded.byOutcome(), rest), nil
	}
	return []ExecutionQuery{ofCrowded, rest}, nil
}

// crowdedKinds returns those of the kinds that have many unfinished tasks.
func (s *Session) crowdedKinds(kindIDs []ID) ([]ID, error) {
	one := "SELECT job_id FROM " + s.through("belfry_queue", "PRIMARY") + " WHERE job_id = ? LIMIT 1 OFFSET ?"
	rows, err := s.union(kindIDs, one, func(id int64) []any { return []any{id, probeDepth} })
	return IDsOf(rows, func(row Execution) ID { return row.JobID }), err
}

// nextAroundWaitingTasks is nextMatches for the pieces that aroundWaitingTasks gives.
func (s *Session) nextAroundWaitingTasks(q ExecutionQuery, finished bool, limit int, narrow ...narrowing) (rows []Execution, err error) {
	pieces, err := s.aroundWaitingTasks(q, finished)
	if err != nil {
		return nil, err
	}
	for _, piece := range pieces {
		found, err := s.nextMatches(piece, limit, narrow...)
		if err != nil {
			return nil, err
		}
		rows = append(rows, found...)
	}
	return q.firstOf(rows, limit), nil
}
