package store

import (
	"cmp"
	"slices"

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
	node := q.Node
	q.Node = ""
	movedOn := s.matchingThrough(q, "PRIMARY").Where("node <> ?", node)
	movedOn.Statement.TableExpr = &clause.Expr{
		SQL: "(SELECT DISTINCT execution_id FROM belfry_attempts WHERE node = ?) AS tried CROSS JOIN " +
			s.through("belfry_executions", "PRIMARY") + " ON id = execution_id",
		Vars: []any{node},
	}
	return []*gorm.DB{latest, movedOn}, nil
}

// nextMatches returns the next matching executions, of those that narrow leaves.
func (s *Session) nextMatches(q ExecutionQuery, limit int, narrow ...func(*gorm.DB) *gorm.DB) (rows []Execution, err error) {
	if q.Among != nil {
		return s.nextMatchesAmong(q, limit, narrow)
	}
	queries, err := s.everyMatch(q)
	if err != nil {
		return nil, err
	}
	for _, query := range queries {
		found, err := all[Execution](query.Scopes(narrow...).Limit(limit))
		if err != nil {
			return nil, err
		}
		rows = append(rows, found...)
	}
	return q.firstOf(rows, limit), nil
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
