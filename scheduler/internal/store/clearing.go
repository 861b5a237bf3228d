package store

import "gorm.io/gorm"

// CountFinished counts the matching executions that have an outcome and begin in the period, up to a limit.
func (s *Session) CountFinished(q ExecutionQuery, limit int) (int64, error) {
	pieces, err := s.aroundWaitingTasks(q, true)
	if err != nil {
		return 0, err
	}
	var queries []*gorm.DB
	for _, piece := range pieces {
		matches, err := s.everyMatch(piece)
		if err != nil {
			return 0, err
		}
		queries = append(queries, matches...)
	}
	var total int64
	for _, query := range queries {
		found, err := count(s.db.Table("(?) AS finished", q.erasable(query.Select("1")).Limit(limit)))
		if err != nil {
			return 0, err
		}
		total += found
	}
	return min(total, int64(limit)), nil
}

// RangesAcross returns some of the matching SKIPPED and MISSED ranges that begin before a time and
// go on to it or past it. The query's own period is ignored.
func (s *Session) RangesAcross(q ExecutionQuery, at int64, limit int) ([]Execution, error) {
	q.From = at
	return s.rangesInto(q, limit)
}
