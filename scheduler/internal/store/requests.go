package store

// StartedBy returns the execution or backfill that a request started, or 0 if it has not come before.
func (s *Session) StartedBy(digest string) (ID, error) {
	ids, err := pluck[ID](s.db.Table("belfry_requests").Where("digest = ?", digest), "started_id")
	if len(ids) == 0 {
		return 0, err
	}
	return ids[0], err
}

// AddRequest remembers what a request started.
func (s *Session) AddRequest(digest string, started ID, now int64) error {
	return s.exec("INSERT INTO belfry_requests (digest, started_id, created_at) VALUES (?, ?, ?)", digest, int64(started), now)
}

// ForgetRequests deletes the requests from before a time.
func (s *Session) ForgetRequests(before int64) error {
	return s.deleteWhere("belfry_requests", "created_at < ?", before)
}
