package store

import "encoding/json"

// JobLinesChangedSince is JobsChangedSince with only what lists are filtered and ordered by.
func (s *Session) JobLinesChangedSince(revision int64, id ID, limit int) ([]Job, error) {
	return all[Job](s.changedSince(revision, id, limit).
		Select("id, name, job_group, folded_name, folded_group, handler, schedule, declaration, enabled, revision, deleted_in"))
}

// JobsWithParams returns a handler's jobs whose text params have just these values.
func (s *Session) JobsWithParams(handler string, params map[string]string) ([]ID, error) {
	query := s.db.Model(&Job{}).Where("deleted_in = 0 AND handler = ?", handler)
	for name, value := range params {
		object, _ := json.Marshal(map[string]string{name: value}) // Strings always encode.
		query = query.Where("INSTR(params, ?) > 0", string(object[1:len(object)-1]))
	}
	return pluck[ID](query, "id")
}

// JobsWithIncident returns the jobs that have an open incident of a cause.
func (s *Session) JobsWithIncident(cause Cause) ([]ID, error) {
	return pluck[ID](s.db.Model(&Incident{}).Where("closed_at = 0 AND cause = ?", cause), "job_id")
}

// JobsWithNoDueTime returns the jobs that have neither a next due time nor a catch-up, nor an
// execution whose finish sets one.
func (s *Session) JobsWithNoDueTime() ([]ID, error) {
	setsNextDue := s.db.Table("belfry_queue").Select("1").Where("belfry_queue.job_id = belfry_marks.job_id AND sets_next_due")
	return pluck[ID](s.from("belfry_marks", "marks_next_due").Where("next_due_at = ? AND catch_up_at = 0 AND NOT EXISTS (?)", Never, setsNextDue), "job_id")
}

// MarksByNextDue returns the job ids and next due times that follow a mark in that order.
func (s *Session) MarksByNextDue(after *Mark, descending bool, limit int) ([]Mark, error) {
	var position []any
	if after != nil {
		position = []any{after.NextDueAt, after.JobID}
	}
	query := s.from("belfry_marks", "marks_next_due").Select("job_id, next_due_at")
	return all[Mark](keyset(query, []string{"next_due_at", "job_id"}, position, descending).Limit(limit))
}
