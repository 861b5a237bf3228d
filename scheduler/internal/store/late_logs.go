package store

// AttemptKey names one attempt.
type AttemptKey struct {
	ExecutionID ID  `gorm:"primaryKey;autoIncrement:false"`
	Attempt     int `gorm:"primaryKey;autoIncrement:false"`
}

// incompleteLog is a row of incomplete_logs: an attempt some of whose lines are not stored. It stays
// for good if they never arrive.
type incompleteLog AttemptKey

// NoteIncompleteLogs tells readers that the attempts' logs lack lines.
func (s *Session) NoteIncompleteLogs(attempts []AttemptKey) error {
	rows := make([]incompleteLog, len(attempts))
	for i, attempt := range attempts {
		rows[i] = incompleteLog(attempt)
	}
	return insert(s, rows, small, keepExisting)
}

// NoteCompleteLogs tells readers that the attempts' late lines have all arrived.
func (s *Session) NoteCompleteLogs(attempts []AttemptKey) error {
	byNumber := map[int][]ID{}
	for _, attempt := range attempts {
		byNumber[attempt.Attempt] = append(byNumber[attempt.Attempt], attempt.ExecutionID)
	}
	for number, ids := range byNumber {
		if err := s.deleteWhere("belfry_incomplete_logs", "execution_id IN ? AND attempt = ?", keys(ids), number); err != nil {
			return err
		}
	}
	return nil
}

// LogIncomplete reports whether an attempt's log is noted to lack lines.
func (s *Session) LogIncomplete(attempt AttemptKey) (bool, error) {
	found, err := count(s.db.Model(&incompleteLog{}).Where("execution_id = ? AND attempt = ?", attempt.ExecutionID, attempt.Attempt))
	return found > 0, err
}

// LockLatestAttempts keeps executions from being changed or deleted meanwhile. It returns the number
// of the latest attempt of each one that exists.
func (s *Session) LockLatestAttempts(ids []ID) (map[ID]int, error) {
	lock := func(table string, ids []ID) ([]AttemptKey, error) {
		return gather(ids, func(part []int64) ([]AttemptKey, error) {
			return all[AttemptKey](s.from(table, "PRIMARY").Clauses(forUpdate).Select("id AS execution_id, attempt").Where("id IN ?", part))
		})
	}
	ids, partIDs := splitParts(ids, itself)
	parts, err := lock("belfry_parts", partIDs)
	if err != nil {
		return nil, err
	}
	rows, err := lock("belfry_executions", ids)
	latest := make(map[ID]int, len(rows))
	for _, row := range append(rows, parts...) {
		latest[row.ExecutionID] = row.Attempt
	}
	return latest, err
}

// LostAttempts returns those attempts of the executions that ended because their node lost its lease.
func (s *Session) LostAttempts(ids []ID) (map[AttemptKey]bool, error) {
	rows, err := gather(ids, func(part []int64) ([]Attempt, error) {
		return all[Attempt](s.db.Select("execution_id", "number").Where("execution_id IN ? AND status = ?", part, Lost))
	})
	lost := make(map[AttemptKey]bool, len(rows))
	for _, row := range rows {
		lost[AttemptKey{ExecutionID: row.ExecutionID, Attempt: row.Number}] = true
	}
	return lost, err
}
