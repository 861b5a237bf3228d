package store

import "database/sql"

// Line is the waiting executions of one lane that need the same ability. A node shares its free
// slots among the lines that it can serve, so a long line holds up no other.
type Line struct {
	Lane Lane
	Need string
}

// Lane keeps kinds of waiting apart, so that a due time never stands behind a crowd of retries.
type Lane int

// The lanes.
const (
	FirstAttempts Lane = iota // These include the executions that were handed or taken over.
	Retries
)

// Place is where a waiting execution stands in its line.
type Place struct {
	NotBefore int64
	QueueKey
}

// linePage is how many rows are read at a time to find the lines. A line that is longer costs one
// query however long it is, since the next query starts at the next line.
const linePage = 100

// LineFronts returns every line, with the time from which its first execution can be taken.
func (s *Session) LineFronts() (map[Line]int64, error) {
	query := "SELECT need, not_before FROM " + s.through("belfry_queue", "queue_lines") +
		" WHERE owner = '' AND lane = ? AND need > ? ORDER BY need, not_before LIMIT ?"
	scan := func(rows *sql.Rows, r *QueueRow) error { return rows.Scan(&r.Need, &r.NotBefore) }
	fronts := map[Line]int64{}
	for _, lane := range []Lane{FirstAttempts, Retries} {
		for lastNeed, more := "", true; more; {
			rows, err := selectPlain(s, scan, query, int64(lane), lastNeed, linePage)
			if err != nil {
				return nil, err
			}
			for i := range rows {
				if rows[i].Need != lastNeed {
					lastNeed = rows[i].Need
					fronts[Line{lane, lastNeed}] = rows[i].NotBefore
				}
			}
			more = len(rows) == linePage
		}
	}
	return fronts, nil
}

// ReadyInLine returns the next executions of a line that can be taken now, after a place that may be zero.
func (s *Session) ReadyInLine(line Line, after Place, now int64, limit int) ([]Place, error) {
	query := s.from("belfry_queue", "queue_lines").Select("not_before, job_id, slot").
		Where("owner = '' AND lane = ? AND need = ? AND not_before BETWEEN ? AND ?", line.Lane, line.Need, after.NotBefore, now)
	var position []any
	if after != (Place{}) {
		position = []any{after.NotBefore, after.JobID, after.Slot}
	}
	return all[Place](keyset(query, []string{"not_before", "job_id", "slot"}, position, false).Limit(limit))
}

// CountWaiting counts the executions of each job that wait for a node.
func (s *Session) CountWaiting(jobIDs []ID) (map[ID]int, error) {
	type jobCount struct {
		JobID ID
		Total int
	}
	rows, err := gather(jobIDs, func(part []int64) ([]jobCount, error) {
		return all[jobCount](s.from("belfry_queue", "PRIMARY").Select("job_id, COUNT(*) AS total").
			Where("job_id IN ? AND LENGTH(owner) = 0", part).Group("job_id")) // LENGTH keeps SQLite off the index on owner.
	})
	counts := make(map[ID]int, len(rows))
	for _, row := range rows {
		counts[row.JobID] = row.Total
	}
	return counts, err
}
