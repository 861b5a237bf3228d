package store

import (
	"cmp"
	"slices"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// An execution's row names only the node of its latest attempt. A filter by node also means those
// that were taken over from it, or retried elsewhere, which only their attempts show.

// everyMatch gives queries that between them have each matching execution once.
func (s *Session) everyMatch(q ExecutionQuery) ([]*gorm.DB, error) {
	if q.Among != nil {
		var queries []*gorm.DB
		for part := range slices.Chunk(keys(q.Among.JobIDs), BatchSize) {
			queries = append(queries, unordered(s.matchingJobs(q, part)))
		}
		return queries, nil
	}
	latest, err := s.matchingExecutions(q)
	if err != nil || q.Node == "" {
		return []*gorm.DB{latest}, err
	}
	movedOn, err := s.movedOnFromNode(q)
	return []*gorm.DB{latest, movedOn}, err
}

// clockSlack is how long before its execution's place in history an attempt can seem to start, after a clock has been set back.
const clockSlack = int64(time.Hour / time.Millisecond)

// movedOnFromNode finds the matching executions that had an earlier attempt on the query's node. It
// goes through the period's executions if they are few, and otherwise through the node's attempts.
func (s *Session) movedOnFromNode(q ExecutionQuery) (*gorm.DB, error) {
	node := q.Node
	q.Node = ""
	for _, f := range append(q.filters(), wholePeriod) {
		rows, err := s.probe(q, f)
		if err != nil {
			return nil, err
		}
		if rows < probeDepth {
			tried := s.from("belfry_attempts", "PRIMARY").Select("1").Where("execution_id = belfry_executions.id AND belfry_attempts.node = ?", node)
			return s.matchingThrough(q, f.index).Where("node <> ? AND EXISTS (?)", node, tried), nil
		}
	}
	movedOn := s.matchingThrough(q, "PRIMARY").Where("node <> ?", node)
	movedOn.Statement.TableExpr = &clause.Expr{
		SQL: "(SELECT DISTINCT execution_id FROM belfry_attempts WHERE node = ? AND (started_at >= ? OR started_at = 0)) AS tried CROSS JOIN " +
			s.through("belfry_executions", "PRIMARY") + " ON id = execution_id",
		Vars: []any{node, q.From - clockSlack},
	}
	return movedOn, nil
}

// wholePeriod is the filter that every execution passes.
var wholePeriod = indexedFilter{"executions_time", "1", 1}

// nextMatches returns the next matching executions, of those that narrow leaves.
func (s *Session) nextMatches(q ExecutionQuery, limit int, narrow ...func(*gorm.DB) *gorm.DB) ([]Execution, error) {
	if q.Among != nil {
		return s.nextMatchesAmong(q, limit, narrow)
	}
	latest, err := s.matchingExecutions(q)
	if err != nil {
		return nil, err
	}
	rows, err := all[Execution](latest.Scopes(narrow...).Limit(limit))
	if err != nil || q.Node == "" {
		return rows, err
	}
	movedOn, err := s.movedOnFromNode(q.withinPage(rows, limit))
	if err != nil {
		return nil, err
	}
	more, err := all[Execution](movedOn.Scopes(narrow...).Limit(limit))
	return q.firstOf(append(rows, more...), limit), err
}

// withinPage narrows the period to where other rows could still join a page that has these.
func (q ExecutionQuery) withinPage(rows []Execution, limit int) ExecutionQuery {
	startAt := func(at int64) { q.From = max(q.From, at) }
	endAt := func(at int64) { q.To = min(cmp.Or(q.To, Never), at+1) }
	nearEnd, farEnd := endAt, startAt
	if q.OldestFirst {
		nearEnd, farEnd = startAt, endAt
	}
	if q.After != nil {
		nearEnd(q.After.ListedAt)
	}
	if len(rows) > 0 && len(rows) == limit {
		farEnd(rows[len(rows)-1].ListedAt)
	}
	return q
}

// firstOf puts rows in the query's order, and keeps the first.
func (q ExecutionQuery) firstOf(rows []Execution, limit int) []Execution {
	slices.SortFunc(rows, func(a, b Execution) int {
		if !q.OldestFirst {
			a, b = b, a
		}
		if q.JobID != 0 {
			return cmp.Or(cmp.Compare(a.ListedAt, b.ListedAt), cmp.Compare(a.ManualID, b.ManualID))
		}
		return cmp.Or(cmp.Compare(a.ListedAt, b.ListedAt), cmp.Compare(a.ID, b.ID))
	})
	return rows[:min(len(rows), limit)]
}

// ExecutionNodes returns the name of every node that history mentions.
func (s *Session) ExecutionNodes() (names []string, err error) {
	for _, table := range []any{&Execution{}, &Attempt{}} {
		found, err := pluck[string](s.db.Model(table).Where("node > ''").Group("node").Order("node").Limit(BatchSize), "node")
		if err != nil {
			return nil, err
		}
		names = append(names, found...)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
