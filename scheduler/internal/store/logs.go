package store

import (
	"log/slog"
)

// LogLine is a row of log_lines. Each attempt numbers its lines from 1.
type LogLine struct {
	ExecutionID ID    `gorm:"primaryKey;autoIncrement:false"`
	Attempt     int   `gorm:"primaryKey;autoIncrement:false"`
	Number      int64 `gorm:"primaryKey;autoIncrement:false"`
	LoggedAt    int64
	Level       slog.Level
	Text        string
}

// LogQuery picks lines of an execution's log. A zero field does not narrow it.
type LogQuery struct {
	ExecutionID ID
	Attempt     int
	// After and Before are line numbers, themselves left out. With Onward, the attempts after
	// Attempt follow it whole.
	After, Before int64
	Onward        bool
	MinLevel      *slog.Level
	FromEnd       bool
	Limit         int
}

// Logs returns matching lines, last first if FromEnd.
func (s *Session) Logs(q LogQuery) ([]LogLine, error) {
	query := s.db.Where("execution_id = ?", q.ExecutionID)
	if q.Onward {
		query = query.Where("attempt > ? OR (attempt = ? AND number > ?)", q.Attempt, q.Attempt, q.After)
	} else {
		query = query.Where("attempt = ? AND number > ?", q.Attempt, q.After)
	}
	if q.Before > 0 {
		query = query.Where("number < ?", q.Before)
	}
	if q.MinLevel != nil {
		query = query.Where("level >= ?", int(*q.MinLevel))
	}
	return all[LogLine](keyset(query, []string{"attempt", "number"}, nil, q.FromEnd).Limit(q.Limit))
}

// SaveLogLines stores lines, replacing any that have the same numbers. It does without GORM's
// reflection, since handlers that flood their logs wait for it.
func (s *Session) SaveLogLines(lines []LogLine) error {
	for part := range statements(s, lines, BatchSize, func(l *LogLine) int { return len(l.Text) }) {
		var replace statement
		opener := "REPLACE INTO belfry_log_lines (execution_id, attempt, number, logged_at, level, text) VALUES "
		for _, line := range part {
			replace.write(opener)
			replace.writeTuple([]any{int64(line.ExecutionID), int64(line.Attempt), line.Number, line.LoggedAt, int64(line.Level), line.Text})
			opener = ","
		}
		if err := s.exec(string(replace.text), replace.args...); err != nil {
			return err
		}
	}
	return nil
}

// DropLogLines deletes an attempt's lines from one number through another.
func (s *Session) DropLogLines(id ID, attempt int, from, through int64) error {
	return s.deleteWhere("belfry_log_lines", "execution_id = ? AND attempt = ? AND number BETWEEN ? AND ?", id, attempt, from, through)
}

// logLinesPerDelete keeps a statement short even when every execution has a full log.
const logLinesPerDelete = 10_000

// DeleteLogs deletes some log lines of at most BatchSize executions, and reports whether any are left.
func (s *Session) DeleteLogs(ids []ID) (more bool, err error) {
	// Late lines are stored under the same lock, so none can arrive between this and the deletion of their execution.
	if _, err := s.LockLatestAttempts(ids); err != nil {
		return false, err
	}
	if err := s.deleteWhere("belfry_incomplete_logs", "execution_id IN ?", keys(ids)); err != nil {
		return false, err
	}
	last, err := first[LogLine](s.db.Select("execution_id", "attempt", "number").Where("execution_id IN ?", keys(ids)).
		Order("execution_id, attempt, number").Offset(logLinesPerDelete))
	if err != nil {
		return false, err
	}
	if last == nil {
		return false, s.deleteWhere("belfry_log_lines", "execution_id IN ?", keys(ids))
	}
	return true, s.deleteWhere("belfry_log_lines",
		"execution_id IN ? AND (execution_id < ? OR (execution_id = ? AND (attempt < ? OR (attempt = ? AND number < ?))))",
		keys(ids), last.ExecutionID, last.ExecutionID, last.Attempt, last.Attempt, last.Number)
}
